"""Slope units beside one pass of GRASS's r.watershed; their polygons; and means over them."""

import subprocess
from functools import partial

import numpy as np
import rasterio.features
import shapely
from scipy import ndimage

import headscarp
from benchmarks.stages import Stage, needs, print_stages
from benchmarks.timing import HEADSCARP

AREA_M2 = 50_000


def given_size(site, _):
    return partial(headscarp.slope_units, site.dem, min_area_m2=AREA_M2)


def automatic_size(site, _):
    return partial(headscarp.slope_units, site.dem)


def labels_command(site, folder):
    return *HEADSCARP, "units", site.dem, "--min-area", AREA_M2, "--out", folder / "units.tif"


def polygons_command(site, folder):
    return *HEADSCARP, "units", site.dem, "--out", folder / "units.gpkg"


@needs("grass")
def watershed_command(site, folder):
    """The pass alone, which gives only half-basins. Importing the DEM and exporting them are not counted."""
    grass = ("grass", folder / "grass/PERMANENT", "--exec")
    for words in (("grass", "-c", site.dem, "-e", folder / "grass"), (*grass, "r.in.gdal", site.dem, "output=dem")):
        subprocess.run(words, check=True, capture_output=True)
    threshold = f"threshold={round(AREA_M2 / site.grid.cell_area)}"
    return *grass, "r.watershed", "-s", "--overwrite", "elevation=dem", "half_basin=halves", threshold


@needs("pyflwdir")
def pyflwdir_routing(site, _):
    """Routing and upstream area alone."""
    import pyflwdir

    heights = site.heights()
    return lambda: pyflwdir.from_dem(heights, transform=site.grid.transform).upstream_area()


def outlines(site, _):
    from headscarp.core.shapes import outlines_of

    return partial(outlines_of, given_size(site, _)().labels(), site.grid)


def rasterio_outlines(site, _):
    labels = given_size(site, _)().labels()
    trace = partial(rasterio.features.shapes, labels, labels > 0, transform=site.grid.transform)
    return lambda: [shapely.geometry.shape(outline) for outline, _ in trace()]


def means(site, folder):
    from headscarp.units.zonal import Zones

    found = given_size(site, folder)()
    dem, labels = (
        found.units.dem,
        found.workspace.compute("", site.grid, lambda tile: found.units.labels(tile).astype("f4")),
    )
    return lambda: (found, Zones(labels, found.units.count + 1).means(dem.band))


def numpy_means(site, folder):
    labels, heights = given_size(site, folder)().labels().clip(0).ravel(), site.heights().ravel()
    return lambda: np.bincount(labels, heights) / np.bincount(labels).clip(1)


def scipy_means(site, folder):
    labels = given_size(site, folder)().labels()
    return partial(ndimage.mean, site.heights(), labels, np.arange(1, labels.max() + 1))


def main(sizes):
    stages = [
        Stage(
            "slope units of a given size; to a .tif",
            given_size,
            {"r.watershed": watershed_command, "pyflwdir": pyflwdir_routing},
            labels_command,
        ),
        Stage("slope units of automatic size; to a .gpkg", automatic_size, {}, polygons_command),
        Stage("polygons of units", outlines, {"rasterio": rasterio_outlines}),
        Stage("means over units", means, {"NumPy": numpy_means, "SciPy": scipy_means}),
    ]
    print_stages(stages, sizes)
