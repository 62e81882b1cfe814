"""Slope units: cut the terrain into small half-basins once, then join those that face the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from headscarp.core.arrays import Array, kernel, unmasked
from headscarp.core.grid import Grid
from headscarp.core.tasks import run_tasks
from headscarp.hydrology.drainage import Drainage
from headscarp.terrain.surface import derivatives
from headscarp.units.half_basins import ASPECT_SCALE, GAP, PLAIN, find_regions, half_basins
from headscarp.units.merging import Merger

Heights = Callable[[Grid], Array]  # for any window, with NaN outside the DEM

_PLAIN_GRADIENT = np.tan(np.radians(2))
MAIN_STREAM = 10  # times the smallest unit's area; no unit reaches across a stream that drains this much
_FINE_STREAM = 0.4  # times the same
_USUAL_VARIANCE = 0.15  # of aspect inside units, at the size that is chosen automatically
_SMALLEST_M2, _LARGEST_M2, _FEWEST_CELLS = 10_000, 640_000, 16
_TRIAL_SIDE = 700  # cells along the parts of the DEM that sizes are tried on


@dataclass(frozen=True)
class SlopeUnits:
    """The slope units of a DEM, as `delineate` gives them.

    Attributes
    ----------
    labels : array of int32
        Each cell's unit, from 1, with 0 on plains and -1 where the DEM has no data.
    min_area_m2 : float
        The smallest area that was asked for or chosen, in square metres.
    variance : float
        The circular variance of aspect inside the units, weighted by area: 0 if each faces one way, and at most 1.
    """

    labels: Array
    min_area_m2: float
    variance: float

    @property
    def count(self) -> int:
        """The number of units, without the plains."""
        return max(int(self.labels.max()), 0)


def delineate(dem: Array, grid: Grid, min_area_m2: float | None = None, variance: float = 0.1) -> SlopeUnits:
    """Divide a DEM into slope units: the sides of valleys, each between a divide and a drainage line.

    Small half-basins are joined, cheapest first, by the uniformity of aspect that each join loses. Streams that drain
    ten times the smallest unit, and their divides, stay on boundaries unless a unit would be too small. Plains, which
    slope less than 2 degrees, belong to no unit.

    Parameters
    ----------
    dem : array
        Heights in metres, rows x columns, north up. Gaps are NaN or masked.
    grid : Grid
        The DEM's grid, in a CRS of metres.
    min_area_m2 : float, optional
        The smallest unit's area, in square metres. By default, the largest at which units still face much the same
        way inside.
    variance : float
        A larger hillside stays in one piece if the circular variance of its aspect, from 0 to 1, is below this.

    Returns
    -------
    SlopeUnits
        The labels, shaped like `dem`, and the smallest area that was used.

    Examples
    --------
    A straight valley has two sides. The cells of the stream go with its left bank.

    >>> import numpy as np
    >>> from affine import Affine
    >>> from headscarp.core.grid import Grid
    >>> from headscarp.units import delineate
    >>> rows, columns = np.indices((20, 11))
    >>> dem = 100 + 10.0 * np.abs(columns - 5) - rows
    >>> grid = Grid("EPSG:32633", Affine(20, 0, 500_000, 0, -20, 4_000_000), dem.shape)
    >>> units = delineate(dem, grid, min_area_m2=10_000)
    >>> units.count
    2
    >>> print(units.labels[10])
    [1 1 1 1 1 2 2 2 2 2 2]
    """
    dem = unmasked(dem)
    min_area_m2 = min_area_m2 or chosen_area(partial(_part_of, dem, grid), grid)
    regions, merger = cut(dem, grid, min_area_m2, variance)
    sloping = merger.side != PLAIN
    labels = merger.labels(regions, sloping, gap=-1)
    return SlopeUnits(labels, min_area_m2, merger.variance)


def cut(
    dem: Array, grid: Grid, min_area_m2: float, variance: float, taken: Array | None = None
) -> tuple[Array, Merger]:
    """Cut a DEM into small half-basins, and join them into units.

    Parameters
    ----------
    dem : array
        Heights in metres, rows x columns, north up. Gaps are NaN or masked.
    grid : Grid
        The DEM's grid, in a CRS of metres.
    min_area_m2 : float
        The smallest unit's area, in square metres.
    variance : float
        A larger hillside stays in one piece if the circular variance of its aspect, from 0 to 1, is below this.
    taken : array of bool, optional
        Cells that are in other units already. They only carry water.

    Returns
    -------
    regions : array of int32
        Each cell's first region, with -1 in gaps and taken cells.
    merger : Merger
        The units and plains that those regions are joined into.
    """
    facing = np.empty((3, *dem.shape), np.int8)

    def fill(tile: Grid) -> None:
        facing[:, *tile.slices_in(grid)] = _facing(partial(_part_of, dem, grid), tile)

    run_tasks(fill, grid.tiles((512, 512)), "Aspect")
    east, north, kind = facing
    if taken is not None:
        kind[taken] = GAP
    least = max(min_area_m2 / grid.cell_area, 2)
    regions, merger = _merger(Drainage.of(dem, grid.cell_size), east, north, kind, least, MAIN_STREAM * least)
    # Growing by stages lets the smallest regions find their match first.
    for size in least / np.array([16, 4, 2, 1]):
        merger.grow_to(size)
    merger.join_alike(variance)
    # Only what is still too small may cross a main stream or its divide.
    for size in least / np.array([4, 1]):
        merger.grow_to(size, across=True)
        merger.join_plains()
    return regions, merger


def _merger(
    drainage: Drainage, east: Array, north: Array, kind: Array, least: float, main_cells: float
) -> tuple[Array, Merger]:
    """Each cell's first region, and a merger that starts from them. `least` is the smallest unit's size in cells."""
    fine_cells = max(_FINE_STREAM * least, 4)
    fine, side = run_tasks(partial(half_basins, drainage), [fine_cells, main_cells], "Half-basins")
    for labels in (fine, side):
        np.copyto(labels, kind, where=kind < 0)  # PLAIN and GAP
    cells, regions = find_regions(fine, side, east, north)
    return cells, Merger(regions)


def _part_of(dem: Array, grid: Grid, window: Grid) -> Array:
    """The heights in any window, with NaN outside the DEM."""
    heights = np.full(window.shape, np.nan, np.float32)
    shared = window.overlap(grid)
    heights[shared.slices_in(window)] = dem[shared.slices_in(grid)]
    return heights


def _facing(read: Heights, tile: Grid) -> Array:
    """Three bands: the unit aspect vector's east and north times ASPECT_SCALE, and PLAIN, GAP or 0 for a slope.

    They are bytes, since there are so many.
    """
    heights = read(tile.padded(3))  # one cell for the gradient, and two for its mean
    out = np.empty((3, *tile.shape), np.int8)
    _face(heights, derivatives(heights, tile.cell_size), out)
    return out


@kernel
def _face(heights: Array, rises: Array, out: Array) -> None:
    """A plain is judged by its mean gradient over five by five cells, which bridges the steps of whole metres."""
    steepness = np.empty(rises.shape[1:], np.float32)
    sums = np.empty(rises.shape[2], np.float32)  # down five rows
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
            steep = steepness[row + 2, column + 2]
            height = heights[row + 3, column + 3]
            for axis in range(2):
                rise = rises[axis, row + 2, column + 2]
                out[axis, row, column] = np.rint(rise * (-ASPECT_SCALE / steep)) if steep else 0
            around = sums[column] + sums[column + 1] + sums[column + 2] + sums[column + 3] + sums[column + 4]
            kind = PLAIN if around < 25 * _PLAIN_GRADIENT else 0
            out[2, row, column] = kind if height == height else GAP  # NaN alone differs from itself


def chosen_area(read: Heights, grid: Grid) -> float:
    """Choose the smallest unit's area: the largest at which units still face much the same way inside.

    Areas are tried on the four parts of the DEM that have the most slopes. The one chosen is where the circular
    variance of aspect reaches 0.15, or more on a noisy DEM.

    Parameters
    ----------
    read : callable
        Gives the heights in metres for any window of the grid, with NaN outside the DEM.
    grid : Grid
        The DEM's grid, in a CRS of metres.

    Returns
    -------
    float
        In square metres, to two significant digits.
    """
    doublings = np.arange(0, np.log2(_LARGEST_M2 / _SMALLEST_M2), 0.5)
    areas_m2 = max(_SMALLEST_M2, _FEWEST_CELLS * grid.cell_area) * 2**doublings

    def count_sloping(tile: Grid) -> int:
        _, _, kind = _facing(read, tile)
        return int(np.count_nonzero(kind == 0))

    def variances_in(tile: Grid) -> Array:
        """The variance of aspect inside the units at each of the areas."""
        sizes = areas_m2 / grid.cell_area
        drainage = Drainage.of(read(tile), grid.cell_size)
        east, north, kind = _facing(read, tile)
        merger = _merger(drainage, east, north, kind, sizes[0], MAIN_STREAM * sizes[-1])[1]
        merger.grow_to(sizes[0] / 16)
        merger.grow_to(sizes[0] / 4)
        found = []
        for size in sizes:
            merger.grow_to(size)
            found.append(merger.variance)
        return np.array(found)

    tiles = grid.tiles((_TRIAL_SIDE, _TRIAL_SIDE))
    sloping_cells = np.array(run_tasks(count_sloping, tiles, "Aspect"))
    most_sloping = np.argsort(-sloping_cells, kind="stable")[:4]
    tried = [tiles[index] for index in most_sloping if sloping_cells[index]]
    by_tile = run_tasks(variances_in, tried, "Choosing the units' size")
    variances = np.mean(by_tile, axis=0) if by_tile else np.zeros(areas_m2.size)
    aim = max(_USUAL_VARIANCE, variances[0] + 0.05)  # a noisy DEM starts out varied
    area_m2 = np.exp(np.interp(aim, variances, np.log(areas_m2)))
    return float(f"{area_m2:.2g}")
