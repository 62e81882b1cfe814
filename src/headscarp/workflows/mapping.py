"""Score every cell, cut the scores into classes and write the rasters."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.arrays import Array
from headscarp.factors import Area, Stack
from headscarp.grid import Grid
from headscarp.io.geotiff import write_cog
from headscarp.report.classes import LEGEND, classify
from headscarp.store import TiledArray, Workspace
from headscarp.tasks import run_tasks, stage

LAND_BELOW = (0.5, 0.7, 0.85, 0.95)  # the share of the land under each class break
_LEVELS = 1 << 16


def score_cells(model: Any, area: Area, stack: Stack, workspace: Workspace) -> TiledArray:
    def score(tile: Grid) -> Array:
        land = area.land(tile)
        return model.predict_map(stack.read(tile), land) if land.any() else np.full(tile.shape, np.nan, np.float32)

    return workspace.compute("Mapping", area.grid, score)


def cumulative_cells(scores: TiledArray) -> Array:
    """How many cells score less than 0, 1, 2 ... 65,536 parts in 65,536."""

    def histogram(tiles: Sequence[Grid]) -> Array:
        counts = np.zeros(_LEVELS + 1, np.int64)
        for values in map(scores.band, tiles):
            levels = np.minimum(values[values == values] * _LEVELS, _LEVELS - 1).astype(np.intp)
            counts[1:] += np.bincount(levels, minlength=_LEVELS)
        return counts

    tiles = scores.grid.tiles(scores.tile_shape)
    return np.cumsum(sum(run_tasks(histogram, [tiles[first::16] for first in range(16)], "Classing")))


def class_breaks(cumulative: Array) -> list[float]:
    return [float(level / _LEVELS) for level in np.searchsorted(cumulative, np.array(LAND_BELOW) * cumulative[-1])]


def class_shares(cumulative: Array, breaks: Sequence[float]) -> list[float]:
    """The share of the land in each class."""
    levels = np.round(np.array([0, *breaks, 1]) * _LEVELS).astype(int)
    return [float(share) for share in np.diff(cumulative[levels]) / max(cumulative[-1], 1)]


def write_maps(folder: Path, scores: TiledArray, breaks: Sequence[float]) -> None:
    with stage("Writing the maps"):
        write_cog(folder / "susceptibility.tif", scores.grid, scores.band, "Landslide susceptibility, 0 to 1")
        write_cog(
            folder / "classes.tif", scores.grid, lambda tile: classify(scores.band(tile), breaks), "Class", LEGEND
        )
