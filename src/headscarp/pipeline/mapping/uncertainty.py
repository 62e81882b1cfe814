"""How much a score depends on which part of the area was learned from."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray, Workspace
from headscarp.io.geotiff import write_cog
from headscarp.pipeline.factors.stack import LATEST
from headscarp.pipeline.mapping.rasters import rounded
from headscarp.pipeline.mapping_units.base import StaticFactors
from headscarp.pipeline.rainfall.fields import RainField
from headscarp.pipeline.verification.cross_validation import HeldOut

_WHOLE_CELLS, _THINNED_CELLS = 1_000_000, 300_000  # a larger area is mapped on fewer cells


def write_uncertainty(
    folder: Path,
    space: HeldOut | None,
    landslides: float,
    factors: StaticFactors,
    rain: RainField,
    workspace: Workspace,
) -> TiledArray | None:
    """Write uncertainty.tif: the jackknife standard error of the score, from models that each lacked one fold.

    An area of over a million cells is mapped on a coarser grid, of at most about 300,000.

    Parameters
    ----------
    folder : Path
        Where to write it.
    space : HeldOut or None
        The spatial cross-validation, with its models.
    landslides : float
        How many there are in all the samples.
    factors : StaticFactors
        The area, and the static factors that those models were fitted to.
    rain : RainField
        The rain to score under, in mm.
    workspace : Workspace
        Where the map is computed and kept.

    Returns
    -------
    TiledArray or None
        The standard error, in units of the score. Without a cross-validation it is None, and nothing is written.
    """
    if space is None:
        return None
    # A fold's model also lacks the buffer, and the more it lacks, the further it strays for the same error.
    kept = np.mean([fold.trained_on for fold in space.summary.folds]) / landslides
    spread_to_error = math.sqrt(kept / (1 - kept))
    assessed, stack = factors.assessed, factors.stack.with_rain(rain, LATEST)
    grid = assessed.grid
    step = 1 if grid.size <= _WHOLE_CELLS else math.ceil(math.sqrt(grid.size / _THINNED_CELLS))

    def standard_error(tile: Grid) -> Array:
        fine = replace(tile.finer(step), anchor=grid.anchor).overlap(grid)
        is_assessed = ~np.isnan(assessed.band(fine)[::step, ::step])
        planes = stack.read(fine)[:, ::step, ::step]
        scores = np.stack([model.predict_map(planes, is_assessed) for model in space.models])
        return np.asarray(scores.std(axis=0) * spread_to_error)

    side = max(1, workspace.tile_size // step)
    errors = workspace.compute("Uncertainty", grid.coarser(step), standard_error, (side, side))
    title = "Standard error of the score"
    write_cog(folder / "uncertainty.tif", errors.grid, lambda tile: rounded(errors.band(tile)), title)
    return errors
