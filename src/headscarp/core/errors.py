"""The exceptions that a user's mistake can cause. Each message says what to change."""

from collections.abc import Iterable
from difflib import get_close_matches


class HeadscarpError(Exception):
    """Something that the user can put right. The command prints it and exits with status 2."""


class StudyError(HeadscarpError):
    """The study file or an option is wrong."""


class DataError(HeadscarpError):
    """An input file is missing, unreadable, ambiguous or does not fit the others."""


class OverlapError(DataError):
    """A file's contents lie somewhere else than the area."""


class OutputError(HeadscarpError):
    """Results cannot be written where they were asked for."""


def listed(values: Iterable[object], most: int = 12) -> str:
    """Join values for a message, cutting a long list short.

    Parameters
    ----------
    values : iterable
        Each is shown as `str` gives it.
    most : int
        How many to show. The rest are counted.

    Returns
    -------
    str
        The values, separated by commas.

    Examples
    --------
    >>> listed(range(5), most=2)
    '0, 1 and 3 more'
    """
    words = [str(value) for value in values]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    """Offer the known word that is nearest to a misspelt one, ignoring case.

    Parameters
    ----------
    word : str
        What the user wrote.
    known : iterable of str
        The words that would have been right.

    Returns
    -------
    str
        A sentence with a space before it, to end a message with. Empty if no word is near.

    Examples
    --------
    >>> suggestion("slop", ["aspect", "slope"])
    ' Did you mean "slope"?'
    """
    by_lower = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), by_lower, n=1)
    return f' Did you mean "{by_lower[near[0]]}"?' if near else ""
