"""Score every cell, cut the scores into classes and write the rasters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray, Workspace
from headscarp.core.tasks import run_tasks
from headscarp.factors import Area, Stack
from headscarp.factors.rain import Rainfall
from headscarp.factors.units import Units
from headscarp.io.geotiff import write_cog
from headscarp.models import TriggerModel
from headscarp.models.calibration import Calibration
from headscarp.models.envelope import Envelope
from headscarp.report.classes import APPLICABILITY, LEGEND, classify

MAPS = ("susceptibility.tif", "probability.tif", "classes.tif", "classes.qml", "applicability.tif", "applicability.qml")
LAND_BELOW = (0.5, 0.7, 0.85, 0.95)  # the share of the land under each class break
SCORE, UNLIKE = 0, 1  # the bands of a map of scores; the second is a code of APPLICABILITY
Chance = Callable[[Array, Grid], Array]
_LEVELS = 1 << 16
_WHOLE_CELLS, _THINNED_CELLS = 1_000_000, 300_000  # the uncertainty of a larger area is mapped on fewer cells


@dataclass(frozen=True)
class Mapper:
    """A fitted model and the ground to score. With `rain`, for a model that takes it as more factors."""

    area: Area
    stack: Stack
    workspace: Workspace
    time: datetime = datetime.max
    rain: Rainfall | None = None

    def scores(self, model: Any, envelope: Envelope, key: Callable[[], object] | None = None) -> TiledArray:
        """With a `key`, a map that was cut short resumes."""

        def score(tile: Grid) -> tuple[Array, dict[object, int]]:
            land, out = self.area.land(tile), np.full((2, *tile.shape), np.nan, np.float32)
            if land.any():
                layers, static = self._layers(tile), len(self.stack.factors)
                out[SCORE] = model.predict_map(layers, land & ~np.isnan(layers[-1]) if self.rain else land)
                out[UNLIKE] = (
                    1 + envelope.is_outside(layers[:static]) + 2 * envelope.is_outside(layers[static:], static)
                )
            return out, {"land": int(land.sum())}

        self.stack.layers_at(self.time)
        return self.workspace.compute("Mapping", self.area.grid, score, key=key, lasting=False)

    def storm_scores(
        self, model: Any, envelope: Envelope, key: Callable[[], object] | None = None
    ) -> tuple[TiledArray, TiledArray | None]:
        """The scores under its rain, if it has any; and those before rain, if the model keeps the two apart."""
        if self.rain is None or not isinstance(model, TriggerModel):
            return self.scores(model, envelope, key), None
        ground = replace(self, rain=None).scores(model.susceptibility_, envelope, key)
        return add_rain(model, envelope, ground.read, self.rain, ground.grid, self.workspace), ground

    def uncertainty(self, models: Sequence[Any]) -> TiledArray:
        """The jackknife's standard error of the score, from models that each lacked one fold of the ground."""
        grid = self.area.grid
        step = 1 if grid.size <= _WHOLE_CELLS else math.ceil(math.sqrt(grid.size / _THINNED_CELLS))

        def spread(tile: Grid) -> Array:
            fine = replace(tile.finer(step), anchor=grid.anchor).overlap(grid)
            land, layers = self.area.land(fine)[::step, ::step], self._layers(fine)[:, ::step, ::step]
            scores = np.stack([model.predict_map(layers, land) for model in models])
            return np.asarray(scores.std(axis=0) * math.sqrt(len(models) - 1))

        self.stack.layers_at(self.time)
        side = max(1, self.workspace.tile_size // step)
        return self.workspace.compute("Uncertainty", grid.coarser(step), spread, (side, side))

    def _layers(self, tile: Grid) -> Array:
        layers = self.stack.read(tile, self.time)
        return np.concatenate([layers, self.rain.on(tile)]) if self.rain else layers


def add_rain(
    model: TriggerModel,
    envelope: Envelope,
    ground: Callable[[Grid], Array],
    rain: Rainfall,
    grid: Grid,
    workspace: Workspace,
) -> TiledArray:
    """`ground` gives both bands before rain."""

    def score(tile: Grid) -> tuple[Array, dict[object, int]]:
        bands = ground(tile)
        if land := int(np.count_nonzero(~np.isnan(bands[SCORE]))):
            rain_mm = rain.on(tile)
            bands[SCORE] = model.add_rain(bands[SCORE], rain_mm)
            bands[UNLIKE] += 2 * envelope.is_outside(rain_mm, model.susceptibility_.n_features_in_)
        return bands, {"land": land}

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
    levels = np.searchsorted(cumulative, np.array(LAND_BELOW) * cumulative[-1])
    if cumulative[levels[0]] == cumulative[-1]:  # all the land would be called very low
        raise DataError(
            "The model gives most of the land one score, so it cannot be ranked.\nCheck that the DEM is not flat."
        )
    return [float(level / _LEVELS) for level in levels]


def class_shares(cumulative: Array, breaks: Sequence[float]) -> list[float]:
    """The share of the scored land in each class."""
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


def write_maps(folder: Path, scores: TiledArray, breaks: Sequence[float], chance: Chance) -> dict[str, float]:
    """Write MAPS. Returns the sum of the chances, and the share of the land that is unlike the training data."""
    grid, sums, counts = scores.grid, [], []

    def chances(tile: Grid) -> Array:
        values = rounded(chance(scores.band(tile), tile))
        sums.append(float(np.nansum(values, dtype=float)))
        return values

    def unlike(tile: Grid) -> Array:
        codes = np.where(np.isnan(scores.band(tile)), 0, scores.band(tile, UNLIKE)).astype(np.uint8)
        counts.append((np.count_nonzero(codes > 1), np.count_nonzero(codes)))
        return codes

    write_cog(folder / MAPS[0], grid, scores.band, "Landslide susceptibility, 0 to 1")
    write_cog(folder / MAPS[1], grid, chances, "Chance that a landslide starts in the cell")
    write_cog(folder / MAPS[2], grid, lambda tile: classify(scores.band(tile), breaks), "Class", LEGEND)
    write_cog(folder / MAPS[4], grid, unlike, "Applicability", APPLICABILITY)
    outside, known = np.sum(counts, axis=0).tolist()
    return {"expected_landslides": math.fsum(sums), "unlike_training_share": outside / max(known, 1)}


def rounded(values: Array) -> Array:
    """To four digits or so, which is more than a chance is known to, and halves the file."""
    return np.asarray(((values.view(np.uint32) + (1 << 10)) & 0xFFFFF800).view(np.float32))
