"""Slope units: cut the ground into small half-basins once, then join those that face the same way."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from headscarp.arrays import Array
from headscarp.grid import Grid
from headscarp.tasks import run_tasks, stage
from headscarp.terrain.surface import derivatives
from headscarp.units.drainage import Drainage
from headscarp.units.half_basins import GAP, PLAIN, find_regions, half_basins
from headscarp.units.merging import Merger

PLAIN_DEG = 2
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


def delineate(
    dem: Array, grid: Grid, min_area_m2: float | None = None, variance: float = 0.1, drainage: Drainage | None = None
) -> SlopeUnits:
    """Units of at least `min_area_m2`. Larger ground stays in one piece if its aspect varies less than `variance`.

    Without an area, it is the largest at which units still face much the same way inside.
    """
    drainage = drainage or Drainage.of(dem, grid.cell_size)
    east, north, kind = _facing(dem, grid)
    min_area_m2 = min_area_m2 or _chosen_area(dem, grid, east, north, kind)
    least = max(min_area_m2 / grid.cell_area, 2)
    with stage("Cutting slope units"):
        regions, merger = _merger(drainage, east, north, kind, least, MAIN_STREAM * least)
        for size in least / np.array([16, 4, 2, 1]):
            merger.grow_to(size)
        merger.join_alike(variance)
        for size in least / np.array([4, 1]):
            merger.grow_to(size, across=True)
            merger.join_plains()
        sloping = merger.side != PLAIN
        labels = np.append((np.cumsum(sloping) * sloping)[merger.member], -1).astype(np.int32)[regions]
    return SlopeUnits(labels, min_area_m2, merger.variance)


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


def _facing(dem: Array, grid: Grid) -> tuple[Array, Array, Array]:
    """Unit aspect vectors times 127, and whether each cell is a PLAIN or a GAP. Bytes, since there are so many."""
    out = np.zeros((3, *dem.shape), np.int8)

    def fill(tile: Grid) -> None:
        window, heights = tile.padded(3), np.full(tile.padded(3).shape, np.nan, np.float32)
        heights[window.overlap(grid).slices_in(window)] = dem[window.overlap(grid).slices_in(grid)]
        rises = np.nan_to_num(derivatives(heights, grid.cell_size)[:2], copy=False)
        steepness = np.sqrt(rises[0] ** 2 + rises[1] ** 2)
        part, inner = out[:, *tile.slices_in(grid)], np.s_[2:-2, 2:-2]
        part[:2] = np.rint(rises[:, *inner] * (-127 / np.maximum(steepness[inner], 1e-12)))
        is_plain = ndimage.uniform_filter(steepness, 5)[inner] < np.tan(
            np.radians(PLAIN_DEG)
        )  # bridges the steps of whole metres
        part[2] = np.where(np.isnan(heights[3:-3, 3:-3]), GAP, PLAIN * is_plain)

    run_tasks(fill, grid.tiles((512, 512)), "Aspect")
    return out[0], out[1], out[2]


def _chosen_area(dem: Array, grid: Grid, east: Array, north: Array, kind: Array) -> float:
    """Tried on the four parts of the DEM that have the most slopes."""
    tiles = sorted(
        grid.tiles((_TRIAL_SIDE, _TRIAL_SIDE)), key=lambda tile: -np.count_nonzero(kind[tile.slices_in(grid)] == 0)
    )[:4]
    areas = max(_SMALLEST_M2, _FEWEST_CELLS * grid.cell_area) * 2 ** np.arange(
        0, np.log2(_LARGEST_M2 / _SMALLEST_M2), 0.5
    )

    def variances(tile: Grid) -> Array:
        part = tile.slices_in(grid)
        drainage, least = Drainage.of(dem[part], grid.cell_size), areas / grid.cell_area
        merger, found = _merger(drainage, east[part], north[part], kind[part], least[0], MAIN_STREAM * least[-1])[1], []
        for size in (least[0] / 16, least[0] / 4, *least):
            merger.grow_to(size)
            found.append(merger.variance)
        return np.array(found[2:])

    found = np.mean(
        [variances(tile) for tile in tiles if (kind[tile.slices_in(grid)] == 0).any()] or [areas * 0], axis=0
    )
    aim = max(_USUAL_VARIANCE, found[0] + 0.05)  # a noisy DEM starts out varied
    return float(f"{np.exp(np.interp(aim, found, np.log(areas))):.2g}")
