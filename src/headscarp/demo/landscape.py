"""Carve ridges and valleys: rivers cut down by stream power, and hillsides stand as steep as their rock allows."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from headscarp.core.arrays import Array, kernel

_SCALES = ((8, 30), (4, 12), (2, 8), (1, 4))  # how many times coarser each grid is, and its rounds of erosion


@dataclass(frozen=True)
class Landscape:
    """Synthetic terrain, and how it drains.

    Attributes
    ----------
    height_m : ndarray of shape (rows, columns)
        Elevation, in metres.
    flow_accumulation_m2 : ndarray of shape (rows, columns)
        The area that drains through each cell, its own included, in square metres.
    receiver : ndarray of int, shape (rows * columns,)
        The flat index of the cell that each cell drains to.
    """

    height_m: Array
    flow_accumulation_m2: Array
    receiver: Array


def noise(rng: np.random.Generator, shape: tuple[int, ...], width: float) -> Array:
    """Make a smooth random field.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all randomness.
    shape : tuple of int
        The field's shape.
    width : float
        About how wide its features are, in cells.

    Returns
    -------
    ndarray
        With a mean of 0 and a standard deviation of 1.
    """
    step = max(1, int(width / 6))
    white = rng.standard_normal([size // step + 2 for size in shape])
    coarse = ndimage.gaussian_filter(white, width / step / 3)
    field = _resized(coarse, shape)
    return np.asarray((field - field.mean()) / field.std())


def carve(rng: np.random.Generator, hardness: Array, cell_m: float) -> Landscape:
    """Erode a landscape: settle the main valleys on a coarse grid, then let finer ones grow into their sides.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all randomness.
    hardness : ndarray of shape (rows, columns)
        The rock's hardness, near 1. Slopes stand steeper in proportion to it.
    cell_m : float
        The side of a cell, in metres.

    Returns
    -------
    Landscape
        With its outlet in the middle of the southern edge.
    """
    height = np.empty(0)
    for step, rounds in _SCALES:
        rock = hardness[::step, ::step]
        size_m = cell_m * step
        if not height.size:
            southward_tilt = np.linspace(60, 0, len(rock))[:, None]
            height = southward_tilt + 15 * noise(rng, rock.shape, 1500 / size_m)
        height = _bent(rng, _resized(height, rock.shape))
        height = height + 0.12 * size_m * noise(rng, rock.shape, 5)
        rock = rock * np.exp(0.12 * noise(rng, rock.shape, 10))
        for _ in range(rounds):
            height = _eroded(rng, height, rock, size_m)

    height = 240 + _bent(rng, ndimage.gaussian_filter(height, 0.6, mode="nearest"))
    height = height + 0.04 * cell_m * noise(rng, height.shape, 4)
    _, receiver, upstream_cells = _route_flow(height, np.full(height.shape, 0.5))
    return Landscape(height, upstream_cells.reshape(height.shape) * cell_m**2, receiver)


def _eroded(rng: np.random.Generator, height: Array, hardness: Array, cell_m: float) -> Array:
    """Move part of the way to the steady state of stream power, in which gradient falls as flow accumulation grows."""
    order, receiver, upstream_cells = _route_flow(height, rng.random(height.shape))
    flow_accumulation_m2 = upstream_cells.reshape(height.shape) * cell_m**2
    gradient = hardness * 0.8 / (1 + flow_accumulation_m2 / 20_000) ** 0.52
    steady = _climb(order, receiver, gradient.ravel() * cell_m, height.shape[1]).reshape(height.shape)
    return np.asarray(ndimage.gaussian_filter(0.7 * height + 0.3 * steady, 0.45, mode="nearest"))


def _resized(field: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(ndimage.zoom(field, np.divide(shape, field.shape), order=1, mode="nearest"))


def _bent(rng: np.random.Generator, height: Array) -> Array:
    """Push the terrain about a little, so that valleys wind."""
    places = [axis + 1.3 * noise(rng, height.shape, 22) for axis in np.indices(height.shape)]
    return np.asarray(ndimage.map_coordinates(height, places, order=1, mode="mirror"))


@kernel
def _route_flow(height: Array, chance: Array) -> tuple[Array, Array, Array]:
    """Flood inland from an outlet in the south (priority flood).

    Returns the cells in that order, their receivers, and their flow accumulation in cells. Diagonals get a random
    length, from `chance`, or every valley would run along the grid.
    """
    rows, columns = height.shape
    order = np.empty(height.size, np.int64)
    receiver = np.full(height.size, -1)
    steepest = np.full(height.size, -np.inf)
    outlet = height.size - 1 - columns // 2
    receiver[outlet] = outlet
    front = [(height[-1, columns // 2], outlet)]
    for place in range(height.size):
        level, cell = heapq.heappop(front)
        order[place] = cell
        steepest[cell] = np.inf  # its receiver is settled
        row, column = cell // columns, cell % columns
        for near_row in range(max(row - 1, 0), min(row + 2, rows)):
            for near_column in range(max(column - 1, 0), min(column + 2, columns)):
                near = near_row * columns + near_column
                near_level = height[near_row, near_column]
                length = 1 if near_row == row or near_column == column else 2 - chance[near_row, near_column]
                if receiver[near] < 0:
                    heapq.heappush(front, (near_level, near))
                gradient = (near_level - level) / length
                if gradient > steepest[near]:
                    steepest[near] = gradient
                    receiver[near] = cell
    upstream_cells = np.ones(height.size)
    for place in range(height.size - 1, 0, -1):
        upstream_cells[receiver[order[place]]] += upstream_cells[order[place]]
    return order, receiver, upstream_cells


@kernel
def _climb(order: Array, receiver: Array, rise: Array, columns: int) -> Array:
    """Heights that give each cell its own rise over its receiver."""
    height = np.zeros(order.size)
    for place in range(1, order.size):
        cell = order[place]
        gap = abs(cell - receiver[cell])
        length = 1 if gap == 1 or gap == columns else 1.4142
        height[cell] = height[receiver[cell]] + rise[cell] * length
    return height
