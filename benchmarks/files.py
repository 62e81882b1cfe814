"""Reading and writing: warping, rasterising, gauge records and Cloud Optimized GeoTIFFs."""

import subprocess
from functools import partial

import numpy as np
import pandas as pd
import rasterio.features
import shapely

from benchmarks.areas import KEPT
from benchmarks.stages import Stage, needs, print_stages
from benchmarks.timing import HEADSCARP, THREADS

POLYGONS = {"small": 1000, "medium": 100_000, "large": 100_000}
GAUGE_YEARS = {"small": (10, 1), "medium": (73, 10), "large": (500, 10)}


def in_degrees(site):
    path = KEPT / f"{site.size}-degrees.tif"
    if not path.exists():
        words = "gdalwarp", "-q", "-t_srs", "EPSG:4326", "-r", "bilinear", "-dstnodata", "nan", "-co", "TILED=YES"
        subprocess.run([*words, site.dem, path], check=True)
    return path


def warp(site, folder):
    return partial(site.area, folder, in_degrees(site))


@needs("gdalwarp")
def gdalwarp_command(site, folder):
    """With the same grid, and the same tolerance: the default one leaves steps that show in curvature."""
    grid = site.area(folder, in_degrees(site)).grid
    place = "-t_srs", grid.crs, "-te", *grid.bounds, "-ts", *grid.shape[::-1]
    options = "-overwrite", "-r", "cubic", "-et", 0.005, "-multi", "-wo", f"NUM_THREADS={THREADS}"
    return "gdalwarp", *options, *place, in_degrees(site), folder / "out.tif"


def polygons(site):
    west, south, east, north = site.grid.bounds
    places = np.random.default_rng(0).uniform((west, south), (east, north), (POLYGONS[site.size], 2))
    return shapely.buffer(shapely.points(places), 0.4 * (east - west) / len(places) ** 0.5, quad_segs=4)


def rasterise(site, _):
    from headscarp.core.shapes import Spans

    shapes = polygons(site)
    return lambda: site.by_tiles(partial(Spans.of(shapes, site.grid).paint, values=np.arange(len(shapes))))


def rasterio_rasterise(site, _):
    shapes, place = polygons(site), {"out_shape": site.grid.shape, "transform": site.grid.transform, "dtype": "float32"}
    return lambda: rasterio.features.rasterize(zip(shapes, range(len(shapes)), strict=True), **place)


def records(site):
    """A column for each gauge. One hour in twelve is wet."""
    (gauges, years), path = GAUGE_YEARS[site.size], KEPT / f"{site.size}-gauges.csv"
    if not path.exists():
        rng, hours = np.random.default_rng(0), pd.date_range("2010-01-01 01:00", periods=8766 * years, freq="h")
        mm = rng.exponential(3, (len(hours), gauges)).round(1) * (rng.random((len(hours), gauges)) < 1 / 12)
        pd.DataFrame(mm, hours.rename("time"), [f"G{number}" for number in range(gauges)]).to_csv(path)
    return path


def read_gauges(site, _):
    from headscarp.rain import read_network

    return partial(read_network, [records(site)])


def gauges_command(site, _):
    return *HEADSCARP, "rain", "gauges", records(site)


def pandas_gauges(site, _):
    """It checks nothing: no code for a missing value, no gap and no repeated time."""
    return partial(pd.read_csv, records(site), index_col=0, parse_dates=True)


def write_cog(site, folder):
    from headscarp.io import geotiff

    return partial(geotiff.write_cog, folder / "out.tif", site.grid, site.area(folder).dem.band, "")


def rasterio_cog(site, folder):
    """With the same packing, from an array in memory."""
    heights = site.heights()
    packing = {"driver": "COG", "compress": "deflate", "level": 1, "resampling": "nearest", "num_threads": THREADS}

    def write():
        with rasterio.open(folder / "out.tif", "w", count=1, dtype="float32", **site.grid.profile, **packing) as cog:
            cog.write(heights, 1)

    return write


def main(sizes):
    stages = [
        Stage("warping", warp, {"gdalwarp": gdalwarp_command}),
        Stage(
            "rasterising",
            rasterise,
            {"rasterio": rasterio_rasterise},
            amount=lambda site: f"{POLYGONS[site.size]:,} polygons on {site.grid.size:,} cells",
        ),
        Stage(
            "reading gauges",
            read_gauges,
            {"pandas": pandas_gauges},
            gauges_command,
            lambda site: "{} gauges, {} years".format(*GAUGE_YEARS[site.size]),
        ),
        Stage("writing a COG", write_cog, {"rasterio": rasterio_cog}),
    ]
    print_stages(stages, sizes)
