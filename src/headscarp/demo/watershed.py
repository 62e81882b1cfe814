"""The watershed's rock, soil, vegetation, faults, rivers and roads."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from contourpy import contour_generator
from scipy import ndimage

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.demo.landscape import Landscape, carve, noise

ROCKS = ("Sandstone", "Shale", "Slate", "Mudstone", "Quartzite")
FOREST, BAMBOO, GRASS, ORCHARD, VILLAGE = 1, 2, 3, 4, 5  # land cover codes
_LEAF_COVER = np.array([0, 0.88, 0.8, 0.68, 0.62, 0.25])  # by land cover
_HARDNESS = np.array([1.1, 0.9, 1.0, 0.8, 1.2])  # by rock
_RIVER_AREA_M2 = 500_000  # the flow accumulation at which a river starts
_SHORTEST_ROAD_M = 4000


@dataclass(frozen=True)
class Watershed:
    """The synthetic watershed's maps. Each raster has the shape of `grid`.

    Attributes
    ----------
    grid : Grid
        In metres.
    land : Landscape
        Its terrain and drainage.
    slope_rad : ndarray
        Slope, in radians.
    downhill_rad : ndarray
        The direction of steepest descent, in radians anticlockwise from east.
    rock : ndarray of int
        Positions in `ROCKS`.
    soil : ndarray of int
        1 for sand, 2 for loam and 3 for clay.
    soil_depth_m : ndarray
        In metres.
    cover : ndarray of int
        Land cover codes, from `FOREST` to `VILLAGE`.
    leaf_cover : ndarray
        The share of each cell under leaves.
    faults, rivers, roads : ndarray of shapely.LineString
        In the grid's coordinates.
    """

    grid: Grid
    land: Landscape
    slope_rad: Array
    downhill_rad: Array
    rock: Array
    soil: Array
    soil_depth_m: Array
    cover: Array
    leaf_cover: Array
    faults: Array
    rivers: Array
    roads: Array


def make_watershed(rng: np.random.Generator, shape: tuple[int, int], cell_m: float) -> Watershed:
    """Make a mountain watershed and its maps.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all randomness.
    shape : (int, int)
        Its rows and columns.
    cell_m : float
        The side of a cell, in metres.

    Returns
    -------
    Watershed
    """
    grid = Grid("EPSG:32651", Affine(cell_m, 0, 320_000, 0, -cell_m, 2_740_000), shape)

    def field(width_m: float) -> Array:
        return noise(rng, shape, width_m / cell_m)

    # Wavy beds of rock, 1,700 m wide, run from south-west to north-east.
    x, y = grid.axes()
    across_strike_m = (x - x[0]) * 0.8 + (y[0] - y[:, None]) * 0.6
    bed = (across_strike_m + 450 * field(4000) + 40 * field(500)) / 1700
    rock = np.floor(bed).astype(int) % len(ROCKS)
    hardness = ndimage.gaussian_filter(_HARDNESS[rock], 4) * np.exp(0.24 * field(2000))

    land = carve(rng, hardness, cell_m)
    southward, eastward = np.gradient(land.height_m, cell_m)
    slope_rad = np.arctan(np.hypot(eastward, southward))
    downhill_rad = np.arctan2(southward, -eastward)

    # People settle where it is low and gentle, and grass takes the heights.
    relative_height = (land.height_m - land.height_m.min()) / np.ptp(land.height_m)
    habitability = 0.3 * field(700) - 2.6 * relative_height - 2.2 * ndimage.gaussian_filter(slope_rad, 3)
    is_bamboo = field(1200) > 0.9
    is_grass = relative_height + 0.1 * field(900) > 0.8
    cover = np.where(is_bamboo, BAMBOO, np.where(is_grass, GRASS, FOREST))
    cover[habitability > np.quantile(habitability, 0.86)] = ORCHARD
    cover[habitability > np.quantile(habitability, 0.985)] = VILLAGE

    # Soft rock weathers to clay. Soil is thin on steep slopes, and gathers in hollows.
    clayiness = field(1800) + 2.5 * (1 - _HARDNESS[rock])
    soil = np.digitize(clayiness, [-0.6, 0.7]) + 1
    hollowness = np.log(land.flow_accumulation_m2 / 2000).clip(max=3)
    soil_depth_m = np.clip(1.9 - 0.6 * slope_rad + 0.12 * hollowness + 0.25 * field(600), 0.3, 4)
    leaf_cover = np.clip(_LEAF_COVER[cover] + 0.05 * field(400) + 0.02 * field(60), 0.05, 1)
    return Watershed(
        grid,
        land,
        slope_rad,
        downhill_rad,
        rock,
        soil,
        soil_depth_m,
        cover,
        leaf_cover,
        faults=_faults(rng, grid),
        rivers=_rivers(land, grid),
        roads=_roads(land, grid),
    )


def _faults(rng: np.random.Generator, grid: Grid) -> Array:
    """Wavy lines that run on past the edges, as real ones do."""
    west, south, east, north = grid.bounds
    along = np.linspace(-0.1, 1.1, 80)
    lines = []
    for offset in np.linspace(-0.3, 0.35, 3):
        across = offset + 0.15 + along * rng.uniform(0.5, 0.9) + 0.015 * noise(rng, (80,), 15)
        lines.append(shapely.linestrings(west + across * (east - west), south + along * (north - south)))
    return np.array(lines)


def _rivers(land: Landscape, grid: Grid) -> Array:
    """Join each river cell to its receiver, and merge those steps into reaches."""

    def centres(cells: Array) -> Array:
        rows, columns = np.divmod(cells, grid.shape[1])
        return np.column_stack(grid.centres(rows, columns))

    cells = np.flatnonzero(land.flow_accumulation_m2 > _RIVER_AREA_M2)
    steps = shapely.linestrings(np.stack([centres(cells), centres(land.receiver[cells])], axis=1))
    reaches = shapely.line_merge(shapely.multilinestrings(steps))
    return np.asarray(shapely.simplify(shapely.get_parts(reaches), grid.cell_size[0] / 2))


def _roads(land: Landscape, grid: Grid) -> Array:
    """Mountain roads keep to a contour."""
    contours = contour_generator(*grid.axes(), ndimage.gaussian_filter(land.height_m, 3))
    levels_m = np.quantile(land.height_m, [0.08, 0.4])
    lines = [shapely.linestrings(line) for level_m in levels_m for line in contours.lines(level_m)]
    roads = [line for line in lines if line.length > _SHORTEST_ROAD_M]
    return np.asarray(shapely.simplify(roads, grid.cell_size[0] / 4))
