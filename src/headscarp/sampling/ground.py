"""Number the surveyed cells row by row, so that they can be drawn at random whatever the tiles."""

from collections.abc import Callable, Sequence

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.tasks import run_tasks
from headscarp.factors import Area


class SurveyedCells:
    """Cells are named by row * columns + column; a *rank* counts only the surveyed ones."""

    def __init__(self, area: Area, tiles: Sequence[Grid]) -> None:
        self._area, self._tiles = area, tiles
        self._tile_shape = tiles[0].shape
        self._across = -(-area.grid.shape[1] // self._tile_shape[1])
        counts = np.zeros((area.grid.shape[0], self._across), np.int64)  # in each row of each column of tiles
        per_tile = run_tasks(lambda tile: np.count_nonzero(area.surveyed_land(tile), axis=1), tiles, "Sampling")
        for tile, per_row in zip(tiles, per_tile, strict=True):
            counts[tile.top : tile.bottom, tile.left // self._tile_shape[1]] = per_row
        self._first_rank = np.cumsum(counts) - counts.ravel()
        self.count = int(counts.sum())

    def by_rank(self, ranks: Array) -> Array:
        run = np.searchsorted(self._first_rank, ranks, side="right") - 1
        rows, tile_column = np.divmod(run, self._across)
        offsets = ranks - self._first_rank[run]

        def find(tile: Grid, rows: Array, _: Array, offsets: Array) -> Array:
            cells = np.flatnonzero(self._area.surveyed_land(tile))
            return np.asarray(
                cells[np.searchsorted(cells, (rows - tile.top) * tile.shape[1]) + offsets] % tile.shape[1] + tile.left
            )

        columns = look_up(find, self._tiles, rows, tile_column * self._tile_shape[1], offsets)
        return np.asarray(rows * self._area.grid.shape[1] + columns)

    def holds(self, cells: Array) -> Array:
        def surveyed(tile: Grid, rows: Array, columns: Array) -> Array:
            return np.asarray(self._area.surveyed_land(tile)[rows - tile.top, columns - tile.left])

        return look_up(surveyed, self._tiles, *np.divmod(cells, self._area.grid.shape[1])).astype(bool)


def look_up(function: Callable[..., Array], tiles: Sequence[Grid], rows: Array, columns: Array, *more: Array) -> Array:
    """Call a function with each tile, and its cells' rows, columns and `more`. Results keep the cells' order."""
    height, width = tiles[0].shape
    tile = rows // height * (tiles[-1].left // width + 1) + columns // width
    order = np.argsort(tile, kind="stable")
    used, starts = np.unique(tile[order], return_index=True)
    jobs = [
        (tiles[index], *(values[which] for values in (rows, columns, *more)))
        for index, which in zip(used, np.split(order, starts[1:]), strict=False)
    ]
    parts = run_tasks(lambda job: function(*job), jobs, "Sampling", anywhere=True)
    return np.concatenate(parts)[np.argsort(order)] if parts else np.empty(0)
