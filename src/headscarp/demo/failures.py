"""Where slopes fail, by the infinite-slope rule with a steady water table. No model has any part in this."""

from collections.abc import Sequence
from dataclasses import dataclass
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

_HEALING_M_PER_YEAR = 4
_SMALLEST_VISIBLE_M2 = 200
_SOIL_KN_M3, _WATER_KN_M3 = 18.0, 9.81
_FRICTION_DEG = np.array([38, 34, 36, 33, 39])  # by rock
_ROOTS_KPA = np.array([0, 7.0, 4.0, 2.5, 2.0, 6.0])  # by land cover
_TRANSMISSIVITY_M2_DAY = np.array([0, 75.0, 48.0, 30.0])  # by soil
_WEAKENING = 0.2  # the factor of safety lost at a raw scar's edge
_RAVELLING = 0.14  # the share of those edges in play
_SITES_PER_KM2 = 3  # that fail in a storm, where every slope is unstable


@dataclass(frozen=True)
class _InfiniteSlope:
    """The terms of each cell's factor of safety that do not change from storm to storm."""

    cohesion_kpa: Array  # of soil and roots
    driving_kpa: Array  # the shear stress at the base of the soil
    friction_m: Array  # times the soil's effective unit weight, this is its frictional strength
    wetting: Array  # times the recharge in metres a day, this is the saturated share of the soil

    @classmethod
    def of(cls, rng: np.random.Generator, watershed: Watershed) -> "_InfiniteSlope":
        slope = np.maximum(watershed.slope_rad, 0.02)
        cell_m = watershed.grid.cell_size[0]

        roots_kpa = _ROOTS_KPA[watershed.cover] * (watershed.leaf_cover / 0.85) ** 2
        unmapped = np.exp(0.3 * noise(rng, slope.shape, 150 / cell_m))  # strength that no map shows
        left_by_road_cuts = 1 - 0.7 * _near(watershed.roads, watershed, 40)
        friction_deg = _FRICTION_DEG[watershed.rock] - 6 * _near(watershed.faults, watershed, 250)

        upslope_m2 = ndimage.gaussian_filter(np.minimum(watershed.land.flow_accumulation_m2, 20_000), 0.7)
        specific_catchment_m = np.minimum(upslope_m2 / cell_m + 90, 150)
        return cls(
            cohesion_kpa=(2 + roots_kpa) * unmapped * left_by_road_cuts,
            driving_kpa=_SOIL_KN_M3 * watershed.soil_depth_m * np.sin(slope) * np.cos(slope),
            friction_m=watershed.soil_depth_m * np.cos(slope) ** 2 * np.tan(np.radians(friction_deg)),
            wetting=specific_catchment_m / (_TRANSMISSIVITY_M2_DAY[watershed.soil] * np.sin(slope)),
        )

    def chance_of_failure(self, sites: Array, rain_mm: Array, weakening: Array) -> Array:
        """At some cells, given by flat index, under a storm's map of totals."""
        recharge_m_day = rain_mm.flat[sites] / 2500
        saturated = np.minimum(1, recharge_m_day * self.wetting.flat[sites])
        effective_kn_m3 = _SOIL_KN_M3 - saturated * _WATER_KN_M3
        resisting_kpa = self.cohesion_kpa.flat[sites] + effective_kn_m3 * self.friction_m.flat[sites]
        factor_of_safety = resisting_kpa / self.driving_kpa.flat[sites]
        # A slope that stands today has outlasted dry weather, so it takes water to bring it down.
        return np.asarray(special.expit((1 + weakening - factor_of_safety) / 0.07) * saturated)


