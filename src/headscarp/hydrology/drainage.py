"""Where each cell drains.

Cells are visited from the edges inwards, always the lowest one next (Ehlschlaeger's least-cost search). Nothing is
filled: the search spills into a pit over its lowest sill and follows its floor, so water leaves the way it came.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from headscarp.core.arrays import Array, kernel, step, unmasked

# A flow direction below 8 points to the cell's receiver, clockwise from north. So odd ones are diagonal, and the
# opposite of `way` is `(way + 4) & 7`. QUEUED and UNSEEN occur only during the search.
OUTLET, QUEUED, UNSEEN, OUTSIDE = 8, 9, 10, 11
MOVES = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])  # in rows and columns
_LEVELS = 1 << 16  # the search sorts heights into this many steps between the lowest and the highest


@dataclass(frozen=True)
class Drainage:
    """D8 flow direction and flow accumulation, by a least-cost search that needs no filling of pits.

    Make one with `Drainage.of`. Its arrays are flat, over the DEM with a ring of cells round it; `inner` turns one
    into a map.

    Attributes
    ----------
    shape : tuple of int
        The rows and columns of the DEM with its ring.
    direction : array of uint8
        The way to each cell's receiver, from 0 (north) clockwise to 7 (north-west). It is `OUTLET` (8) where water
        leaves the DEM, and `OUTSIDE` (11) in the ring and the sea.
    order : array of int32
        The positions of the cells that drain. Every cell comes after the one that it drains to.
    flow_accumulation : array of int32
        The number of cells upstream, itself included. Times a cell's area, this is the contributing area.
    main : array of uint8
        The direction of the neighbour that brings the most water, or `OUTLET` if none brings any.

    References
    ----------
    Ehlschlaeger, C. (1989). Using the A^T search algorithm to develop hydrologic models from digital elevation data.
    Proceedings of the International Geographic Information Systems (IGIS) Symposium '89, 275-281.

    Examples
    --------
    A valley that falls to the south:

    >>> import numpy as np
    >>> from headscarp.units import Drainage
    >>> dem = np.array([[22.0, 12, 22], [21, 11, 21], [20, 10, 20]])
    >>> drainage = Drainage.of(dem, cell_size_m=(10, 10))
    >>> print(drainage.inner(drainage.direction))
    [[2 4 6]
     [2 4 6]
     [2 8 6]]
    >>> print(drainage.inner(drainage.flow_accumulation))
    [[1 3 1]
     [1 6 1]
     [1 9 1]]
    """

    shape: tuple[int, int]
    direction: Array
    order: Array
    flow_accumulation: Array
    main: Array

    @classmethod
    def of(cls, dem: Array, cell_size_m: tuple[float, float]) -> Drainage:
        """Route water over a DEM.

        Parameters
        ----------
        dem : array
            Heights in metres, rows x columns, north up. Gaps are NaN or masked. Those that reach the edge are
            the sea. Water crosses any other gap as it would a lake.
        cell_size_m : tuple of float
            A cell's width and height, in metres.

        Returns
        -------
        Drainage
            In which every cell of land drains to the edge or the sea.
        """
        dem = unmasked(dem)
        heights = np.pad(dem.astype(np.float32, copy=False), 1, constant_values=np.nan)
        gaps = ndimage.label(np.isnan(heights))[0] if np.isnan(dem).any() else np.isnan(heights)
        sea = gaps[0, 0]  # the gap that the ring is part of
        direction = np.where(gaps == sea, np.uint8(OUTSIDE), np.uint8(UNSEEN)).ravel()
        del gaps

        rows, columns = heights.shape
        offsets = offsets_of(columns)
        width, height = cell_size_m
        diagonal = np.hypot(width, height)
        nearness = 1 / np.array([height, diagonal, width, diagonal] * 2, np.float32)
        low, high = float(np.nanmin(dem)), float(np.nanmax(dem))
        levels_per_metre = (_LEVELS - 1) / max(high - low, 1e-6)

        order = _search(heights.ravel(), direction, offsets, nearness, low, levels_per_metre)
        flow_accumulation, main = _accumulate(direction, order, offsets)
        return cls((rows, columns), direction, order, flow_accumulation, main)

    def inner(self, flat: Array) -> Array:
        """A flat array as a map of the DEM.

        Parameters
        ----------
        flat : array
            A value for each cell of the DEM and its ring, such as `direction` or `flow_accumulation`.

        Returns
        -------
        array
            A view, shaped like the DEM.
        """
        return flat.reshape(self.shape)[1:-1, 1:-1]


def offsets_of(columns: int) -> Array:
    """How far away each neighbour is in a flattened raster.

    Parameters
    ----------
    columns : int
        The raster's width, in cells.

    Returns
    -------
    array of int
        What to add to a cell's position for each of the eight flow directions.
    """
    return np.asarray(MOVES @ (columns, 1))


@step
def _enqueue(cell: int, level: int, ends: Array, following: Array) -> None:
    """Each level of height has its own queue, first in first out, so that a flat drains by the shortest way.

    A queue is a linked list: `ends` has its first and last cell, and `following` each cell's successor, or -1.
    """
    following[cell] = -1
    if ends[level, 0] < 0:
        ends[level, 0] = cell
    else:
        following[ends[level, 1]] = cell
    ends[level, 1] = cell


@kernel
def _search(heights: Array, direction: Array, offsets: Array, nearness: Array, low: float, per_metre: float) -> Array:
    """Fill in `direction`, and return the cells in the order of their visits.

    A cell drains to the steepest way down among the neighbours that were visited before it, so no path is a loop.
    `nearness` is one over the distance in each direction, and `per_metre` the number of levels in a metre of height.
    """
    ends = np.full((_LEVELS + 1, 2), -1, np.int32)
    following = np.empty(heights.size, np.int32)
    order = np.empty(heights.size, np.int32)
    level = count = 0
    # Start from all land that touches the sea or the DEM's edge.
    for cell in range(heights.size):
        if direction[cell] == OUTSIDE:
            for near in offsets:
                shore = min(max(cell + near, 0), heights.size - 1)
                if direction[shore] == UNSEEN and heights[shore] == heights[shore]:
                    direction[shore] = QUEUED
                    _enqueue(shore, int((heights[shore] - low) * per_metre), ends, following)
    while level < _LEVELS:
        cell = ends[level, 0]
        if cell < 0:
            level += 1
            continue
        ends[level, 0] = following[cell]
        order[count] = cell
        count += 1
        own = heights[cell]
        steepest, towards = np.float32(-np.inf), OUTLET
        on_shore = False
        for way in range(8):
            near = np.uint64(cell + offsets[way])
            state = direction[near]
            on_shore |= state == OUTSIDE
            if state == UNSEEN:
                # A gap (NaN) takes the height of the cell that the search reaches it from.
                heights[near] = heights[near] if heights[near] == heights[near] else own
                rank = int((heights[near] - low) * per_metre)
                direction[near] = QUEUED
                level = min(level, rank)  # go down into a pit before going on
                _enqueue(cell + offsets[way], rank, ends, following)
            is_visited = state <= OUTLET
            handicap = np.float32(1e-9) * (way & 1)  # on a flat, a straight step beats a diagonal one
            fall = (own - heights[near]) * nearness[way] - handicap if is_visited else np.float32(-np.inf)
            towards = way if fall > steepest else towards
            steepest = max(steepest, np.float32(fall))
        direction[cell] = OUTLET if on_shore and steepest <= 0 else towards
    return order[:count]


@kernel
def _accumulate(direction: Array, order: Array, offsets: Array) -> tuple[Array, Array]:
    """Pass each cell's flow accumulation to its receiver, from the divides down, and note each cell's main feeder."""
    flow_accumulation = np.ones(direction.size, np.int32)
    main = np.full(direction.size, OUTLET, np.uint8)
    for place in range(order.size - 1, -1, -1):
        cell = order[place]
        way = direction[cell]
        if way < OUTLET:
            below = cell + offsets[way]
            flow_accumulation[below] += flow_accumulation[cell]
            if main[below] == OUTLET or flow_accumulation[cell] > flow_accumulation[below + offsets[main[below]]]:
                main[below] = (way + 4) & 7
    return flow_accumulation, main
