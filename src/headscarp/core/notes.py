"""The record of what was read, assumed, repaired and left out."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["read", "assumed", "repaired", "left out", "warning"]


@dataclass(frozen=True)
class Note:
    """One thing that a user should know about how the inputs were used.

    Attributes
    ----------
    kind : {"read", "assumed", "repaired", "left out", "warning"}
        What happened.
    source : str
        The file or stage that it happened to.
    text : str
        The details, in words for the user.
    count : int or None
        How many things it concerns, if they were counted.
    """

    kind: Kind
    source: str
    text: str
    count: int | None = None

    def __str__(self) -> str:
        return f"{self.source}: {self.kind}: {self.text}"


class Notes(list[Note]):
    """Readers add to this as they go; the report and metrics.json show all of it."""

    def add(self, kind: Kind, source: str, text: str) -> None:
        """Add a note.

        Parameters
        ----------
        kind : {"read", "assumed", "repaired", "left out", "warning"}
            What happened.
        source : str
            The file or stage that it happened to.
        text : str
            The details, in words for the user.
        """
        self.append(Note(kind, source, text))

    def tally(self, kind: Kind, source: str, number: int, noun: str, rest: str = "") -> None:
        """Note how many things something happened to, if there were any.

        Parameters
        ----------
        kind : {"read", "assumed", "repaired", "left out", "warning"}
            What happened.
        source : str
            The file or stage that it happened to.
        number : int
            How many. Nothing is noted for 0.
        noun : str
            What they are, in the singular.
        rest : str
            The words after the noun.

        Examples
        --------
        >>> notes = Notes()
        >>> notes.tally("left out", "slides.gpkg", 3, "polygon", "outside the DEM")
        >>> print(notes[0])
        slides.gpkg: left out: 3 polygons outside the DEM
        """
        if number:
            self.append(Note(kind, source, f"{counted(number, noun)} {rest}".strip(), int(number)))


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    Parameters
    ----------
    number : int
        How many.
    noun : str
        In the singular. Its plural must be made by adding an s.

    Returns
    -------
    str
        With commas between thousands.

    Examples
    --------
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
