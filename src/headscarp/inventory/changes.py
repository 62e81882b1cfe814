"""Multi-temporal inventories: how landslides changed from year to year, cell by cell."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from headscarp.core.arrays import Array, among
from headscarp.core.grid import Grid
from headscarp.inventory.cells import Footprints

KINDS = ("recovered", "shrunk", "enlarged", "new", "persisting")
FAILURES = ("enlarged", "new")  # all that a list of new landslides can tell


def changes_between(old: Footprints, now: Footprints, grid: Grid) -> dict[str, Footprints]:
    """Sort the cells of two years' landslide outlines into five kinds of change.

    Parameters
    ----------
    old, now : Footprints
        The earlier and the later year's outlines.
    grid : Grid
        The grid that numbers their cells.

    Returns
    -------
    dict of str to Footprints
        - "recovered": a whole old landslide that is gone.
        - "shrunk": the healed part of one that remains.
        - "enlarged": fresh cells of an outline that overlaps or adjoins an old one.
        - "new": the cells of an outline that does not.
        - "persisting": cells in both years.

    References
    ----------
    Huang, Y.-M. and Lu, S.-W. (2021). Water 13(23), 3348. https://doi.org/10.3390/w13233348
    They number five kinds in a figure; the names and definitions here are inferred from their text.
    """
    healed = ~among(old.cell, now.cell)
    fresh = ~among(now.cell, old.cell)
    remains = among(old.landslide, old.landslide[~healed])
    touches_old = among(_with_neighbours(now.cell, grid), old.cell).any(axis=1)
    joins_old = among(now.landslide, now.landslide[touches_old])
    return {
        "recovered": old.where(healed & ~remains),
        "shrunk": old.where(healed & remains),
        "enlarged": now.where(fresh & joins_old),
        "new": now.where(fresh & ~joins_old),
        "persisting": now.where(~fresh),
    }


def _with_neighbours(cells: Array, grid: Grid) -> Array:
    """A row of nine for each cell. A neighbour past the first or last column is -1."""
    width = grid.shape[1]
    down, across = np.mgrid[-1:2, -1:2].reshape(2, -1)
    columns = (cells % width)[:, None] + across
    neighbours = cells[:, None] + down * width + across
    return np.where((columns >= 0) & (columns < width), neighbours, -1)


@dataclass(frozen=True)
class YearlyInventory:
    """A multi-temporal inventory: each landslide's cells and year.

    Attributes
    ----------
    footprints : Footprints
        The cells of all the landslides.
    year : ndarray, shape (landslides,)
        Each landslide's year; NaN for one without.
    surveyed : frozenset of int
        The years that were mapped, with or without a landslide.
    outlines : bool
        Whether a year lists all that is bare, or only what failed in it.
    grid : Grid
        The grid that numbers the cells.
    """

    footprints: Footprints
    year: Array
    surveyed: frozenset[int]
    outlines: bool
    grid: Grid

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of change that this inventory can tell."""
        return KINDS if self.outlines else FAILURES

    def knows(self, year: int) -> bool:
        """Say whether a year's changes are known.

        Parameters
        ----------
        year : int
            A calendar year.

        Returns
        -------
        bool
            True if it was surveyed and, for outlines, the year before it too.
        """
        return year in self.surveyed and (year - 1 in self.surveyed or not self.outlines)

    def changes(self, year: int) -> dict[str, Footprints] | None:
        """Find a year's changes. They depend on no later year.

        Outlines are compared with the year before, and a list of new landslides with all earlier years.

        Parameters
        ----------
        year : int
            A calendar year.

        Returns
        -------
        dict of str to Footprints, or None
            The cells of each of `kinds`, as in `changes_between`; None if the year's changes are unknown.
        """
        if not self.knows(year):
            return None
        cell_year = self.year[self.footprints.landslide]
        is_old = cell_year == year - 1 if self.outlines else cell_year < year
        now = self.footprints.where(cell_year == year)
        changes = changes_between(self.footprints.where(is_old), now, self.grid)
        if not self.outlines:  # a slide on an old scar is a failure too
            changes["enlarged"] = now.where(~among(now.landslide, changes["new"].landslide))
        return {kind: changes[kind] for kind in self.kinds}

    def failures(self) -> Footprints:
        """Reduce yearly outlines to what failed.

        Returns
        -------
        Footprints
            The cells that each outline added to those of the survey before. The first survey keeps all of its cells.
        """
        cells = self.footprints.cell
        cell_year = self.year[self.footprints.landslide]
        fresh = np.ones(cells.size, bool)
        for before, year in pairwise(sorted(self.surveyed)):
            in_year = cell_year == year
            fresh[in_year] = ~among(cells[in_year], cells[cell_year == before])
        return self.footprints.where(fresh)
