"""Tell a DEM's undeclared fill values from real heights that happen to be the same numbers, such as 32,767 cm."""

from dataclasses import replace
from functools import partial

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.tasks import run_tasks
from headscarp.io.rasters import WARP_BLOCK, Raster

_LOWEST_M, _HIGHEST_M = -1100, 9000  # no land, and no floor of a mine or of coastal water, lies beyond these


def true_fill_values(raster: Raster, to_metres: float) -> list[float]:
    """Drop from a DEM's fill values those that it uses as heights.

    A number is a height if it is a possible one, and most cells that hold it lie on a slope: between a higher and a
    lower neighbour. The cells of a gap lie beside each other, or above or below all that is round them.

    Parameters
    ----------
    raster : Raster
        The DEM, with the fill values that are suspected. All its cells are read.
    to_metres : float
        Metres in one of its units of height.

    Returns
    -------
    list of float
        The stored numbers that do mean no data.
    """
    scale, offset = raster.scaling
    doubtful = [fill for fill in raster.fill_values if _LOWEST_M < (fill * scale + offset) * to_metres < _HIGHEST_M]
    certain = tuple(fill for fill in raster.fill_values if fill not in doubtful)
    as_stored = replace(raster, scaling=(1, 0), fill_values=certain)
    votes = run_tasks(partial(_votes, as_stored, doubtful), raster.grid.tiles(WARP_BLOCK), "Looking for fill values")
    heights = [fill for fill, vote in zip(doubtful, np.sum(votes, axis=0), strict=True) if vote > 0]
    return [fill for fill in raster.fill_values if fill not in heights]


def _votes(raster: Raster, numbers: list[float], block: Grid) -> Array:
    """For each number, the cells that hold it on a slope, less the others that hold it."""
    values, _ = raster.read(block.padded(1))
    votes = []
    for number in numbers:
        rows, columns = np.nonzero(values[1:-1, 1:-1] == number)
        has_higher, has_lower = np.zeros((2, rows.size), bool)
        for down, across in np.ndindex(3, 3):
            beside = values[rows + down, columns + across]
            has_higher |= beside > number
            has_lower |= beside < number
        votes.append(2 * np.count_nonzero(has_higher & has_lower) - rows.size)
    return np.array(votes, np.int64)
