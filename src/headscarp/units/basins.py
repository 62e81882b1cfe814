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
    """The units of one square. They are stored from 1, and come after `first` others."""

    square: Grid
    window: Grid
    stored: TiledArray
    first: int
    count: int

    def labels(self, part: Grid) -> Array:
        """0 where it has no unit."""
        own = self.stored.read(part, outside=0)[0]
        return np.asarray(np.add(own, self.first, out=own, where=own > 0))


@dataclass(frozen=True)
class BasinUnits:
    dem: TiledArray
    pieces: Sequence[Piece]
    min_area_m2: float
    variance: float  # circular, of aspect inside the units

    @classmethod
    def of(
        cls, dem: TiledArray, workspace: Workspace, min_area_m2: float | None, variance: float, side: int = SIDE
    ) -> BasinUnits:
        area_m2 = min_area_m2 or workspace.remember(lambda: ("area", dem.key), partial(chosen_area, dem.band, dem.grid))
        squares, pieces, rounds = Squares.of(dem.grid, MAIN_STREAM * area_m2, side), list[Piece](), list[TiledArray]()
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
                first = pieces[-1].first + pieces[-1].count if pieces else 0
                pieces.append(Piece(square, window, stored, first, stored.counts[_name(window)]))
        alike, facing = (sum(stored.counts[name] for stored in rounds) for name in ("resultant", "facing"))
        return cls(dem, pieces, area_m2, 1 - alike / facing if facing else 0.0)

    @property
    def count(self) -> int:
        return sum(piece.count for piece in self.pieces)

    def labels(self, tile: Grid) -> Array:
        """From 1, with 0 on plains and -1 where the DEM has no data."""
        labels = -np.isnan(self.dem.band(tile)).astype(np.int32)
        for piece in self.pieces:
            if (part := piece.window.overlap(tile)).size:
                labels[part.slices_in(tile)] += piece.labels(part)
        return labels


def _name(window: Grid) -> str:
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
    heights, taken = dem.band(window), np.zeros(window.shape, bool)
    for stored in earlier:
        taken |= stored.read(window, outside=0)[0] > 0
    if (taken | np.isnan(heights))[squares[window].slices_in(window)].all():
        return np.zeros(window.shape, np.int32), {}
    regions, merger = cut(heights, window, min_area_m2, variance, taken)

    def reaching(*parts: Grid) -> Array:
        present = np.zeros(merger.member.size + 1, bool)
        for part in parts:
            present[regions[part.slices_in(window)]] = True
        return np.bincount(merger.member, present[:-1]) > 0

    own, basin = reaching(squares[window]), merger.side // 2
    in_basin, cut_off = merger.side > NO_SIDE, reaching(*_open_edges(window, dem.grid))
    own |= in_basin & np.isin(basin, np.setdiff1d(basin[own], basin[cut_off]))
    own &= merger.side != PLAIN
    labels = np.append((np.cumsum(own) * own)[merger.member], 0).astype(np.int32)[regions]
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
