"""Vector shapes as arrays: their segments, and the cells that their polygons cover."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from headscarp.arrays import Array, kernel
from headscarp.grid import Grid

POINT, LINE, POLYGON = 0, 1, 2


def parts_of(geometries: Array, dimension: int) -> tuple[Array, Array]:
    """The single points, lines or polygons inside any geometries, and the position of the one each came from."""
    parts, owners = np.asarray(geometries), np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, inside = shapely.get_parts(parts, return_index=True)
        owners = owners[inside]
    wanted = shapely.get_dimensions(parts) == dimension
    return parts[wanted], owners[wanted]


def segments_of(lines: Array) -> tuple[Array, Array]:
    """Rows of x0, y0, x1, y1 for lines or rings, and the position of the line each came from."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    joined = np.flatnonzero(line[:-1] == line[1:])
    return np.hstack([points[joined], points[joined + 1]]), line[joined]


def edges_of(geometries: Array) -> tuple[Array, Array]:
    """The segments round all polygons and their holes, and the position of the geometry each came from."""
    polygons, owners = parts_of(geometries, POLYGON)
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    segments, ring = segments_of(rings)
    return segments, owners[polygon[ring]]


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
