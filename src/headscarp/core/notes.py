"""The record of what was read, assumed, repaired and left out."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["read", "assumed", "repaired", "left out", "warning"]


@dataclass(frozen=True)
class Note:
    kind: Kind
    source: str
    text: str
    count: int | None = None

    def __str__(self) -> str:
        return f"{self.source}: {self.kind}: {self.text}"


class Notes(list[Note]):
    """Readers add to this as they go; the report and metrics.json show all of it."""

    def add(self, kind: Kind, source: str, text: str) -> None:
        self.append(Note(kind, source, text))

    def tally(self, kind: Kind, source: str, number: int, noun: str, rest: str = "") -> None:
        """Note how many things something happened to, if there were any."""
        if number:
            self.append(Note(kind, source, f"{counted(number, noun)} {rest}".strip(), int(number)))


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
