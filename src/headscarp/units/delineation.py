"""Slope units: cut the ground into small half-basins once, then join those that face the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.core.grid import Grid
from headscarp.core.tasks import run_tasks
from headscarp.hydrology.drainage import Drainage
from headscarp.terrain.surface import derivatives
from headscarp.units.half_basins import GAP, PLAIN, find_regions, half_basins
from headscarp.units.merging import Merger

Heights = Callable[[Grid], Array]  # for any window, with NaN outside the DEM

_PLAIN_GRADIENT = np.tan(np.radians(2))
MAIN_STREAM = 10  # times the smallest unit's area; no unit reaches across a stream that drains this much
_FINE_STREAM = 0.4  # times the same
_USUAL_VARIANCE = 0.15  # of aspect inside units, at the size that is chosen automatically
_SMALLEST_M2, _LARGEST_M2, _FEWEST_CELLS = 10_000, 640_000, 16
_TRIAL_SIDE = 700


@dataclass(frozen=True)
class SlopeUnits:
    """`labels` count from 1, with 0 on plains and -1 where the DEM has no data."""

    labels: Array
    min_area_m2: float
    variance: float  # circular, of aspect inside the units

    @property
    def count(self) -> int:
        return max(int(self.labels.max()), 0)


def delineate(dem: Array, grid: Grid, min_area_m2: float | None = None, variance: float = 0.1) -> SlopeUnits:
    """Units of at least `min_area_m2`. Larger ground stays in one piece if its aspect varies less than `variance`.

    Without an area, it is the largest at which units still face much the same way inside.
    """
    min_area_m2 = min_area_m2 or chosen_area(partial(_part_of, dem, grid), grid)
    regions, merger = cut(dem, grid, min_area_m2, variance)
    sloping = merger.side != PLAIN
    labels = np.append((np.cumsum(sloping) * sloping)[merger.member], -1).astype(np.int32)[regions]
    return SlopeUnits(labels, min_area_m2, merger.variance)


def cut(
    dem: Array, grid: Grid, min_area_m2: float, variance: float, taken: Array | None = None
) -> tuple[Array, Merger]:
    """Each cell's first region, and the units that those are joined into. `taken` cells only carry water."""
    east, north, kind = facing = np.empty((3, *dem.shape), np.int8)

    def fill(tile: Grid) -> None:
        facing[:, *tile.slices_in(grid)] = _facing(partial(_part_of, dem, grid), tile)

    run_tasks(fill, grid.tiles((512, 512)), "Aspect")
    if taken is not None:
        kind[taken] = GAP
    least = max(min_area_m2 / grid.cell_area, 2)
    regions, merger = _merger(Drainage.of(dem, grid.cell_size), east, north, kind, least, MAIN_STREAM * least)
    for size in least / np.array([16, 4, 2, 1]):
        merger.grow_to(size)
    merger.join_alike(variance)
    for size in least / np.array([4, 1]):
        merger.grow_to(size, across=True)
        merger.join_plains()
    return regions, merger


def _merger(
    drainage: Drainage, east: Array, north: Array, kind: Array, least: float, main_cells: float
) -> tuple[Array, Merger]:
    fine, side = run_tasks(
        lambda cells: half_basins(drainage, cells), [max(_FINE_STREAM * least, 4), main_cells], "Half-basins"
    )
    for labels in (fine, side):
        np.copyto(labels, kind, where=kind < 0)
    cells, regions = find_regions(fine, side, east, north)
    return cells, Merger(regions)


def _part_of(dem: Array, grid: Grid, window: Grid) -> Array:
    heights = np.full(window.shape, np.nan, np.float32)
    heights[window.overlap(grid).slices_in(window)] = dem[window.overlap(grid).slices_in(grid)]
    return heights


def _facing(read: Heights, tile: Grid) -> Array:
    """Unit aspect vectors times 127, and whether each cell is a PLAIN or a GAP. Bytes, since there are so many."""
    heights, out = read(tile.padded(3)), np.empty((3, *tile.shape), np.int8)
    _face(heights, derivatives(heights, tile.cell_size), out)
    return out


@kernel
def _face(heights: Array, rises: Array, out: Array) -> None:
    """A plain is judged by its mean gradient over five by five cells, which bridges the steps of whole metres."""
    steepness, sums = np.empty(rises.shape[1:], np.float32), np.empty(rises.shape[2], np.float32)
    for row in range(len(steepness)):
        for column in range(sums.size):
            steep = np.sqrt(rises[0, row, column] ** 2 + rises[1, row, column] ** 2)
            steepness[row, column] = steep if steep == steep else 0
    for row in range(out.shape[1]):
        for column in range(sums.size):
            sums[column] = (
                steepness[row, column]
                + steepness[row + 1, column]
                + steepness[row + 2, column]
                + steepness[row + 3, column]
                + steepness[row + 4, column]
            )
        for column in range(out.shape[2]):
            steep, height = steepness[row + 2, column + 2], heights[row + 3, column + 3]
            for axis in range(2):
                out[axis, row, column] = np.rint(rises[axis, row + 2, column + 2] * (-127 / steep)) if steep else 0
            around = sums[column] + sums[column + 1] + sums[column + 2] + sums[column + 3] + sums[column + 4]
            out[2, row, column] = PLAIN * (around < 25 * _PLAIN_GRADIENT) if height == height else GAP


def chosen_area(read: Heights, grid: Grid) -> float:
    """Tried on the four parts of the DEM that have the most slopes."""
    tiles = grid.tiles((_TRIAL_SIDE, _TRIAL_SIDE))
    slopes = np.array(run_tasks(lambda tile: np.count_nonzero(_facing(read, tile)[2] == 0), tiles, "Aspect"))
    steps = np.arange(0, np.log2(_LARGEST_M2 / _SMALLEST_M2), 0.5)
    areas = max(_SMALLEST_M2, _FEWEST_CELLS * grid.cell_area) * 2**steps

    def variances(tile: Grid) -> Array:
        drainage, least = Drainage.of(read(tile), grid.cell_size), areas / grid.cell_area
        east, north, kind = _facing(read, tile)
        merger, found = _merger(drainage, east, north, kind, least[0], MAIN_STREAM * least[-1])[1], []
        for size in (least[0] / 16, least[0] / 4, *least):
            merger.grow_to(size)
            found.append(merger.variance)
        return np.array(found[2:])

    tried = [tiles[index] for index in np.argsort(-slopes, kind="stable")[:4] if slopes[index]]
    found = np.mean(run_tasks(variances, tried, "Choosing the units' size") or [areas * 0], axis=0)
    aim = max(_USUAL_VARIANCE, found[0] + 0.05)  # a noisy DEM starts out varied
    return float(f"{np.exp(np.interp(aim, found, np.log(areas))):.2g}")
