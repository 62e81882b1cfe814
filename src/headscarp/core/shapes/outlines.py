"""From cells to the polygons round them."""

import numpy as np
import shapely

from headscarp.core.arrays import Array, kernel
from headscarp.core.grid import Grid
from headscarp.core.shapes.patches import patches_of
from headscarp.core.shapes.spans import count_up


def outlines_of(labels: Array, grid: Grid, nothing: int = 0) -> tuple[Array, Array]:
    """A valid polygon for each connected patch of one label other than `nothing`, and their labels.

    >>> from affine import Affine
    >>> polygons, labels = outlines_of(np.array([[7, 7, 0, 2]]), Grid(None, Affine.scale(10, -10), (1, 4)))
    >>> shapely.area(polygons).tolist(), labels.tolist()
    ([200.0, 100.0], [7, 2])
    """
    padded = np.pad(labels.astype(np.int32, copy=False), 1, constant_values=nothing)
    patches, width = patches_of(padded, padded, nothing)[0].ravel(), padded.shape[1]
    corners, starts = _trace(patches, width, int(np.count_nonzero(padded[1:] != padded[:-1])))
    patch = patches[corners[starts[:-1]]]
    order = np.argsort(patch, kind="stable")
    sizes = np.diff(starts)[order]
    rows, columns = np.divmod(corners[count_up(starts[order], sizes)[0]], width)
    points = np.column_stack(grid.anchor @ (columns + (grid.left - 1), rows + (grid.top - 1)))
    shells = np.flatnonzero(np.diff(patch[order], prepend=-1))  # a patch's first ring is the outer one
    offsets = np.append(0, np.cumsum(sizes)), np.append(shells, order.size)
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, offsets)
    return polygons, padded.ravel()[corners[starts[order[shells]]]]


@kernel
def _trace(patches: Array, width: int, borders: int) -> tuple[Array, Array]:
    """The corners of every ring, each named by the cell to its south-east, and where each ring starts among them.

    A ring starts on a cell's top edge and keeps its patch on the right. It turns left wherever it can, so where a
    patch meets itself at a corner, two rings touch and neither touches itself.
    """
    corners, starts = np.empty(6 * borders, np.int64), np.zeros(borders + 1, np.int64)
    passed, count, rings = np.zeros(patches.size, np.bool_), 0, 0
    moves, right_ahead = (1, width, -1, -width), (0, -1, -1 - width, -width)  # heading east, south, west and north
    for first in range(width, patches.size):
        own = patches[first]
        if own == patches[first - width] or own < 0 or passed[first]:
            continue
        corner, heading, corners[count] = first, 0, first
        count += 1
        while True:
            passed[corner] |= heading == 0
            corner += moves[heading]
            left, right = corner + right_ahead[(heading + 3) & 3], corner + right_ahead[heading]
            turned = (heading + (3 if patches[left] == own else patches[right] != own)) & 3
            corners[count] = corner
            count += turned != heading
            heading = turned
            if corner == first and heading == 0:
                break
        rings += 1
        starts[rings] = count
    return corners[:count], starts[: rings + 1]
