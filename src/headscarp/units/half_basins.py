"""Half-basins: the land on each side of each stream link, and the connected regions of it."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel, step
from headscarp.core.shapes.patches import patches_of
from headscarp.hydrology.drainage import OUTLET, Drainage, offsets_of

NO_SIDE, PLAIN, GAP = 0, -1, -2  # labels for cells that drain to no stream, are nearly level, or have no height
CELLS, EAST, NORTH, FACING = range(4)  # a region's sums: cells, their unit aspect vectors, and cells with an aspect
ASPECT_SCALE = 127  # the length of a unit aspect vector that is stored in bytes


def half_basins(drainage: Drainage, least_cells: float) -> Array:
    """Label each side of each stream link, which runs from one confluence to the next.

    A stream goes on up its largest feeder to the divide, so its head has two sides too.

    Parameters
    ----------
    drainage : Drainage
        The DEM's flow directions and flow accumulation.
    least_cells : float
        The least flow accumulation of a stream, in cells.

    Returns
    -------
    array of int32
        Shaped like the DEM. Link n, from 1, has the labels 2n and 2n + 1. Cells that drain off the DEM before they
        reach a stream have `NO_SIDE`.
    """
    offsets = offsets_of(drainage.shape[1])
    labels = _label(drainage.direction, drainage.order, drainage.flow_accumulation, drainage.main, offsets, least_cells)
    return drainage.inner(labels)


@step
def _is_confluence(cell: int, direction: Array, flow_accumulation: Array, offsets: Array, least: float) -> bool:
    feeders = 0
    for way in range(8):
        near = cell + offsets[way]
        drains_here = direction[near] == (way + 4) & 7
        feeders += drains_here & (flow_accumulation[near] >= least)
    return feeders > 1


@kernel
def _label(
    direction: Array, order: Array, flow_accumulation: Array, main: Array, offsets: Array, least: float
) -> Array:
    """Work upstream, so that each cell takes its label from its receiver.

    While it works, a stream's own cells are marked by a negative label. They end up on its left side.
    """
    labels = np.zeros(direction.size, np.int32)
    links = 0
    for cell in order:
        way = direction[cell]
        below = cell + offsets[way & 7]
        if way == OUTLET or labels[below] >= 0:  # not draining into a stream; a large outlet starts one
            links += way == OUTLET and flow_accumulation[cell] >= least
            if way < OUTLET:
                labels[cell] = labels[below]
            else:
                labels[cell] = -2 * links if flow_accumulation[cell] >= least else NO_SIDE
        elif flow_accumulation[cell] >= least and _is_confluence(below, direction, flow_accumulation, offsets, least):
            links += 1
            labels[cell] = -2 * links
        elif main[below] == (way + 4) & 7:  # the stream goes on up its largest feeder
            labels[cell] = labels[below]
        else:
            # Turning clockwise from downstream, the right bank comes before the stream's own way up.
            down = direction[below] if direction[below] < OUTLET else main[below] + 4
            turn_to_cell = (way + 4 - down) & 7
            turn_to_upstream = (main[below] - down) & 7
            is_right_bank = turn_to_cell < turn_to_upstream
            labels[cell] = -labels[below] + is_right_bank
    for cell in range(labels.size):
        labels[cell] = abs(labels[cell])
    return labels


@dataclass(frozen=True)
class Regions:
    """Connected patches of cells, each in one fine half-basin and on one side of a main stream.

    Attributes
    ----------
    sums : array
        A row for each region. The columns are `CELLS`, its number of cells; `EAST` and `NORTH`, the sum of their unit
        aspect vectors; and `FACING`, the number that have an aspect.
    side : array of int
        Each region's half-basin of the main streams, or `NO_SIDE` or `PLAIN`.
    edges : array of int
        Rows of two regions that touch and the length of their border, in cells.
    """

    sums: Array
    side: Array
    edges: Array


def find_regions(fine: Array, side: Array, east: Array, north: Array) -> tuple[Array, Regions]:
    """Overlay two sets of half-basins, and describe the regions that result.

    Parameters
    ----------
    fine, side : array of int
        Each cell's half-basin of the fine streams and of the main streams, or `PLAIN` or `GAP`.
    east, north : array of int8
        Each cell's unit aspect vector, times `ASPECT_SCALE`.

    Returns
    -------
    labels : array of int32
        Each cell's region, from 0, with -1 in a `GAP`.
    regions : Regions
        Their sums, sides and borders.
    """
    labels, count = patches_of(side, fine, GAP)
    sums, sides, pairs = _describe(labels, count, side, east, north)
    keys, lengths = np.unique(pairs, return_counts=True)
    edges = np.column_stack([keys >> 32, keys & 0xFFFFFFFF, lengths])
    return labels, Regions(sums, sides, edges)


@kernel
def _describe(labels: Array, count: int, side: Array, east: Array, north: Array) -> tuple[Array, Array, Array]:
    """The regions' sums and sides, and for each cell edge between two regions, both their numbers packed in one."""
    sums = np.zeros((count, 4))
    sides = np.zeros(count, np.int32)
    pairs = np.empty(2 * labels.size, np.int64)
    found = 0
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            own = np.int64(labels[row, column])
            if own < 0:
                continue
            sides[own] = side[row, column]
            sums[own, CELLS] += 1
            sums[own, EAST] += east[row, column] / ASPECT_SCALE
            sums[own, NORTH] += north[row, column] / ASPECT_SCALE
            sums[own, FACING] += (east[row, column] | north[row, column]) != 0
            for other in (labels[max(row - 1, 0), column], labels[row, max(column - 1, 0)]):
                pairs[found] = min(own, other) << 32 | max(own, other)
                found += (other != own) & (other >= 0)  # any other pair is overwritten
    return sums, sides, pairs[:found]
