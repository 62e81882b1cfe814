"""What one check of the audit found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """The result of one check of the audit.

    Attributes
    ----------
    check : str
        The name of the fault that was looked for, such as "hugs roads". See `audit` for all of them.
    is_fault : bool
        Whether the fault was found. False means that the check was made and passed.
    text : str
        What was measured, in words.
    advice : str
        What to do about the fault. It is given either way, but applies only if `is_fault`.
    """

    check: str
    is_fault: bool
    text: str
    advice: str