def make_landslides(rng: np.random.Generator, watershed: Watershed, storms: Sequence[Storm]) -> gpd.GeoDataFrame:
    """Let each storm bring down slopes: at random sites, and at the edges of the last three years' scars.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all randomness.
    watershed : Watershed
        The slopes.
    storms : sequence of Storm
        In order of time.

    Returns
    -------
    geopandas.GeoDataFrame
        Each landslide's outline, and its "date" as YYYY-MM-DD.
    """
    grid = watershed.grid
    slopes = _InfiniteSlope.of(rng, watershed)
    sites_per_storm = int(_SITES_PER_KM2 * grid.size * grid.cell_area / 1e6)
    landslides = []
    scar_sites = np.empty(0, int)
    scar_years = np.empty(0, int)
    for storm in storms:
        year = storm.start.year
        random_sites = rng.choice(grid.size, sites_per_storm)
        raw_scars = scar_sites[(scar_years < year) & (scar_years >= year - 3)]
        rows_away, columns_away = rng.integers(-2, 3, (raw_scars.size, 2)).T
        edges = (raw_scars + rows_away * grid.shape[1] + columns_away).clip(0, grid.size - 1)

        sites = np.concatenate([random_sites, edges])
        weakening = np.repeat([0, _WEAKENING], [random_sites.size, edges.size])
        chance = slopes.chance_of_failure(sites, storm.totals_mm(watershed), weakening)
        chance[weakening > 0] *= _RAVELLING
        failed = sites[rng.random(sites.size) < chance]

        day = (storm.start + timedelta(hours=storm.hours / 2)).date().isoformat()
        landslides += [(day, _scar(rng, watershed, site)) for site in failed]
        scar_sites = np.append(scar_sites, failed)
        scar_years = np.append(scar_years, np.full(failed.size, year))
    return gpd.GeoDataFrame(landslides, columns=["date", "geometry"], crs=grid.crs)


def make_outlines(landslides: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Outline all that is bare at each year's end.

    A scar heals inwards from its edge, and is gone after four years.

    Parameters
    ----------
    landslides : geopandas.GeoDataFrame
        From `make_landslides`.

    Returns
    -------
    geopandas.GeoDataFrame
        Each separate bare area of each "year".
    """
    failure_year = landslides["date"].str[:4].astype(int)
    yearly = []
    for year in range(failure_year.min(), failure_year.max() + 1):
        age_years = year - failure_year[failure_year.between(year - 4, year)]
        scars = landslides.geometry[age_years.index].to_numpy()
        bare = shapely.buffer(scars, -_HEALING_M_PER_YEAR * age_years.to_numpy(), quad_segs=2)
        visible = bare[shapely.area(bare) > _SMALLEST_VISIBLE_M2]
        outlines = shapely.get_parts(shapely.disjoint_subset_union_all(visible))
        yearly.append(gpd.GeoDataFrame({"year": np.full(len(outlines), year)}, geometry=outlines, crs=landslides.crs))
    return pd.concat(yearly, ignore_index=True)


def _near(lines: Array, watershed: Watershed, reach_m: float) -> Array:
    """1 on the lines, fading with distance."""
    grid = watershed.grid
    if not len(lines):
        return np.zeros(grid.shape)
    off_lines = rasterio.features.geometry_mask(lines, grid.shape, grid.transform)
    distance_m = ndimage.distance_transform_edt(off_lines) * grid.cell_size[0]
    return np.asarray(np.exp(-distance_m / reach_m))


def _scar(rng: np.random.Generator, watershed: Watershed, site: int) -> shapely.Polygon:
    """A ragged teardrop that starts at the site and narrows downhill. Points are complex numbers, x + iy."""
    length_m = min(rng.lognormal(np.log(80), 0.5), 300)
    angle = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    along = 0.2 + 0.5 * np.cos(angle)
    across = 0.24 * np.sin(angle) * (1 - 0.4 * np.cos(angle))
    outline = (along + 1j * across) * rng.uniform(0.9, 1.1, angle.size)
    x, y = watershed.grid.centres(*np.divmod(site, watershed.grid.shape[1]))
    turn_downhill = np.exp(1j * watershed.downhill_rad.flat[site])
    points = complex(x, y) + length_m * outline * turn_downhill
    return shapely.Polygon(np.column_stack([points.real, points.imag]).round(1))
