"""How landslides changed from year to year, cell by cell."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from headscarp.core.arrays import Array, among
from headscarp.core.grid import Grid
from headscarp.inventory.cells import Footprints

KINDS = ("recovered", "shrunk", "enlarged", "new", "persisting")
FAILURES = ("enlarged", "new")  # all that a list of new landslides can tell


def changes_between(old: Footprints, now: Footprints, grid: Grid) -> dict[str, Footprints]:
    """The cells of each kind of change between two years' outlines.

    A whole old slide that is gone has `recovered`; the healed part of one that remains has `shrunk`. New ground is
    `enlarged` if its outline overlaps or adjoins an old one, and else `new`. Ground in both years is `persisting`.
    """
    healed, fresh = ~among(old.cell, now.cell), ~among(now.cell, old.cell)
    remains = among(old.landslide, old.landslide[~healed])
    joined = among(now.landslide, now.landslide[among(_with_neighbours(now.cell, grid), old.cell).any(axis=1)])
    cells = (
        old.where(healed & ~remains),
        old.where(healed & remains),
        now.where(fresh & joined),
        now.where(fresh & ~joined),
        now.where(~fresh),
    )
    return dict(zip(KINDS, cells, strict=True))


def _with_neighbours(cells: Array, grid: Grid) -> Array:
    """A row of nine for each cell. A neighbour past the first or last column is -1."""
    width, (down, across) = grid.shape[1], np.mgrid[-1:2, -1:2].reshape(2, -1)
    columns = (cells % width)[:, None] + across
    return np.where((columns >= 0) & (columns < width), cells[:, None] + down * width + across, -1)


@dataclass(frozen=True)
class YearlyInventory:
    """Each landslide's cells and year, and the years that were surveyed. `outlines` says whether a year lists all
    that is bare, or only what failed in it.
    """

    footprints: Footprints
    year: Array
    surveyed: frozenset[int]
    outlines: bool
    grid: Grid

    @property
    def kinds(self) -> tuple[str, ...]:
        return KINDS if self.outlines else FAILURES

    def knows(self, year: int) -> bool:
        return year in self.surveyed and (year - 1 in self.surveyed or not self.outlines)

    def changes(self, year: int) -> dict[str, Footprints] | None:
        """None if they are unknown. They depend on no later year."""
        if not self.knows(year):
            return None
        of_cell = self.year[self.footprints.landslide]
        old = self.footprints.where(of_cell == year - 1 if self.outlines else of_cell < year)
        now = self.footprints.where(of_cell == year)
        found = changes_between(old, now, self.grid)
        if not self.outlines:  # a slide on an old scar is a failure too
            found["enlarged"] = now.where(~among(now.landslide, found["new"].landslide))
        return {kind: found[kind] for kind in self.kinds}

    def failures(self) -> Footprints:
        """From outlines: the ground that each added to those of the survey before."""
        of_cell, years = self.year[self.footprints.landslide], sorted(self.surveyed)
        fresh = np.ones(of_cell.size, bool)
        for before, year in pairwise(years):
            fresh[of_cell == year] = ~among(
                self.footprints.cell[of_cell == year], self.footprints.cell[of_cell == before]
            )
        return self.footprints.where(fresh)
