"""Carve ridges and valleys: rivers cut down by stream power, and hillsides stand as steep as their rock allows."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from headscarp.core.arrays import Array, kernel


@dataclass(frozen=True)
class Landscape:
    height_m: Array
    drained_m2: Array
    receiver: Array  # the flat index of the cell that each cell drains to


def noise(rng: np.random.Generator, shape: tuple[int, ...], width: float) -> Array:
    """A smooth random field with mean 0 and spread 1, whose features are about `width` cells wide."""
    step = max(1, int(width / 6))
    coarse = ndimage.gaussian_filter(rng.standard_normal([size // step + 2 for size in shape]), width / step / 3)
    field = _resized(coarse, shape)
    return np.asarray((field - field.mean()) / field.std())


def carve(rng: np.random.Generator, hardness: Array, cell_m: float) -> Landscape:
    """Settle the main valleys on a coarse grid, then let finer ones grow into their sides."""
    height = np.empty(0)
    for step, rounds in ((8, 30), (4, 12), (2, 8), (1, 4)):
        rock, size_m = hardness[::step, ::step], cell_m * step
        if not height.size:
            height = np.linspace(60, 0, len(rock))[:, None] + 15 * noise(rng, rock.shape, 1500 / size_m)
        height = _bent(rng, _resized(height, rock.shape)) + 0.12 * size_m * noise(rng, rock.shape, 5)
        rock = rock * np.exp(0.12 * noise(rng, rock.shape, 10))
        for _ in range(rounds):
            order, receiver, drained = _drain(height, rng.random(rock.shape))
            gradient = rock * 0.8 / (1 + drained.reshape(rock.shape) * size_m**2 / 20_000) ** 0.52
            steady = _climb(order, receiver, gradient.ravel() * size_m, rock.shape[1]).reshape(rock.shape)
            height = ndimage.gaussian_filter(0.7 * height + 0.3 * steady, 0.45, mode="nearest")
    height = (
        240
        + _bent(rng, ndimage.gaussian_filter(height, 0.6, mode="nearest"))
        + 0.04 * cell_m * noise(rng, height.shape, 4)
    )
    _, receiver, drained = _drain(height, np.full(height.shape, 0.5))
    return Landscape(height, drained.reshape(height.shape) * cell_m**2, receiver)


def _resized(field: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(ndimage.zoom(field, np.divide(shape, field.shape), order=1, mode="nearest"))


def _bent(rng: np.random.Generator, height: Array) -> Array:
    """Push the ground about a little, so that valleys wind."""
    places = [axis + 1.3 * noise(rng, height.shape, 22) for axis in np.indices(height.shape)]
    return np.asarray(ndimage.map_coordinates(height, places, order=1, mode="mirror"))


@kernel
def _drain(height: Array, chance: Array) -> tuple[Array, Array, Array]:
    """Flood inland from an outlet in the south. Returns the cells in that order, their receivers and cells drained.

    Diagonals get a random length, or every valley would run along the grid.
    """
    rows, columns = height.shape
    order, receiver = np.empty(height.size, np.int64), np.full(height.size, -1)
    steepest, front = np.full(height.size, -np.inf), [(height[-1, columns // 2], height.size - 1 - columns // 2)]
    receiver[front[0][1]] = front[0][1]
    for place in range(height.size):
        level, cell = heapq.heappop(front)
        order[place], steepest[cell] = cell, np.inf
        row, column = cell // columns, cell % columns
        for near_row in range(max(row - 1, 0), min(row + 2, rows)):
            for near_column in range(max(column - 1, 0), min(column + 2, columns)):
                near, own = near_row * columns + near_column, height[near_row, near_column]
                length = 1 if near_row == row or near_column == column else 2 - chance[near_row, near_column]
                if receiver[near] < 0:
                    heapq.heappush(front, (own, near))
                if (own - level) / length > steepest[near]:
                    steepest[near], receiver[near] = (own - level) / length, cell
    drained = np.ones(height.size)
    for place in range(height.size - 1, 0, -1):
        drained[receiver[order[place]]] += drained[order[place]]
    return order, receiver, drained


@kernel
def _climb(order: Array, receiver: Array, rise: Array, columns: int) -> Array:
    """Heights that give each cell its own rise over its receiver."""
    height = np.zeros(order.size)
    for place in range(1, order.size):
        cell = order[place]
        gap = abs(cell - receiver[cell])
        height[cell] = height[receiver[cell]] + rise[cell] * (1 if gap == 1 or gap == columns else 1.4142)
    return height
