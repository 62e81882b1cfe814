"""The exact distance from each cell's centre to the nearest point, line or polygon, wherever that lies."""

import numpy as np
import shapely

from headscarp.core.arrays import Array, kernel, step
from headscarp.core.grid import Grid
from headscarp.core.shapes import LINE, POINT, Spans, edges_of, parts_of, segments_of

_SMALLEST_BLOCK = 16  # cells along a block that is measured rather than quartered


class Distance:
    """The Euclidean distance from each cell's centre to the nearest of some features, such as roads, faults or streams.

    It is measured to the geometries themselves, not to a raster of them, and those outside the grid count too.

    Parameters
    ----------
    geometries : array of shapely.Geometry
        Points, lines or polygons, in the CRS of the grid. The distance is zero inside polygons.
    grid : Grid
        The cells to measure from. It must not be rotated.

    Raises
    ------
    ValueError
        If there is no geometry.

    Examples
    --------
    Three cells of 10 m, with a fault 20 m west of the grid:

    >>> import shapely
    >>> from affine import Affine
    >>> from headscarp.core.grid import Grid
    >>> from headscarp.terrain import Distance
    >>> grid = Grid("EPSG:32633", Affine(10, 0, 0, 0, -10, 10), shape=(1, 3))
    >>> fault = shapely.LineString([(-20, 0), (-20, 50)])
    >>> Distance([fault], grid).on(grid).tolist()
    [[25.0, 35.0, 45.0]]
    """

    def __init__(self, geometries: Array, grid: Grid) -> None:
        points = shapely.get_coordinates(parts_of(geometries, POINT)[0])
        line_segments, _ = segments_of(parts_of(geometries, LINE)[0])
        polygon_edges, _ = edges_of(geometries)
        ends = np.vstack([np.tile(points, 2), line_segments, polygon_edges])  # a point is a segment of no length
        if not len(ends):
            raise ValueError("There is no geometry to measure a distance to.")
        along = ends[:, 2:] - ends[:, :2]
        squared_length = (along**2).sum(axis=1)
        per_squared_length = 1 / np.where(squared_length > 0, squared_length, np.inf)
        # Five columns: the start's x and y, the x and y from there to the end, and 1 / length^2 (0 for a point).
        self._segments = np.column_stack([ends[:, :2], along, per_squared_length])
        self._inside = Spans.of(geometries, grid)

    def on(self, tile: Grid) -> Array:
        """Measure the distances.

        Parameters
        ----------
        tile : Grid
            The grid, or any tile of it.

        Returns
        -------
        array of float32
            Shaped like the tile, in the units of the CRS.
        """
        out = np.empty(tile.shape, np.float32)
        levels = int(np.log2(max(tile.shape))) + 3
        pending = np.empty((4 * levels, 6), np.int64)
        candidates = np.empty((levels, len(self._segments)), np.uint32)
        _fill(self._segments, *tile.axes(), pending, candidates, out)
        if self._inside.row.size:
            out[self._inside.covers(tile)] = 0
        return out


@step
def _away(segments: Array, index: int, x: float, y: float) -> tuple[float, float]:
    """The vector from a segment's nearest point to (x, y)."""
    dx, dy = x - segments[index, 0], y - segments[index, 1]
    along_x, along_y = segments[index, 2], segments[index, 3]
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
    x, y = (xs[0] + xs[-1]) / 2, (ys[0] + ys[-1]) / 2
    half_x, half_y = (xs[-1] - xs[0]) / 2, (ys[-1] - ys[0]) / 2
    nearest, least = candidates[0], np.inf
    for position in range(candidates.size):
        squared = _squared(segments, candidates[position], x, y)
        if squared < least:
            nearest, least = candidates[position], squared
    # How far that segment is from each corner.
    top_left = np.sqrt(_squared(segments, nearest, xs[0], ys[0]))
    bottom_right = np.sqrt(_squared(segments, nearest, xs[-1], ys[-1]))
    bottom_left = np.sqrt(_squared(segments, nearest, xs[0], ys[-1]))
    top_right = np.sqrt(_squared(segments, nearest, xs[-1], ys[0]))
    count = 0
    for position in range(candidates.size):
        index = candidates[position]
        dx, dy = _away(segments, index, x, y)
        squared = dx * dx + dy * dy
        falling = dx * half_x + dy * half_y  # the tangent plane's change from the centre to the bottom right
        rising = dx * half_x - dy * half_y  # and to the top right
        length = np.sqrt(squared) * (1 + 1e-9)  # both sides are multiplied by this; ties are kept
        kept[count] = index
        count += (
            (squared - falling <= top_left * length)
            | (squared + falling <= bottom_right * length)
            | (squared - rising <= bottom_left * length)
            | (squared + rising <= top_right * length)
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
def _put_block(pending: Array, place: int, block: tuple[int, int, int, int, int, int]) -> None:
    for field in range(6):
        pending[place, field] = block[field]


@kernel
def _fill(segments: Array, xs: Array, ys: Array, pending: Array, candidates: Array, out: Array) -> None:
    """Quarter the tile again and again. Each block prunes the segments that its parent kept.

    `pending` is a stack of blocks: top, bottom, left, right, level, and the number of candidates. `candidates` has a
    row of segment numbers for each level.
    """
    least = np.empty((3, _SMALLEST_BLOCK**2))
    for index in range(len(segments)):
        candidates[0, index] = index
    _put_block(pending, 0, (0, ys.size, 0, xs.size, 0, len(segments)))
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
                _put_block(pending, waiting, (upper, lower, first, last, level + 1, count))
                waiting += lower > upper and last > first  # an empty quarter is overwritten
