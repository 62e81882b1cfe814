"""A raster that is computed tile by tile, as one array or as a job's only file."""

from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import result_file
from headscarp.core.tasks import run_tasks
from headscarp.io.geotiff import is_our_raster, write_cog


def whole_raster(grid: Grid, function: Callable[[Grid], Array], block: tuple[int, int]) -> Array:
    """A function of each block of a grid, gathered in one float32 array."""
    values = np.empty(grid.shape, np.float32)

    def fill(tile: Grid) -> None:
        np.copyto(values[tile.slices_in(grid)], function(tile))

    with threadpool_limits(1):  # the tasks already fill the cores
        run_tasks(fill, grid.tiles(block), "Computing")
    return values


def write_raster_file(
    out: str | Path, grid: Grid, function: Callable[[Grid], Array], title: str, inputs: Collection[Path]
) -> None:
    """Write one raster as a job's whole result, in bounded memory. Only a file that Headscarp wrote is replaced."""
    with result_file(Path(out), inputs, is_our_raster) as draft, threadpool_limits(1):
        write_cog(draft, grid, function, title)
