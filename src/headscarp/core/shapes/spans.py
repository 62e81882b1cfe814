"""From polygons to the cells that they cover."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.core.grid import Grid
from headscarp.core.shapes.parts import edges_of


def count_up(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Runs of consecutive whole numbers, end to end.

    Parameters
    ----------
    starts, lengths : array of int
        The first number and the length of each run.

    Returns
    -------
    numbers : array of int
        All the runs.
    run : array of int
        The run that each number belongs to.

    Examples
    --------
    >>> [part.tolist() for part in count_up(np.array([5, 20]), np.array([2, 3]))]
    [[5, 6, 20, 21, 22], [0, 0, 1, 1, 1]]
    """
    run = np.repeat(np.arange(len(starts)), lengths)
    shifts = starts - np.cumsum(lengths) + lengths  # from a position in the result to the number there
    return np.arange(run.size) + shifts[run], run


@dataclass(frozen=True)
class Spans:
    """The cells whose centres lie in polygons, as runs along rows, sorted by row and then by polygon.

    Unlike a burnt raster, this keeps every polygon where they overlap, and it grows only with their outlines.

    Attributes
    ----------
    owner : array of int
        The position of the geometry that each run belongs to.
    row : array of int
        Its row, counted from the grid's anchor.
    start, stop : array of int
        Its first column, and the column after its last.

    Examples
    --------
    >>> import shapely
    >>> from affine import Affine
    >>> grid = Grid(None, Affine(10, 0, 0, 0, -10, 10), (1, 4))
    >>> Spans.of([shapely.box(10, 0, 30, 10)], grid).covers(grid).tolist()
    [[False, True, True, False]]
    """

    owner: Array
    row: Array
    start: Array
    stop: Array

    @classmethod
    def of(cls, geometries: Array, grid: Grid) -> Spans:
        """Rasterise polygons by scan lines.

        Each edge crosses the centre lines of some rows. Sorted, the crossings pair up as ins and outs.

        Parameters
        ----------
        geometries : array of shapely.Geometry
            In the CRS of the grid. Points and lines cover no cells.
        grid : Grid
            Cells outside it are left out.

        Returns
        -------
        Spans
            The runs of all the polygons.
        """
        edges, owners = edges_of(geometries)
        rows, columns = grid.locate(edges[:, ::2], edges[:, 1::2])
        reached = np.ceil(rows - 0.5).clip(grid.top, grid.bottom).astype(np.int64)
        row, edge = count_up(reached.min(axis=1), np.abs(reached[:, 1] - reached[:, 0]))
        row_0, row_1 = rows[edge].T
        column_0, column_1 = columns[edge].T
        crossing = column_0 + (row + 0.5 - row_0) * (column_1 - column_0) / (row_1 - row_0)
        column = np.floor(crossing + 0.5).clip(grid.left, grid.right).astype(np.int64)

        # One key for row, polygon and column makes one sort enough.
        sizes = (grid.shape[0], max(len(geometries), 1), grid.shape[1] + 1)
        keys = np.sort(np.ravel_multi_index((row - grid.top, owners[edge], column - grid.left), sizes))
        ins, outs = keys[::2], keys[1::2]
        lengths = outs - ins
        has_cells = lengths > 0
        row, owner, start = np.unravel_index(ins[has_cells], sizes)
        start = start + grid.left
        return cls(owner, row + grid.top, start, start + lengths[has_cells])

    def paint(self, tile: Grid, values: Array | None = None) -> Array:
        """Burn the polygons into a raster, later ones on top.

        Parameters
        ----------
        tile : Grid
            The grid of the spans, or any tile of it.
        values : array, optional
            One for each geometry. By default all are 1.

        Returns
        -------
        array of float32
            Each polygon's value on its cells, and NaN elsewhere.
        """
        part = slice(*np.searchsorted(self.row, [tile.top, tile.bottom]))
        colours = np.ones(part.stop - part.start) if values is None else values[self.owner[part]]
        image = np.full(tile.shape, np.nan, np.float32)
        starts, stops = (np.clip(end[part] - tile.left, 0, tile.shape[1]) for end in (self.start, self.stop))
        _paint(image, self.row[part] - tile.top, starts, stops, colours.astype(np.float32))
        return image

    def covers(self, tile: Grid) -> Array:
        """Which cells lie in any polygon.

        Parameters
        ----------
        tile : Grid
            The grid of the spans, or any tile of it.

        Returns
        -------
        array of bool
            Shaped like the tile.
        """
        return np.asarray(self.paint(tile) == 1)


@kernel
def _paint(image: Array, rows: Array, starts: Array, stops: Array, colours: Array) -> None:
    for span in range(rows.size):
        image[rows[span], starts[span] : stops[span]] = colours[span]
