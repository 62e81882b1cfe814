"""Where each cell drains.

Cells are visited from the edges inwards, always the lowest one next (Ehlschlaeger's least-cost search). Nothing is
filled: the search spills into a pit over its lowest sill and follows its floor, so water leaves the way it came.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from headscarp.core.arrays import Array, kernel, step

OUTLET, QUEUED, UNSEEN, OUTSIDE = 8, 9, 10, 11  # below 8, the direction of the receiver, clockwise from north
MOVES = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])  # in rows and columns
_LEVELS = 1 << 16


@dataclass(frozen=True)
class Drainage:
    """Arrays are flat, over the DEM with a ring of cells round it."""

    shape: tuple[int, int]
    direction: Array
    order: Array  # every cell comes after the one that it drains to
    flow_accumulation: Array  # cells upstream, itself included
    main: Array  # the direction of the neighbour that brings the most water, or OUTLET if none brings any

    @classmethod
    def of(cls, dem: Array, cell_size_m: tuple[float, float]) -> Drainage:
        """Gaps that reach the edge are the sea. Water crosses any other gap as it would a lake."""
        heights = np.pad(dem.astype(np.float32, copy=False), 1, constant_values=np.nan)
        gaps = ndimage.label(np.isnan(heights))[0] if np.isnan(dem).any() else np.isnan(heights)
        direction = np.where(gaps == gaps[0, 0], np.uint8(OUTSIDE), np.uint8(UNSEEN)).ravel()
        del gaps
        low, high = float(np.nanmin(dem)), float(np.nanmax(dem))
        offsets, (width, height) = offsets_of(heights.shape[1]), cell_size_m
        nearness = 1 / np.array([height, np.hypot(width, height), width, np.hypot(width, height)] * 2, np.float32)
        order = _search(heights.ravel(), direction, offsets, nearness, low, (_LEVELS - 1) / max(high - low, 1e-6))
        return cls((heights.shape[0], heights.shape[1]), direction, order, *_accumulate(direction, order, offsets))

    def inner(self, flat: Array) -> Array:
        """A flat array as a map of the DEM."""
        return flat.reshape(self.shape)[1:-1, 1:-1]


def offsets_of(columns: int) -> Array:
    return np.asarray(MOVES @ (columns, 1))


@step
def _enqueue(cell: int, level: int, ends: Array, following: Array) -> None:
    """Each level of height has its own queue, first in first out, so that a flat drains by the shortest way."""
    following[cell] = -1
    if ends[level, 0] < 0:
        ends[level, 0] = cell
    else:
        following[ends[level, 1]] = cell
    ends[level, 1] = cell


@kernel
def _search(heights: Array, direction: Array, offsets: Array, nearness: Array, low: float, per_metre: float) -> Array:
    ends, following = np.full((_LEVELS + 1, 2), -1, np.int32), np.empty(heights.size, np.int32)
    order, level, count = np.empty(heights.size, np.int32), 0, 0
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
        ends[level, 0], order[count] = following[cell], cell
        count += 1
        own, steepest, towards, on_shore = heights[cell], np.float32(-np.inf), OUTLET, False
        for way in range(8):
            near = np.uint64(cell + offsets[way])
            state = direction[near]
            on_shore |= state == OUTSIDE
            if state == UNSEEN:
                heights[near] = heights[near] if heights[near] == heights[near] else own
                rank = int((heights[near] - low) * per_metre)
                direction[near], level = QUEUED, min(level, rank)
                _enqueue(cell + offsets[way], rank, ends, following)
            fall = (
                (own - heights[near]) * nearness[way] - np.float32(1e-9) * (way & 1)
                if state <= OUTLET
                else np.float32(-np.inf)
            )
            towards, steepest = way if fall > steepest else towards, max(steepest, np.float32(fall))
        direction[cell] = OUTLET if on_shore and steepest <= 0 else towards
    return order[:count]


@kernel
def _accumulate(direction: Array, order: Array, offsets: Array) -> tuple[Array, Array]:
    flow_accumulation, main = np.ones(direction.size, np.int32), np.full(direction.size, OUTLET, np.uint8)
    for place in range(order.size - 1, -1, -1):
        cell = order[place]
        way = direction[cell]
        if way < OUTLET:
            below = cell + offsets[way]
            flow_accumulation[below] += flow_accumulation[cell]
            if main[below] == OUTLET or flow_accumulation[cell] > flow_accumulation[below + offsets[main[below]]]:
                main[below] = (way + 4) & 7
    return flow_accumulation, main
