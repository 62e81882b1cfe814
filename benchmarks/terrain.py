"""Terrain factors and distances beside gdaldem, SciPy and the edt package."""

import subprocess
from functools import partial

import geopandas as gpd
import numpy as np
import rasterio.features
import shapely
from scipy import ndimage

from benchmarks.areas import synthetic
from benchmarks.stages import Stage, needs, print_stages
from benchmarks.timing import THREADS

SCALES_M = (15, 45, 135, 405)


def terrain_stack(area, workspace, local, scales_m):
    from headscarp.core.notes import Notes
    from headscarp.pipeline.factors.spec import FactorInputs
    from headscarp.pipeline.factors.stack import FactorStack
    from headscarp.pipeline.factors.terrain import LocalTerrainSpec, MultiscaleTerrainSpec

    specs = LocalTerrainSpec(local), MultiscaleTerrainSpec(scales_m)
    return FactorStack.joined(spec.build(FactorInputs(area, workspace, Notes())) for spec in specs)


def terrain(site, folder, local, scales_m):
    """From the file to every cell's factors in tiles on disk."""
    with site.workspace(folder) as workspace:
        area = site.area(workspace.folder)
        workspace.compute("Factors", area.grid, terrain_stack(area, workspace, local, scales_m).read)


def slope_and_aspect(site, folder):
    return partial(terrain, site, folder, ("slope", "aspect"), ())


@needs("gdaldem")
def gdaldem(site, folder):
    """Both at once, on a core each."""

    def both():
        jobs = [
            subprocess.Popen(["gdaldem", job, "-q", site.dem, folder / f"{job}.tif"]) for job in ("slope", "aspect")
        ]
        assert [job.wait() for job in jobs] == [0, 0]

    return both


def scales(site, folder):
    """The peer keeps nothing either."""

    def measure():
        with site.workspace(folder) as workspace:
            site.by_tiles(terrain_stack(site.area(workspace.folder), workspace, (), SCALES_M).read)

    return measure


def scipy_scales(site, _):
    """Six of the seven measures, with the four Gaussian filters that they need at the least."""

    def measures():
        z, size = site.heights(), site.grid.cell_size[0]
        z -= z.mean()
        slope = np.arctan(np.hypot(*np.gradient(z, size)))
        for sigma_m in SCALES_M:
            smooth = partial(ndimage.gaussian_filter, sigma=sigma_m / size, truncate=3)
            mean = smooth(z)
            q, p = np.gradient(mean, size)
            (yy, xy), xx, steep = np.gradient(q, size), np.gradient(p, size, axis=1), p * p + q * q + 1e-12
            yield z - mean, np.arctan(np.sqrt(steep))
            yield (p * p * xx + 2 * p * q * xy + q * q * yy) / steep, (q * q * xx - 2 * p * q * xy + p * p * yy) / steep
            yield np.sqrt(abs(smooth(z * z) - mean**2)), np.sqrt(abs(smooth(slope**2) - smooth(slope) ** 2))

    return lambda: sum(1 for _ in measures())


def rivers(site):
    """The synthetic watershed's, repeated across the site."""
    lines = gpd.read_file(synthetic("paper").with_name("rivers.gpkg")).geometry
    (west, south, east, north), (left, bottom, right, top) = site.grid.bounds, lines.total_bounds
    steps = np.mgrid[west - left : east - left : right - left, south - bottom : north - bottom : top - bottom]
    lines = np.concatenate([lines.translate(x, y).to_numpy() for x, y in steps.reshape(2, -1).T])
    away = shapely.distance(lines, shapely.box(west, south, east, north))
    return lines[away == away.min()]


def distance(site, _):
    from headscarp.terrain import Distance

    lines = rivers(site)
    return lambda: site.by_tiles(Distance(lines, site.grid).on)


def away_from(site, transform):
    lines = rivers(site)
    return lambda: transform(rasterio.features.geometry_mask(lines, site.grid.shape, site.grid.transform))


def scipy_distance(site, _):
    return away_from(site, ndimage.distance_transform_edt)


@needs("edt")
def edt_distance(site, _):
    import edt

    return away_from(site, partial(edt.edt, parallel=THREADS))


def main(sizes):
    stages = [
        Stage("slope and aspect", slope_and_aspect, {"gdaldem": gdaldem}),
        Stage("terrain at four scales", scales, {"SciPy": scipy_scales}),
        Stage("distance to rivers", distance, {"SciPy": scipy_distance, "edt": edt_distance}),
    ]
    print_stages(stages, sizes)
