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
    """Compute a raster tile by tile in parallel, and gather it in memory.

    Parameters
    ----------
    grid : Grid
        The whole raster's grid.
    function : callable
        Takes a tile of the grid, and gives an array of that tile's shape.
    block : (int, int)
        The rows and columns of a tile.

    Returns
    -------
    ndarray of float32
        Of the grid's shape.
    """
    values = np.empty(grid.shape, np.float32)

    def fill(tile: Grid) -> None:
        np.copyto(values[tile.slices_in(grid)], function(tile))

    with threadpool_limits(1):  # the tasks already fill the cores
        run_tasks(fill, grid.tiles(block), "Computing")
    return values


def write_raster_file(
    out: str | Path, grid: Grid, function: Callable[[Grid], Array], title: str, inputs: Collection[Path]
) -> None:
    """Write one raster as a job's whole result, tile by tile and so in bounded memory.

    Parameters
    ----------
    out : str or Path
        The Cloud Optimized GeoTIFF to write.
    grid : Grid
        The whole raster's grid.
    function : callable
        Takes a tile of the grid, and gives an array of that tile's shape.
    title : str
        What the raster shows, for its metadata.
    inputs : collection of Path
        The files that the job reads.

    Raises
    ------
    OutputError
        If `out` is one of the inputs, or exists and is not as Headscarp wrote it.
    """
    with result_file(Path(out), inputs, is_our_raster) as draft, threadpool_limits(1):
        write_cog(draft, grid, function, title)
