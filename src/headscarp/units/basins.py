"""Slope units and streams for an area of any size, a few drainage basins at a time.

The area is divided into squares. Each is routed with a margin wider than a basin of main streams, and then takes
whole every such basin that reaches into it, as far as no earlier square has. Squares therefore meet along divides and
streams, and never along their own edges. Those that do not touch are worked at once, in four rounds.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray, Workspace
from headscarp.hydrology.squares import SIDE, Squares
from headscarp.units.delineation import MAIN_STREAM, chosen_area, cut
from headscarp.units.half_basins import FACING, NO_SIDE, PLAIN
from headscarp.units.merging import resultant


@dataclass(frozen=True)
class Piece:
    """The slope units that one square took.

    Attributes
    ----------
    square : Grid
        The square.
    window : Grid
        The square with its margin, which its units may reach into.
    stored : TiledArray
        The labels of the square's round. Those in each window count from 1.
    first : int
        How many units of other squares come before these.
    count : int
        The number of its units.
    """

    square: Grid
    window: Grid
    stored: TiledArray
    first: int
    count: int

    def labels(self, part: Grid) -> Array:
        """Read this square's units, numbered as in the whole area.

        Parameters
        ----------
        part : Grid
            Its window, or any part of that.

        Returns
        -------
        array of int32
            Each cell's unit, and 0 where this square has none.
        """
        own = self.stored.read(part, outside=0)[0]
        return np.asarray(np.add(own, self.first, out=own, where=own > 0))


@dataclass(frozen=True)
class BasinUnits:
    """The slope units of a DEM that need not fit in memory. Make them with `BasinUnits.of`.

    Attributes
    ----------
    dem : TiledArray
        The heights that they were cut from, in metres.
    pieces : sequence of Piece
        The units of each square.
    min_area_m2 : float
        The smallest area that was asked for or chosen, in square metres.
    variance : float
        The circular variance of aspect inside the units, weighted by area, from 0 to 1.
    """

    dem: TiledArray
    pieces: Sequence[Piece]
    min_area_m2: float
    variance: float

    @classmethod
    def of(
        cls, dem: TiledArray, workspace: Workspace, min_area_m2: float | None, variance: float, side: int = SIDE
    ) -> BasinUnits:
        """Cut slope units as `delineate` does, a square at a time.

        Parameters
        ----------
        dem : TiledArray
            Heights in metres, north up, with NaN for gaps.
        workspace : Workspace
            Where the labels are stored.
        min_area_m2 : float or None
            The smallest unit's area, in square metres. With None, `chosen_area` chooses it.
        variance : float
            A larger hillside stays in one piece if the circular variance of its aspect, from 0 to 1, is below this.
        side : int
            The most cells along a square, unless its basins need more.

        Returns
        -------
        BasinUnits
            With the labels on disk.

        Raises
        ------
        StudyError
            If basins for so large an area have too many cells to route at once.
        """
        area_m2 = min_area_m2 or workspace.remember(lambda: ("area", dem.key), partial(chosen_area, dem.band, dem.grid))
        squares = Squares.of(dem.grid, MAIN_STREAM * area_m2, side)
        pieces: list[Piece] = []
        rounds: list[TiledArray] = []
        units_so_far = 0
        for windows in squares.rounds():
            take = partial(_take, dem, tuple(rounds), windows, area_m2, variance)
            stored = workspace.compute(
                "Cutting slope units",
                dem.grid,
                take,
                squares.shape,
                lambda: ("units", dem.key, float(area_m2), variance, len(rounds)),
                windows=list(windows),
            )
            rounds.append(stored)
            for window, square in windows.items():
                count = stored.counts[_name(window)]
                pieces.append(Piece(square, window, stored, units_so_far, count))
                units_so_far += count
        resultant_cells = sum(stored.counts["resultant"] for stored in rounds)
        facing_cells = sum(stored.counts["facing"] for stored in rounds)
        variance_inside = 1 - resultant_cells / facing_cells if facing_cells else 0.0
        return cls(dem, pieces, area_m2, variance_inside)

    @property
    def count(self) -> int:
        """The number of units, without the plains."""
        return sum(piece.count for piece in self.pieces)

    def labels(self, tile: Grid) -> Array:
        """Read the units in a tile.

        Parameters
        ----------
        tile : Grid
            The DEM's grid, or any tile of it.

        Returns
        -------
        array of int32
            Each cell's unit, from 1, with 0 on plains and -1 where the DEM has no data.
        """
        labels = np.where(np.isnan(self.dem.band(tile)), np.int32(-1), np.int32(0))
        for piece in self.pieces:
            part = piece.window.overlap(tile)
            if part.size:
                labels[part.slices_in(tile)] += piece.labels(part)
        return labels


def _name(window: Grid) -> str:
    """The key of a window's number of units, among the counts of its round."""
    return f"{window.top} {window.left}"


def _take(
    dem: TiledArray,
    earlier: Sequence[TiledArray],
    squares: dict[Grid, Grid],
    min_area_m2: float,
    variance: float,
    window: Grid,
) -> tuple[Array, dict[Hashable, int]]:
    """The units that one square takes. Of a basin that runs out of its window, it takes those that reach the square."""
    square = squares[window]
    heights = dem.band(window)
    taken = np.zeros(window.shape, bool)
    for stored in earlier:
        taken |= stored.read(window, outside=0)[0] > 0
    inside = square.slices_in(window)
    if (taken[inside] | np.isnan(heights[inside])).all():
        return np.zeros(window.shape, np.int32), {}
    regions, merger = cut(heights, window, min_area_m2, variance, taken)

    def reaching(*parts: Grid) -> Array:
        """Which units have a cell in any of these parts of the window."""
        present = np.zeros(merger.member.size + 1, bool)  # gaps, as -1, mark the spare place at the end
        for part in parts:
            present[regions[part.slices_in(window)]] = True
        return np.bincount(merger.member, present[:-1]) > 0

    own = reaching(square)
    cut_off = reaching(*_open_edges(window, dem.grid))
    basin = merger.side // 2  # the same for both sides of a stream link
    in_basin = merger.side > NO_SIDE
    whole_basins = np.setdiff1d(basin[own], basin[cut_off])
    own |= in_basin & np.isin(basin, whole_basins)
    own &= merger.side != PLAIN
    labels = merger.labels(regions, own, gap=0)
    sums = merger.sums[own]
    return labels, {
        _name(window): own.sum(),
        "resultant": round(resultant(sums).sum()),
        "facing": sums[:, FACING].sum(),
    }


def _open_edges(window: Grid, grid: Grid) -> list[Grid]:
    """The window's outermost rows and columns, where the area goes on beyond them."""
    top, left, bottom, right = window.top, window.left, window.bottom, window.right
    edges = [
        (top > grid.top, (top, left, top + 1, right)),
        (left > grid.left, (top, left, bottom, left + 1)),
        (bottom < grid.bottom, (bottom - 1, left, bottom, right)),
        (right < grid.right, (top, right - 1, bottom, right)),
    ]
    return [window.window(*edge) for is_open, edge in edges if is_open]
