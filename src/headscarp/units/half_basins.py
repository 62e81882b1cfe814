"""The ground on each side of each stream link, and the connected regions of it."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel, step
from headscarp.core.shapes.patches import patches_of
from headscarp.hydrology.drainage import OUTLET, Drainage, offsets_of

NO_SIDE, PLAIN, GAP = 0, -1, -2
CELLS, EAST, NORTH, FACING = range(4)  # a region's sums: cells, their unit aspect vectors, and cells with an aspect


def half_basins(drainage: Drainage, least_cells: float) -> Array:
    """A label for each side of each link between confluences of streams that drain at least so many cells.

    A stream goes on up its largest feeder to the divide, so its head has two sides too. Ground that leaves the DEM
    before it reaches a stream has NO_SIDE.
    """
    offsets = offsets_of(drainage.shape[1])
    return drainage.inner(
        _label(drainage.direction, drainage.order, drainage.flow_accumulation, drainage.main, offsets, least_cells)
    )


@step
def _is_confluence(cell: int, direction: Array, flow_accumulation: Array, offsets: Array, least: float) -> bool:
    feeders = 0
    for way in range(8):
        feeders += (direction[cell + offsets[way]] == (way + 4) & 7) & (flow_accumulation[cell + offsets[way]] >= least)
    return feeders > 1


@kernel
def _label(
    direction: Array, order: Array, flow_accumulation: Array, main: Array, offsets: Array, least: float
) -> Array:
    """While it works, a stream's own cells are marked by a negative label. They end up on its left side."""
    labels, links = np.zeros(direction.size, np.int32), 0
    for cell in order:
        way = direction[cell]
        below = cell + offsets[way & 7]
        if way == OUTLET or labels[below] >= 0:
            links += way == OUTLET and flow_accumulation[cell] >= least
            labels[cell] = (
                labels[below] if way < OUTLET else -2 * links if flow_accumulation[cell] >= least else NO_SIDE
            )
        elif flow_accumulation[cell] >= least and _is_confluence(below, direction, flow_accumulation, offsets, least):
            links += 1
            labels[cell] = -2 * links
        elif main[below] == (way + 4) & 7:
            labels[cell] = labels[below]
        else:
            down = direction[below] if direction[below] < OUTLET else main[below] + 4
            labels[cell] = -labels[below] + ((way + 4 - down) & 7 < (main[below] - down) & 7)
    for cell in range(labels.size):
        labels[cell] = abs(labels[cell])
    return labels


@dataclass(frozen=True)
class Regions:
    """Connected ground with one fine label and one `side` of a main stream. `edges` are rows of two regions that
    touch and the length of their border, in cells.
    """

    sums: Array
    side: Array
    edges: Array


def find_regions(fine: Array, side: Array, east: Array, north: Array) -> tuple[Array, Regions]:
    """Each cell's region (-1 in a GAP), and the regions. `east` and `north` are unit aspect vectors, times 127."""
    labels, count = patches_of(side, fine, GAP)
    sums, sides, pairs = _describe(labels, count, side, east, north)
    keys, lengths = np.unique(pairs, return_counts=True)
    return labels, Regions(sums, sides, np.column_stack([keys >> 32, keys & 0xFFFFFFFF, lengths]))


@kernel
def _describe(labels: Array, count: int, side: Array, east: Array, north: Array) -> tuple[Array, Array, Array]:
    sums, sides, pairs, found = np.zeros((count, 4)), np.zeros(count, np.int32), np.empty(2 * labels.size, np.int64), 0
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            own = np.int64(labels[row, column])
            if own < 0:
                continue
            sides[own] = side[row, column]
            sums[own, CELLS] += 1
            sums[own, EAST] += east[row, column] / 127
            sums[own, NORTH] += north[row, column] / 127
            sums[own, FACING] += (east[row, column] | north[row, column]) != 0
            for other in (labels[max(row - 1, 0), column], labels[row, max(column - 1, 0)]):
                pairs[found] = min(own, other) << 32 | max(own, other)
                found += (other != own) & (other >= 0)
    return sums, sides, pairs[:found]
