"""From polygons to the cells that they cover."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.core.grid import Grid
from headscarp.core.shapes.parts import edges_of


def count_up(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Runs of whole numbers end to end, and the run that each number belongs to.

    >>> [part.tolist() for part in count_up(np.array([5, 20]), np.array([2, 3]))]
    [[5, 6, 20, 21, 22], [0, 0, 1, 1, 1]]
    """
    run = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(run.size) + (starts - np.cumsum(lengths) + lengths)[run], run


@dataclass(frozen=True)
class Spans:
    """The cells whose centres lie in polygons, as runs along rows, sorted by row and then by polygon.

    Unlike a burnt raster, this keeps every polygon where they overlap, and it grows only with their outlines.
    """

    owner: Array
    row: Array
    start: Array
    stop: Array

    @classmethod
    def of(cls, geometries: Array, grid: Grid) -> Spans:
        """Find where each edge crosses the centre line of a row; sorted, the crossings pair up as ins and outs."""
        edges, owners = edges_of(geometries)
        rows, columns = grid.locate(edges[:, ::2], edges[:, 1::2])
        reached = np.ceil(rows - 0.5).clip(grid.top, grid.bottom).astype(np.int64)
        row, edge = count_up(reached.min(axis=1), np.abs(reached[:, 1] - reached[:, 0]))
        (row_0, row_1), (column_0, column_1) = rows[edge].T, columns[edge].T
        crossing = column_0 + (row + 0.5 - row_0) * (column_1 - column_0) / (row_1 - row_0)
        column = np.floor(crossing + 0.5).clip(grid.left, grid.right).astype(np.int64)
        sizes = (grid.shape[0], max(len(geometries), 1), grid.shape[1] + 1)
        keys = np.sort(np.ravel_multi_index((row - grid.top, owners[edge], column - grid.left), sizes))
        first, lengths = keys[::2], keys[1::2] - keys[::2]
        row, owner, start = np.unravel_index(first[lengths > 0], sizes)
        return cls(owner, row + grid.top, start + grid.left, start + grid.left + lengths[lengths > 0])

    def paint(self, tile: Grid, values: Array | None = None) -> Array:
        """Each polygon's value (or 1) on its cells, later ones on top, and NaN elsewhere."""
        part = slice(*np.searchsorted(self.row, [tile.top, tile.bottom]))
        colours = np.ones(part.stop - part.start) if values is None else values[self.owner[part]]
        image = np.full(tile.shape, np.nan, np.float32)
        starts, stops = (np.clip(end[part] - tile.left, 0, tile.shape[1]) for end in (self.start, self.stop))
        _paint(image, self.row[part] - tile.top, starts, stops, colours.astype(np.float32))
        return image

    def covers(self, tile: Grid) -> Array:
        return np.asarray(self.paint(tile) == 1)


@kernel
def _paint(image: Array, rows: Array, starts: Array, stops: Array, colours: Array) -> None:
    for span in range(rows.size):
        image[rows[span], starts[span] : stops[span]] = colours[span]
