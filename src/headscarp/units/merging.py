"""Join small half-basins into units, always along the border that costs least in uniformity of aspect."""

from __future__ import annotations

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.core.shapes.patches import root_of
from headscarp.units.half_basins import CELLS, EAST, FACING, NO_SIDE, NORTH, PLAIN, Regions

_SLIVER = 4  # a region counts as small unless it is as wide as the side of the smallest square, over this
_PLAIN_SIZE = 4  # times the smallest unit


class Merger:
    """`member` says which of the present regions each of the first ones is in."""

    def __init__(self, regions: Regions) -> None:
        self.sums, self.side, self.edges = regions.sums, regions.side, regions.edges
        self.member = np.arange(len(self.sums))

    @property
    def variance(self) -> float:
        """The circular variance of aspect inside the regions, weighted by area. Plains do not count."""
        sloping = self.sums[self.side != PLAIN]
        return float(1 - resultant(sloping).sum() / max(sloping[:, FACING].sum(), 1))

    def grow_to(self, least_cells: float, across: bool = False) -> None:
        """Join each small or thin region to a neighbour: on its own side of a main stream, unless `across`."""
        while len(self.edges):
            one, other, length = self.edges.T
            border = np.bincount(one, length, len(self.sums)) + np.bincount(other, length, len(self.sums))
            size = np.minimum(self.sums[:, CELLS], (_SLIVER * 2 * self.sums[:, CELLS] / np.maximum(border, 1)) ** 2)
            small = size < least_cells * np.where(across & (self.side == PLAIN), _PLAIN_SIZE, 1)
            plain = (self.side == PLAIN) & ~small
            hill = (self.side != PLAIN) & (size >= least_cells / 4)  # stays a unit of its own rather than join a plain
            allowed = ~(plain[one] & hill[other]) & ~(plain[other] & hill[one]) if across else self._same_side()
            wanted = np.flatnonzero((small[one] | small[other]) & allowed)
            if not wanted.size:
                return
            self._join(wanted, small)

    def join_alike(self, most_variance: float) -> None:
        """Join neighbours on one side of a main stream while together they stay as uniform as this."""
        while len(self.edges):
            both = self.sums[self.edges[:, 0]] + self.sums[self.edges[:, 1]]
            wanted = np.flatnonzero(self._same_side(False) & (resultant(both) > (1 - most_variance) * both[:, FACING]))
            if not wanted.size:
                return
            self._join(wanted, None)

    def join_plains(self) -> None:
        """Plains that have come to touch are one."""
        while (wanted := np.flatnonzero((self.side[self.edges[:, :2]] == PLAIN).all(axis=1))).size:
            self._join(wanted, np.ones(len(self.sums), bool))

    def _same_side(self, or_none: bool = True) -> Array:
        one, other = self.side[self.edges[:, :2]].T
        return np.asarray((one == other) & (one != NO_SIDE) | or_none & (one == NO_SIDE) & (other == NO_SIDE))

    def _join(self, wanted: Array, small: Array | None) -> None:
        """One round. A long shared border is preferred, which keeps units compact."""
        one, other, length = self.edges[wanted].T
        first, second = self.sums[one], self.sums[other]
        loss = resultant(first) + resultant(second) - resultant(first + second)
        cost = (loss + 0.03 * np.minimum(first[:, CELLS], second[:, CELLS])) / np.sqrt(length)
        cost *= np.where(self.side[one] // 2 == self.side[other] // 2, 1 + 9 * (self.side[one] != self.side[other]), 1)
        cost *= np.where((self.side[one] == PLAIN) != (self.side[other] == PLAIN), 100, 1)
        order = np.argsort(cost)
        roots = _pair_up(
            one[order],
            other[order],
            self.sums[:, CELLS].copy(),
            np.ones(len(self.sums), bool) if small is None else small,
            small is None,
        )
        kept = roots == np.arange(roots.size)
        new = (np.cumsum(kept) - 1)[roots]
        self.sums = np.column_stack([np.bincount(new, column) for column in self.sums.T])
        self.side, self.member, ends = self.side[kept], new[self.member], new[self.edges[:, :2]]
        apart = ends[:, 0] != ends[:, 1]
        keys, edge = np.unique(np.minimum(*ends[apart].T) << 32 | np.maximum(*ends[apart].T), return_inverse=True)
        self.edges = np.column_stack(
            [keys >> 32, keys & 0xFFFFFFFF, np.bincount(edge, self.edges[apart, 2], keys.size).astype(int)]
        )


def resultant(sums: Array) -> Array:
    return np.asarray(np.sqrt(sums[:, EAST] ** 2 + sums[:, NORTH] ** 2))


@kernel
def _pair_up(ones: Array, others: Array, cells: Array, small: Array, in_pairs: bool) -> Array:
    """Go through borders from the cheapest. Two regions join if that is the first choice of the lesser, or `in_pairs`,
    of both. So none settles for a poor match, and the cheapest border always goes.
    """
    parents, met = np.arange(cells.size), np.zeros(cells.size, np.bool_)
    for index in range(ones.size):
        one, other = ones[index], others[index]
        first_for_one, first_for_other = small[one] and not met[one], small[other] and not met[other]
        met[one] = met[other] = True
        lesser_chose = (
            first_for_one if small[one] and (cells[one] <= cells[other] or not small[other]) else first_for_other
        )
        if (first_for_one and first_for_other) if in_pairs else lesser_chose:
            one, other = root_of(parents, one), root_of(parents, other)
            larger, smaller = (one, other) if cells[one] >= cells[other] else (other, one)
            parents[smaller] = larger
    for region in range(cells.size):
        parents[region] = root_of(parents, region)
    return parents
