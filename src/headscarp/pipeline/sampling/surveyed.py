"""Number the surveyed cells row by row, so that they can be drawn at random whatever the tiles."""

import math
from collections.abc import Sequence

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.lookup import look_up
from headscarp.core.tasks import run_tasks
from headscarp.pipeline.inputs.area import Area


class SurveyedCells:
    """The cells of surveyed land, numbered row by row.

    A cell is named by row * columns + column on the whole grid; its *rank* counts only the surveyed cells before it.

    Parameters
    ----------
    area : Area
        The land, and which of it was surveyed.
    tiles : sequence of Grid
        All the tiles of its grid. No rank depends on their size.

    Attributes
    ----------
    count : int
        How many cells are surveyed.
    """

    def __init__(self, area: Area, tiles: Sequence[Grid]) -> None:
        self._area = area
        self._tiles = tiles
        self._tile_width = tiles[0].shape[1]
        self._tiles_across = math.ceil(area.grid.shape[1] / self._tile_width)
        counts = np.zeros((area.grid.shape[0], self._tiles_across), np.int64)  # in each row of each column of tiles
        per_tile = run_tasks(lambda tile: np.count_nonzero(area.surveyed_land(tile), axis=1), tiles, "Sampling")
        for tile, per_row in zip(tiles, per_tile, strict=True):
            counts[tile.top : tile.bottom, tile.left // self._tile_width] = per_row
        self._first_rank = np.cumsum(counts) - counts.ravel()
        self.count = int(counts.sum())

    def by_rank(self, ranks: Array) -> Array:
        """Find the cells that have some ranks.

        Parameters
        ----------
        ranks : ndarray of int
            From 0 to ``count - 1``.

        Returns
        -------
        ndarray of int
            Each one's cell, as row * columns + column.
        """
        stretch = np.searchsorted(self._first_rank, ranks, side="right") - 1  # one row of one tile
        rows, tile_column = np.divmod(stretch, self._tiles_across)
        place_in_stretch = ranks - self._first_rank[stretch]

        def columns_in(tile: Grid, rows: Array, _: Array, place_in_stretch: Array) -> Array:
            surveyed = np.flatnonzero(self._area.surveyed_land(tile))
            first_of_row = np.searchsorted(surveyed, (rows - tile.top) * tile.shape[1])
            return np.asarray(surveyed[first_of_row + place_in_stretch] % tile.shape[1] + tile.left)

        columns = look_up(columns_in, self._tiles, rows, tile_column * self._tile_width, place_in_stretch)
        return np.asarray(rows * self._area.grid.shape[1] + columns)

    def holds(self, cells: Array) -> Array:
        """Tell which of some cells are surveyed land.

        Parameters
        ----------
        cells : ndarray of int
            Each as row * columns + column.

        Returns
        -------
        ndarray of bool
            A flag for each.
        """

        def is_surveyed(tile: Grid, rows: Array, columns: Array) -> Array:
            return np.asarray(self._area.surveyed_land(tile)[rows - tile.top, columns - tile.left])

        rows, columns = np.divmod(cells, self._area.grid.shape[1])
        return look_up(is_surveyed, self._tiles, rows, columns).astype(bool)
