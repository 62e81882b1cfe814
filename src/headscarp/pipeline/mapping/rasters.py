"""Write a map of scores as the rasters that a user gets."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.io.geotiff import write_cog
from headscarp.pipeline.mapping.scores import ScoreMap
from headscarp.pipeline.mapping_units.base import MappingUnits
from headscarp.pipeline.training.classes import APPLICABILITY_LEGEND, LEGEND, Applicability, classify
from headscarp.pipeline.training.model import TrainedModel

APPLICABILITY_RASTER = "applicability.tif"
MAPS = (
    "susceptibility.tif",
    "probability.tif",
    "classes.tif",
    "classes.qml",
    APPLICABILITY_RASTER,
    "applicability.qml",
)
_DROPPED_BITS = 11  # of a float32's 23


@dataclass(frozen=True)
class MapTotals:
    """The sum of a map's chances, and the share of its scored land that is unlike the training data."""

    expected_landslides: float
    unlike_training_share: float


def cell_chances(scores: Array, tile: Grid, model: TrainedModel, units: MappingUnits) -> Array:
    """From a tile's scores to the chance that a landslide starts in each cell."""
    return units.spread(model.calibration.chance(scores), tile)


def write_maps(folder: Path, scores: ScoreMap, model: TrainedModel, units: MappingUnits) -> MapTotals:
    """Write MAPS, adding up their totals on the way."""
    chance_sums, unlike_cells, scored_cells = [], [], []

    def chances(tile: Grid) -> Array:
        values = rounded(cell_chances(scores.score(tile), tile, model, units))
        chance_sums.append(float(np.nansum(values, dtype=float)))
        return values

    def classes(tile: Grid) -> Array:
        return classify(scores.score(tile), model.breaks)

    def applicability(tile: Grid) -> Array:
        codes = scores.applicability(tile)
        unlike_cells.append(int(np.count_nonzero(codes > Applicability.ALIKE.value)))
        scored_cells.append(int(np.count_nonzero(codes)))
        return codes

    write_cog(folder / "susceptibility.tif", scores.grid, scores.score, "Landslide susceptibility, 0 to 1")
    write_cog(folder / "probability.tif", scores.grid, chances, "Chance that a landslide starts in the cell")
    write_cog(folder / "classes.tif", scores.grid, classes, "Class", LEGEND)
    write_cog(folder / APPLICABILITY_RASTER, scores.grid, applicability, "Applicability", APPLICABILITY_LEGEND)
    # Tiles finish in any order, and fsum's result does not depend on it.
    return MapTotals(math.fsum(chance_sums), sum(unlike_cells) / max(sum(scored_cells), 1))


def rounded(values: Array) -> Array:
    """Float32 values to four digits or so, which is more than a chance is known to, and halves the file."""
    half_up = values.view(np.uint32) + (1 << (_DROPPED_BITS - 1))
    return np.asarray((half_up >> _DROPPED_BITS << _DROPPED_BITS).view(np.float32))
