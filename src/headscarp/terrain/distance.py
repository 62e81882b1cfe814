"""The exact distance from each cell's centre to the nearest point, line or polygon, wherever that lies."""

import numpy as np
import shapely

from headscarp.core.arrays import Array, kernel, step
from headscarp.core.grid import Grid
from headscarp.core.shapes import LINE, POINT, Spans, edges_of, parts_of, segments_of

_SMALLEST_BLOCK = 16


class Distance:
    """Distances to some geometries, in the CRS of a grid. They are zero inside polygons.

    >>> from affine import Affine
    >>> grid = Grid("EPSG:32633", Affine(10, 0, 0, 0, -10, 10), (1, 3))
    >>> Distance([shapely.LineString([(-20, 0), (-20, 50)])], grid).on(grid).tolist()
    [[25.0, 35.0, 45.0]]
    """

    def __init__(self, geometries: Array, grid: Grid) -> None:
        points = shapely.get_coordinates(parts_of(geometries, POINT)[0])
        ends = np.vstack([np.tile(points, 2), segments_of(parts_of(geometries, LINE)[0])[0], edges_of(geometries)[0]])
        if not len(ends):
            raise ValueError("There is no geometry to measure a distance to.")
        along = ends[:, 2:] - ends[:, :2]
        squared = (along**2).sum(axis=1)
        self._segments = np.column_stack([ends[:, :2], along, 1 / np.where(squared > 0, squared, np.inf)])
        self._inside = Spans.of(geometries, grid)

    def on(self, tile: Grid) -> Array:
        """Distances for the grid or any tile of it."""
        out = np.empty(tile.shape, np.float32)
        levels = int(np.log2(max(tile.shape))) + 3
        pending = np.empty((4 * levels, 6), np.int64)
        _fill(self._segments, *tile.axes(), pending, np.empty((levels, len(self._segments)), np.uint32), out)
        if self._inside.row.size:
            out[self._inside.covers(tile)] = 0
        return out


@step
def _away(segments: Array, index: int, x: float, y: float) -> tuple[float, float]:
    """The vector from a segment's nearest point to (x, y)."""
    dx, dy, along_x, along_y = x - segments[index, 0], y - segments[index, 1], segments[index, 2], segments[index, 3]
    share = min(max((dx * along_x + dy * along_y) * segments[index, 4], 0.0), 1.0)
    return dx - share * along_x, dy - share * along_y


@step
def _squared(segments: Array, index: int, x: float, y: float) -> float:
    dx, dy = _away(segments, index, x, y)
    return dx * dx + dy * dy


@step
def _prune(segments: Array, candidates: Array, xs: Array, ys: Array, kept: Array) -> int:
    """Keep the segments that may be nearest somewhere in a block, and return how many.

    Distance to a segment is convex, so it never falls below its tangent plane at the block's centre. If that plane
    lies above the distance to the centre's nearest segment at all four corners, it does so all over the block.
    """
    x, y, half_x, half_y = (xs[0] + xs[-1]) / 2, (ys[0] + ys[-1]) / 2, (xs[-1] - xs[0]) / 2, (ys[-1] - ys[0]) / 2
    nearest, least = candidates[0], np.inf
    for position in range(candidates.size):
        squared = _squared(segments, candidates[position], x, y)
        if squared < least:
            nearest, least = candidates[position], squared
    first, second = (
        np.sqrt(_squared(segments, nearest, xs[0], ys[0])),
        np.sqrt(_squared(segments, nearest, xs[-1], ys[-1])),
    )
    third, fourth = (
        np.sqrt(_squared(segments, nearest, xs[0], ys[-1])),
        np.sqrt(_squared(segments, nearest, xs[-1], ys[0])),
    )
    count = 0
    for position in range(candidates.size):
        index = candidates[position]
        dx, dy = _away(segments, index, x, y)
        squared, falling, rising = dx * dx + dy * dy, dx * half_x + dy * half_y, dx * half_x - dy * half_y
        length = np.sqrt(squared) * (1 + 1e-9)  # both sides are multiplied by this; ties are kept
        kept[count] = index
        count += (
            (squared - falling <= first * length)
            | (squared + falling <= second * length)
            | (squared - rising <= third * length)
            | (squared + rising <= fourth * length)
            | (index == nearest)
        )
    return count


@step
def _measure(segments: Array, candidates: Array, xs: Array, ys: Array, least: Array, out: Array) -> None:
    """Try every candidate on a small block. `least` has its cells' x, y and smallest square, in one long row each."""
    cells = xs.size * ys.size
    for row in range(ys.size):
        for column in range(xs.size):
            cell = row * xs.size + column
            least[0, cell], least[1, cell], least[2, cell] = xs[column], ys[row], np.inf
    for position in range(candidates.size):
        index = candidates[position]
        for cell in range(cells):
            least[2, cell] = min(least[2, cell], _squared(segments, index, least[0, cell], least[1, cell]))
    for cell in range(cells):
        least[2, cell] = np.sqrt(least[2, cell])
    for row in range(ys.size):
        for column in range(xs.size):
            out[row, column] = least[2, row * xs.size + column]


@step
def _set(pending: Array, place: int, block: tuple[int, int, int, int, int, int]) -> None:
    for field in range(6):
        pending[place, field] = block[field]


@kernel
def _fill(segments: Array, xs: Array, ys: Array, pending: Array, candidates: Array, out: Array) -> None:
    """Quarter the tile again and again. Each block prunes the segments that its parent kept."""
    least = np.empty((3, _SMALLEST_BLOCK**2))
    for index in range(len(segments)):
        candidates[0, index] = index
    _set(pending, 0, (0, ys.size, 0, xs.size, 0, len(segments)))
    waiting = 1
    while waiting:
        waiting -= 1
        top, bottom, left, right, level, count = pending[waiting]
        kept = candidates[level + 1]
        count = _prune(segments, candidates[level][:count], xs[left:right], ys[top:bottom], kept)
        if max(bottom - top, right - left) <= _SMALLEST_BLOCK:
            _measure(segments, kept[:count], xs[left:right], ys[top:bottom], least, out[top:bottom, left:right])
            continue
        row, column = (top + bottom) // 2, (left + right) // 2
        for upper, lower in ((top, row), (row, bottom)):
            for first, last in ((left, column), (column, right)):
                _set(pending, waiting, (upper, lower, first, last, level + 1, count))
                waiting += lower > upper and last > first
