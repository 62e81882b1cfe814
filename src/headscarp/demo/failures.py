"""Where slopes fail, by the infinite-slope rule with a steady water table. No model has any part in this."""

from collections.abc import Sequence
from datetime import timedelta

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio.features
import shapely
from scipy import ndimage, special

from headscarp.core.arrays import Array
from headscarp.demo.landscape import noise
from headscarp.demo.watershed import Watershed
from headscarp.demo.weather import Storm

_HEALING_M = 4  # a year
_SOIL_KN_M3, _WATER_KN_M3 = 18.0, 9.81
_FRICTION_DEG = np.array([38, 34, 36, 33, 39])  # by rock
_ROOTS_KPA = np.array([0, 7.0, 4.0, 2.5, 2.0, 6.0])  # by land cover
_DRAINAGE_M2_DAY = np.array([0, 75.0, 48.0, 30.0])  # by soil
_WEAKENING, _RAVELLING = 0.2, 0.14  # the safety lost at a raw scar's edge; and the share of those edges in play
_SITES_PER_KM2 = 3  # that fail in a storm, where the whole ground is unstable


def make_landslides(rng: np.random.Generator, shed: Watershed, storms: Sequence[Storm]) -> gpd.GeoDataFrame:
    slope, cell_m = np.maximum(shed.slope, 0.02), shed.grid.cell_size[0]
    unmapped = np.exp(0.3 * noise(rng, slope.shape, 150 / cell_m))  # strength that no map shows
    cohesion = (
        (2 + _ROOTS_KPA[shed.cover] * (shed.vigour / 0.85) ** 2) * unmapped * (1 - 0.7 * _near(shed.roads, shed, 40))
    )
    friction = np.tan(np.radians(_FRICTION_DEG[shed.rock] - 6 * _near(shed.faults, shed, 250)))
    driving = _SOIL_KN_M3 * shed.soil_depth_m * np.sin(slope) * np.cos(slope)
    gripping = shed.soil_depth_m * np.cos(slope) ** 2 * friction
    feeding_m = np.minimum(ndimage.gaussian_filter(np.minimum(shed.land.drained_m2, 20_000), 0.7) / cell_m + 90, 150)
    wetting = feeding_m / (_DRAINAGE_M2_DAY[shed.soil] * np.sin(slope))
    rows, scars = [], np.empty((0, 2), int)  # each scar's site and year
    for storm in storms:
        sites = rng.choice(slope.size, int(_SITES_PER_KM2 * slope.size * shed.grid.cell_area / 1e6))
        raw = scars[(scars[:, 1] < storm.start.year) & (scars[:, 1] >= storm.start.year - 3), 0]
        edges = (raw + rng.integers(-2, 3, (raw.size, 2)) @ [slope.shape[1], 1]).clip(0, slope.size - 1)
        sites, weakened = np.concatenate([sites, edges]), np.repeat([0, _WEAKENING], [sites.size, edges.size])
        saturated = np.minimum(1, storm.totals_mm(shed).flat[sites] / 2500 * wetting.flat[sites])
        resisting = cohesion.flat[sites] + (_SOIL_KN_M3 - saturated * _WATER_KN_M3) * gripping.flat[sites]
        # Ground that stands today has outlasted dry weather, so it takes water to bring it down.
        failing = special.expit((1 + weakened - resisting / driving.flat[sites]) / 0.07) * saturated
        failing[weakened > 0] *= _RAVELLING
        day = (storm.start + timedelta(hours=storm.hours / 2)).date().isoformat()
        failed = sites[rng.random(sites.size) < failing]
        rows += [(day, _scar(rng, shed, site)) for site in failed]
        scars = np.vstack([scars, np.column_stack([failed, np.full(failed.size, storm.start.year)])])
    return gpd.GeoDataFrame(rows, columns=["date", "geometry"], crs=shed.grid.crs)


def make_outlines(landslides: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """All that is bare at each year's end. A scar heals inwards from its edge, and is gone after four years."""
    born, years = landslides["date"].str[:4].astype(int), []
    for year in range(born.min(), born.max() + 1):
        age = year - born[born.between(year - 4, year)]
        bare = shapely.buffer(landslides.geometry[age.index].to_numpy(), -_HEALING_M * age.to_numpy(), quad_segs=2)
        outlines = shapely.get_parts(shapely.disjoint_subset_union_all(bare[shapely.area(bare) > 200]))
        years.append(gpd.GeoDataFrame({"year": np.full(len(outlines), year)}, geometry=outlines, crs=landslides.crs))
    return pd.concat(years, ignore_index=True)


def _near(lines: Array, shed: Watershed, reach_m: float) -> Array:
    """1 on the lines, fading with distance."""
    if not len(lines):
        return np.zeros(shed.grid.shape)
    clear = rasterio.features.geometry_mask(lines, shed.grid.shape, shed.grid.transform)
    return np.asarray(np.exp(-ndimage.distance_transform_edt(clear) * shed.grid.cell_size[0] / reach_m))


def _scar(rng: np.random.Generator, shed: Watershed, site: int) -> shapely.Polygon:
    """A ragged teardrop that starts at the site and narrows downhill."""
    length, turn = min(rng.lognormal(np.log(80), 0.5), 300), np.linspace(0, 2 * np.pi, 14, endpoint=False)
    outline = (0.2 + 0.5 * np.cos(turn) + 0.24j * np.sin(turn) * (1 - 0.4 * np.cos(turn))) * rng.uniform(0.9, 1.1, 14)
    x, y = shed.grid.centres(*np.divmod(site, shed.grid.shape[1]))
    points = complex(x, y) + length * outline * np.exp(1j * shed.downhill.flat[site])
    return shapely.Polygon(np.column_stack([points.real, points.imag]).round(1))
