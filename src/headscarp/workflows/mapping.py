"""Score every cell, cut the scores into classes and write the rasters."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.arrays import Array
from headscarp.factors import Area, Stack
from headscarp.factors.rain import Rainfall
from headscarp.factors.units import Units
from headscarp.grid import Grid
from headscarp.io.geotiff import write_cog
from headscarp.models import TriggerModel
from headscarp.models.calibration import Calibration
from headscarp.report.classes import LEGEND, classify
from headscarp.store import TiledArray, Workspace
from headscarp.tasks import run_tasks

MAPS = ("susceptibility.tif", "probability.tif", "classes.tif", "classes.qml")
LAND_BELOW = (0.5, 0.7, 0.85, 0.95)  # the share of the land under each class break
Chance = Callable[[Array, Grid], Array]
_LEVELS = 1 << 16


def score_cells(
    model: Any,
    area: Area,
    stack: Stack,
    workspace: Workspace,
    time: datetime = datetime.max,
    rain: Rainfall | None = None,
) -> TiledArray:
    """With `rain`, for a model that takes it as more factors."""

    def score(tile: Grid) -> tuple[Array, dict[object, int]]:
        land = area.land(tile)
        if not land.any():
            return np.full(tile.shape, np.nan, np.float32), {}
        layers = np.concatenate([stack.read(tile, time), rain.on(tile)]) if rain else stack.read(tile, time)
        return model.predict_map(layers, land & ~np.isnan(layers[-1]) if rain else land), {"land": int(land.sum())}

    stack.layers_at(time)
    return workspace.compute("Mapping", area.grid, score)


def add_rain(
    model: TriggerModel, ground: Callable[[Grid], Array], rain: Rainfall, grid: Grid, workspace: Workspace
) -> TiledArray:
    def score(tile: Grid) -> tuple[Array, dict[object, int]]:
        scores = ground(tile)
        land = int(np.count_nonzero(scores == scores))
        return model.add_rain(scores, rain.on(tile)) if land else scores, {"land": land}

    return workspace.compute("Adding the rain", grid, score)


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


def class_breaks(cumulative: Array, kind: str) -> list[float]:
    if kind == "fixed":
        return [0.2, 0.4, 0.6, 0.8]
    return [float(level / _LEVELS) for level in np.searchsorted(cumulative, np.array(LAND_BELOW) * cumulative[-1])]


def class_shares(cumulative: Array, breaks: Sequence[float]) -> list[float]:
    """The share of the land in each class."""
    levels = np.ceil(np.array([0, *breaks, 1]) * _LEVELS - 1e-6).astype(int)
    return [float(share) for share in np.diff(cumulative[levels]) / max(cumulative[-1], 1)]


def describe_classes(
    breaks: Sequence[float], shares: Sequence[float], caught: Sequence[float] | None = None
) -> list[dict[str, Any]]:
    return [
        {"name": name, "colour": colour, "from_score": start, "land_share": share}
        | ({"unseen_landslide_share": caught[number]} if caught else {})
        for number, ((name, colour), start, share) in enumerate(zip(LEGEND, [0.0, *breaks], shares, strict=True))
    ]


def chance_of(calibration: Calibration, units: Units | None) -> Chance:
    """From a tile's scores to its cells' chances. A unit's is shared among its cells, so that the map still adds up."""
    if units is None:
        return lambda scores, _: calibration.chance(scores)
    shares = np.append(1 / np.maximum(units.layout.cells, 1), np.nan).astype(np.float32)[None]
    return lambda scores, tile: calibration.chance(scores) * units.paint(shares, tile)[0]


def write_maps(folder: Path, scores: TiledArray, breaks: Sequence[float], chance_of: Chance) -> float:
    """Write MAPS, and return the sum of the chances: the expected number of landslides."""
    grid, sums = scores.grid, []

    def chances(tile: Grid) -> Array:
        chance = _rounded(chance_of(scores.band(tile), tile))
        sums.append(float(np.nansum(chance, dtype=float)))
        return chance

    write_cog(folder / MAPS[0], grid, scores.band, "Landslide susceptibility, 0 to 1")
    write_cog(folder / MAPS[1], grid, chances, "Chance that a landslide starts in the cell")
    write_cog(folder / MAPS[2], grid, lambda tile: classify(scores.band(tile), breaks), "Class", LEGEND)
    return math.fsum(sums)


def _rounded(values: Array) -> Array:
    """To four digits or so, which is more than a chance is known to, and halves the file."""
    return np.asarray(((values.view(np.uint32) + (1 << 10)) & 0xFFFFF800).view(np.float32))
