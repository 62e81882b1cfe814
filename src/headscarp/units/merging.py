"""Join small half-basins into units, always along the border that costs least in uniformity of aspect."""

from __future__ import annotations

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.core.shapes.patches import root_of
from headscarp.units.half_basins import CELLS, EAST, FACING, NO_SIDE, NORTH, PLAIN, Regions

_SLIVER = 4  # a region counts as small unless it is as wide as the side of the smallest square, over this
_PLAIN_SIZE = 4  # times the smallest unit
_CELL_COST = 0.03  # for each cell of the smaller region, so that small regions go first where aspects agree
_ACROSS_STREAM_COST = 10  # times the usual cost, for joining the two banks of a main stream
_PLAIN_TO_SLOPE_COST = 100  # times the usual cost


class Merger:
    """Region merging: it starts from small half-basins, and each method joins some of them in place.

    Parameters
    ----------
    regions : Regions
        The first regions.

    Attributes
    ----------
    sums, side, edges : array
        As in `Regions`, for the present regions.
    member : array of int
        Which of the present regions each of the first ones is in.
    """

    def __init__(self, regions: Regions) -> None:
        self.sums, self.side, self.edges = regions.sums, regions.side, regions.edges
        self.member = np.arange(len(self.sums))

    @property
    def variance(self) -> float:
        """The circular variance of aspect inside the regions, weighted by area. Plains do not count."""
        sloping = self.sums[self.side != PLAIN]
        return float(1 - resultant(sloping).sum() / max(sloping[:, FACING].sum(), 1))

    def grow_to(self, least_cells: float, across: bool = False) -> None:
        """Join each small or thin region to a neighbour, until none is left that may be joined.

        Parameters
        ----------
        least_cells : float
            The size below which a region is small, in cells.
        across : bool
            Whether it may join any neighbour, and not only one on its own side of a main stream.
        """
        while len(self.edges):
            one, other, _ = self.edges.T
            size = self._effective_cells()
            is_plain = self.side == PLAIN
            small = size < least_cells * np.where(across & is_plain, _PLAIN_SIZE, 1)
            if across:
                plain = is_plain & ~small
                hill = ~is_plain & (size >= least_cells / 4)  # stays a unit of its own rather than join a plain
                allowed = ~(plain[one] & hill[other]) & ~(plain[other] & hill[one])
            else:
                allowed = self._same_side()
            wanted = np.flatnonzero((small[one] | small[other]) & allowed)
            if not wanted.size:
                return
            self._join(wanted, small)

    def join_alike(self, most_variance: float) -> None:
        """Join neighbours on one side of a main stream while together they face much the same way.

        Parameters
        ----------
        most_variance : float
            The circular variance of aspect, from 0 to 1, that a joined pair must stay below.
        """
        while len(self.edges):
            both = self.sums[self.edges[:, 0]] + self.sums[self.edges[:, 1]]
            is_uniform = resultant(both) > (1 - most_variance) * both[:, FACING]
            wanted = np.flatnonzero(self._same_side(or_none=False) & is_uniform)
            if not wanted.size:
                return
            self._join(wanted, None)

    def join_plains(self) -> None:
        """Plains that have come to touch are one."""
        while len(self.edges):
            sides = self.side[self.edges[:, :2]]
            wanted = np.flatnonzero((sides == PLAIN).all(axis=1))
            if not wanted.size:
                return
            self._join(wanted, np.ones(len(self.sums), bool))

    def labels(self, regions: Array, wanted: Array, gap: int) -> Array:
        """Draw some of the present regions as a map.

        Parameters
        ----------
        regions : array of int
            Each cell's first region, or -1 in a gap.
        wanted : array of bool
            Which of the present regions to number.
        gap : int
            The label for gaps.

        Returns
        -------
        array of int32
            Shaped like `regions`. The wanted regions count from 1, and the others are 0.
        """
        numbers = np.where(wanted, np.cumsum(wanted), 0)
        by_first_region = np.append(numbers[self.member], gap).astype(np.int32)  # -1 picks the last
        return np.asarray(by_first_region[regions])

    def _effective_cells(self) -> Array:
        """Each region's size, or less for a thin one: that of a square `_SLIVER` times as wide as it is."""
        one, other, length = self.edges.T
        cells = self.sums[:, CELLS]
        border = np.bincount(one, length, len(cells)) + np.bincount(other, length, len(cells))
        square_side = _SLIVER * 2 * cells / np.maximum(border, 1)  # a strip's width is twice its area over its border
        return np.asarray(np.minimum(cells, square_side**2))

    def _same_side(self, or_none: bool = True) -> Array:
        """Whether each border lies within one side of a main stream or, with `or_none`, between two regions of none."""
        one, other = self.side[self.edges[:, :2]].T
        same = one == other
        return np.asarray(same if or_none else same & (one != NO_SIDE))

    def _join(self, wanted: Array, small: Array | None) -> None:
        """One round of joins over the `wanted` borders. The `small` regions choose; without any, both must agree."""
        one, other, length = self.edges[wanted].T
        order = np.argsort(self._costs(one, other, length))
        in_pairs = small is None
        may_choose = np.ones(len(self.sums), bool) if small is None else small
        roots = _pair_up(one[order], other[order], self.sums[:, CELLS].copy(), may_choose, in_pairs)
        self._renumber(roots)

    def _costs(self, one: Array, other: Array, length: Array) -> Array:
        """What joining each pair loses in uniformity. A long shared border is preferred, which keeps units compact."""
        first, second = self.sums[one], self.sums[other]
        loss = resultant(first) + resultant(second) - resultant(first + second)
        smaller_cells = np.minimum(first[:, CELLS], second[:, CELLS])
        cost = (loss + _CELL_COST * smaller_cells) / np.sqrt(length)

        one_side, other_side = self.side[one], self.side[other]
        opposite_banks = (one_side // 2 == other_side // 2) & (one_side != other_side)
        plain_and_slope = (one_side == PLAIN) != (other_side == PLAIN)
        cost *= np.where(opposite_banks, _ACROSS_STREAM_COST, 1)
        cost *= np.where(plain_and_slope, _PLAIN_TO_SLOPE_COST, 1)
        return np.asarray(cost)

    def _renumber(self, roots: Array) -> None:
        """Make one region of all that share a root. It keeps the root's side."""
        is_root = roots == np.arange(roots.size)
        new = (np.cumsum(is_root) - 1)[roots]
        self.sums = np.column_stack([np.bincount(new, column) for column in self.sums.T])
        self.side = self.side[is_root]
        self.member = new[self.member]

        # Borders inside a region go, and those between the same two regions add up.
        ends = new[self.edges[:, :2]]
        apart = ends[:, 0] != ends[:, 1]
        one, other = ends[apart].T
        pairs = np.minimum(one, other) << 32 | np.maximum(one, other)
        keys, edge = np.unique(pairs, return_inverse=True)
        lengths = np.bincount(edge, self.edges[apart, 2], keys.size).astype(int)
        self.edges = np.column_stack([keys >> 32, keys & 0xFFFFFFFF, lengths])


def resultant(sums: Array) -> Array:
    """The length of each region's summed aspect vectors.

    Parameters
    ----------
    sums : array
        A row for each region, as in `Regions`.

    Returns
    -------
    array
        In cells. Divided by the number of cells with an aspect, it is one minus the circular variance.
    """
    return np.asarray(np.sqrt(sums[:, EAST] ** 2 + sums[:, NORTH] ** 2))


@kernel
def _pair_up(ones: Array, others: Array, cells: Array, small: Array, in_pairs: bool) -> Array:
    """Go through borders from the cheapest, and return each region's root.

    Two regions join if that is the first choice of the lesser, or `in_pairs`, of both. So none settles for a poor
    match, and the cheapest border always goes.
    """
    parents = np.arange(cells.size)
    met = np.zeros(cells.size, np.bool_)  # whether a cheaper border of the region has been seen
    for index in range(ones.size):
        one, other = ones[index], others[index]
        first_for_one = small[one] and not met[one]
        first_for_other = small[other] and not met[other]
        met[one] = met[other] = True
        one_is_lesser = small[one] and (cells[one] <= cells[other] or not small[other])
        lesser_chose = first_for_one if one_is_lesser else first_for_other
        both_chose = first_for_one and first_for_other
        if both_chose if in_pairs else lesser_chose:
            one, other = root_of(parents, one), root_of(parents, other)
            larger, smaller = (one, other) if cells[one] >= cells[other] else (other, one)
            parents[smaller] = larger
    for region in range(cells.size):
        parents[region] = root_of(parents, region)
    return parents
