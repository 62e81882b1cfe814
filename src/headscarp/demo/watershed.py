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
_LEAFINESS = np.array([0, 0.88, 0.8, 0.68, 0.62, 0.25])
_HARDNESS = np.array([1.1, 0.9, 1.0, 0.8, 1.2])


@dataclass(frozen=True)
class Watershed:
    grid: Grid
    land: Landscape
    slope: Array  # radians
    downhill: Array  # radians anticlockwise from east
    rock: Array
    soil: Array  # 1 sand, 2 loam, 3 clay
    soil_depth_m: Array
    cover: Array
    vigour: Array  # the share of the ground under leaves
    faults: Array
    rivers: Array
    roads: Array


def make_watershed(rng: np.random.Generator, shape: tuple[int, int], cell_m: float) -> Watershed:
    grid = Grid("EPSG:32651", Affine(cell_m, 0, 320_000, 0, -cell_m, 2_740_000), shape)

    def field(width_m: float) -> Array:
        return noise(rng, shape, width_m / cell_m)

    x, y = grid.axes()
    beds = ((x - x[0]) * 0.8 + (y[0] - y[:, None]) * 0.6 + 450 * field(4000) + 40 * field(500)) / 1700
    rock = np.floor(beds).astype(int) % len(ROCKS)
    land = carve(rng, ndimage.gaussian_filter(_HARDNESS[rock], 4) * np.exp(0.24 * field(2000)), cell_m)
    southward, eastward = np.gradient(land.height_m, cell_m)
    slope = np.arctan(np.hypot(eastward, southward))
    height = (land.height_m - land.height_m.min()) / np.ptp(land.height_m)
    tameness = 0.3 * field(700) - 2.6 * height - 2.2 * ndimage.gaussian_filter(slope, 3)
    cover = np.where(field(1200) > 0.9, BAMBOO, np.where(height + 0.1 * field(900) > 0.8, GRASS, FOREST))
    cover[tameness > np.quantile(tameness, 0.86)] = ORCHARD
    cover[tameness > np.quantile(tameness, 0.985)] = VILLAGE
    soil = np.digitize(field(1800) + 2.5 * (1 - _HARDNESS[rock]), [-0.6, 0.7]) + 1
    depth = np.clip(1.9 - 0.6 * slope + 0.12 * np.log(land.drained_m2 / 2000).clip(max=3) + 0.25 * field(600), 0.3, 4)
    vigour = np.clip(_LEAFINESS[cover] + 0.05 * field(400) + 0.02 * field(60), 0.05, 1)
    lines = _faults(rng, grid), _rivers(land, grid), _roads(land, grid)
    return Watershed(grid, land, slope, np.arctan2(southward, -eastward), rock, soil, depth, cover, vigour, *lines)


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
    cells = np.flatnonzero(land.drained_m2 > 500_000)
    ends = [np.column_stack(grid.centres(*np.divmod(end, grid.shape[1]))) for end in (cells, land.receiver[cells])]
    reaches = shapely.line_merge(shapely.multilinestrings(shapely.linestrings(np.stack(ends, axis=1))))
    return np.asarray(shapely.simplify(shapely.get_parts(reaches), grid.cell_size[0] / 2))


def _roads(land: Landscape, grid: Grid) -> Array:
    """Mountain roads keep to a contour."""
    contours = contour_generator(*grid.axes(), ndimage.gaussian_filter(land.height_m, 3))
    lines = [
        shapely.linestrings(line) for level in np.quantile(land.height_m, [0.08, 0.4]) for line in contours.lines(level)
    ]
    return np.asarray(shapely.simplify([line for line in lines if line.length > 4000], grid.cell_size[0] / 4))
