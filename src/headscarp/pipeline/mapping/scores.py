"""A map of scores, and how its land divides into classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray
from headscarp.core.tasks import run_tasks
from headscarp.pipeline.training.classes import FIXED_BREAKS

SCORE, APPLICABILITY = 0, 1  # the bands
LAND_BELOW = (0.5, 0.7, 0.85, 0.95)  # the share of the land under each class break
_LEVELS = 1 << 16
_PARTIAL_SUMS = 16  # so that memory does not grow with the number of tiles


@dataclass(frozen=True)
class ScoreMap:
    """Two bands: each cell's score, with NaN where it has none; and its Applicability code."""

    bands: TiledArray

    @property
    def grid(self) -> Grid:
        """The area's grid."""
        return self.bands.grid

    @property
    def tiles(self) -> list[Grid]:
        """The tiles that it is stored in."""
        return self.grid.tiles(self.bands.tile_shape)

    @property
    def assessed_cells(self) -> int:
        """How many cells would have a score if all their rain were known."""
        return self.bands.counts["land"]

    def score(self, tile: Grid) -> Array:
        """A tile's scores, from 0 to 1."""
        return self.bands.band(tile, SCORE)

    def applicability(self, tile: Grid) -> Array:
        """A tile's Applicability codes as bytes, with 0 where there is no score."""
        return _codes(self.score(tile), self.bands.band(tile, APPLICABILITY))

    def overview(self, step: int) -> Array:
        """The score at every `step`-th row and column."""
        return self.bands.overview(step, SCORE)

    def applicability_overview(self, step: int) -> Array:
        """The Applicability code at every `step`-th row and column."""
        return _codes(self.overview(step), self.bands.overview(step, APPLICABILITY))

    def distribution(self) -> ScoreDistribution:
        """How many cells have each score."""

        def histogram(tiles: Sequence[Grid]) -> Array:
            counts = np.zeros(_LEVELS + 1, np.int64)
            for scores in map(self.score, tiles):
                levels = np.minimum(scores[scores == scores] * _LEVELS, _LEVELS - 1).astype(np.intp)
                counts[1:] += np.bincount(levels, minlength=_LEVELS)
            return counts

        tiles = self.tiles
        batches = [tiles[first::_PARTIAL_SUMS] for first in range(_PARTIAL_SUMS)]
        return ScoreDistribution(np.cumsum(sum(run_tasks(histogram, batches, "Classing"))), self.assessed_cells)


def _codes(scores: Array, applicability: Array) -> Array:
    return np.where(np.isnan(scores), 0, applicability).astype(np.uint8)


@dataclass(frozen=True)
class ScoreDistribution:
    """How many cells score less than 0, 1, 2 ... 65,536 parts in 65,536; and how many were assessed."""

    cells_below: Array
    assessed_cells: int

    @property
    def scored_cells(self) -> int:
        """How many cells have a score."""
        return int(self.cells_below[-1])

    @property
    def unknown_share(self) -> float:
        """The share of the assessed land that has no score, since its rain is unknown."""
        return 1 - self.scored_cells / self.assessed_cells

    def breaks(self, classes: str) -> tuple[float, ...]:
        """The scores at which the classes 2 to 5 start: "fixed", or else those that cut the land at LAND_BELOW."""
        if classes == "fixed":
            return FIXED_BREAKS
        levels = np.searchsorted(self.cells_below, np.array(LAND_BELOW) * self.scored_cells)
        if self.cells_below[levels[0]] == self.scored_cells:  # all the land would be called very low
            raise DataError(
                "The model gives most of the land one score, so it cannot be ranked.\nCheck that the DEM is not flat."
            )
        return tuple(float(level / _LEVELS) for level in levels)

    def shares_of_scored(self, breaks: Sequence[float]) -> list[float]:
        """The share of the land with a score that lies between each two breaks, and beyond the outer ones."""
        levels = np.ceil(np.array([0, *breaks, 1]) * _LEVELS - 1e-6).astype(int)
        return [float(share) for share in np.diff(self.cells_below[levels]) / max(self.scored_cells, 1)]

    def shares_of_assessed(self, breaks: Sequence[float]) -> list[float]:
        """The same as shares of all the assessed land. With `unknown_share`, they add up to 1."""
        return [share * self.scored_cells / self.assessed_cells for share in self.shares_of_scored(breaks)]
