"""Look up scattered cells of a large grid, one tile at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.tasks import run_tasks


def look_up(function: Callable[..., Array], tiles: Sequence[Grid], rows: Array, columns: Array, *more: Array) -> Array:
    """Evaluate a function at scattered cells, with one call for each tile that has any. The calls run in parallel.

    Parameters
    ----------
    function : callable
        Takes a tile, then the `rows`, `columns` and `more` of the cells in it. It gives an array with one entry for
        each of those cells along its first axis.
    tiles : sequence of Grid
        All the tiles of a grid, row by row, as `Grid.tiles` gives them.
    rows, columns : ndarray of int, shape (cells,)
        The cells, counted in the whole grid. `function` gets them so too, and not from its tile's corner.
    *more : ndarray
        Other values, one for each cell.

    Returns
    -------
    ndarray
        The function's results in the order of the cells. An empty float array if there are no cells.
    """
    height, width = tiles[0].shape
    tiles_across = tiles[-1].left // width + 1
    tile_of_cell = rows // height * tiles_across + columns // width
    order = np.argsort(tile_of_cell, kind="stable")
    used_tiles, starts = np.unique(tile_of_cell[order], return_index=True)
    calls = [
        (tiles[tile], *(values[cells] for values in (rows, columns, *more)))
        for tile, cells in zip(used_tiles, np.split(order, starts[1:]), strict=False)
    ]
    parts = run_tasks(lambda arguments: function(*arguments), calls, "Sampling", anywhere=True)
    return np.concatenate(parts)[np.argsort(order)] if parts else np.empty(0)
