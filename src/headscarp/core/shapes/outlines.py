"""From cells to the polygons round them."""

import numpy as np
import shapely

from headscarp.core.arrays import Array, kernel
from headscarp.core.grid import Grid
from headscarp.core.shapes.patches import patches_of
from headscarp.core.shapes.spans import count_up


def outlines_of(labels: Array, grid: Grid, nothing: int = 0) -> tuple[Array, Array]:
    """Polygonise a raster of labels: a valid polygon for each connected patch of one label.

    Parameters
    ----------
    labels : array of int
        Rows x columns. Cells join across edges, not corners.
    grid : Grid
        The grid of `labels`.
    nothing : int
        The label that gets no polygon.

    Returns
    -------
    polygons : array of shapely.Polygon
        In the CRS of the grid.
    labels : array of int32
        The label of each polygon.

    Examples
    --------
    >>> from affine import Affine
    >>> polygons, labels = outlines_of(np.array([[7, 7, 0, 2]]), Grid(None, Affine.scale(10, -10), (1, 4)))
    >>> shapely.area(polygons).tolist(), labels.tolist()
    ([200.0, 100.0], [7, 2])
    """
    padded = np.pad(labels.astype(np.int32, copy=False), 1, constant_values=nothing)
    width = padded.shape[1]
    patches = patches_of(padded, padded, nothing)[0].ravel()
    borders = int(np.count_nonzero(padded[1:] != padded[:-1]))  # between rows; they bound the number of corners
    corners, starts = _trace(patches, width, borders)

    # Shapely wants the rings of each polygon together.
    ring_patch = patches[corners[starts[:-1]]]
    order = np.argsort(ring_patch, kind="stable")
    ring_sizes = np.diff(starts)[order]
    positions, _ = count_up(starts[order], ring_sizes)
    rows, columns = np.divmod(corners[positions], width)
    points = np.column_stack(grid.anchor @ (columns + (grid.left - 1), rows + (grid.top - 1)))

    shells = np.flatnonzero(np.diff(ring_patch[order], prepend=-1))  # a patch's first ring is the outer one
    ring_offsets = np.append(0, np.cumsum(ring_sizes))
    polygon_offsets = np.append(shells, order.size)
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, (ring_offsets, polygon_offsets))
    first_cells = corners[starts[order[shells]]]
    return polygons, padded.ravel()[first_cells]


@kernel
def _trace(patches: Array, width: int, borders: int) -> tuple[Array, Array]:
    """The corners of every ring, each named by the cell to its south-east, and where each ring starts among them.

    A ring starts on a cell's top edge and keeps its patch on the right. It turns left wherever it can, so where a
    patch meets itself at a corner, two rings touch and neither touches itself.
    """
    corners = np.empty(6 * borders, np.int64)
    starts = np.zeros(borders + 1, np.int64)
    passed = np.zeros(patches.size, np.bool_)  # whether a ring has run along the cell's top edge
    count = rings = 0
    # Headings 0 to 3 are east, south, west and north, so adding 1 turns right and adding 3 turns left.
    moves = (1, width, -1, -width)
    right_ahead = (0, -1, -1 - width, -width)  # from a corner to the cell ahead of it on the right
    for first in range(width, patches.size):
        own = patches[first]
        if own == patches[first - width] or own < 0 or passed[first]:
            continue
        corner = first
        heading = 0
        corners[count] = first
        count += 1
        while True:
            passed[corner] |= heading == 0
            corner += moves[heading]
            left, right = corner + right_ahead[(heading + 3) & 3], corner + right_ahead[heading]
            turn = 3 if patches[left] == own else patches[right] != own
            turned = (heading + turn) & 3
            corners[count] = corner
            count += turned != heading  # a corner on a straight line is overwritten
            heading = turned
            if corner == first and heading == 0:
                break
        rings += 1
        starts[rings] = count
    return corners[:count], starts[: rings + 1]
