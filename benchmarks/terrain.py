"""Terrain factors and distances beside gdaldem and SciPy."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio.features
from scipy import ndimage

from benchmarks.areas import SHAPES, synthetic
from benchmarks.timing import command, header, row, seconds, versus
from headscarp.factors import Stack, load_area, terrain_layers
from headscarp.io.source import Source
from headscarp.notes import Notes
from headscarp.store import Workspace
from headscarp.study import Recipe
from headscarp.tasks import run_tasks
from headscarp.terrain import Distance


def our_terrain(dem, local, scales_m):
    """From the file to every cell's factors in tiles on disk."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch))
        area = load_area(Source(dem), workspace, Notes())
        workspace.compute("Factors", area.grid, Stack(terrain_layers(area.dem, workspace, local, scales_m)).read)


def gdaldem(dem):
    with tempfile.TemporaryDirectory() as scratch:
        return sum(command("gdaldem", job, dem, Path(scratch, "out.tif"))[0] for job in ("slope", "aspect"))


def scipy_scales(dem):
    """The same six measures, with the four Gaussian filters that they need at the least."""
    with rasterio.open(dem) as dataset:
        z, size = dataset.read(1), dataset.res[0]
    z -= z.mean()
    slope = np.arctan(np.hypot(*np.gradient(z, size)))
    for sigma_m in Recipe().scales_m:
        smooth = partial(ndimage.gaussian_filter, sigma=sigma_m / size, truncate=3)
        mean = smooth(z)
        q, p = np.gradient(mean, size)
        (yy, xy), xx, steep = np.gradient(q, size), np.gradient(p, size, axis=1), p * p + q * q + 1e-12
        yield z - mean, np.arctan(np.sqrt(steep))
        yield (p * p * xx + 2 * p * q * xy + q * q * yy) / steep, (q * q * xx - 2 * p * q * xy + p * p * yy) / steep
        yield np.sqrt(abs(smooth(z * z) - mean**2)), np.sqrt(abs(smooth(slope**2) - smooth(slope) ** 2))


def our_distance(lines, grid):
    return run_tasks(Distance(lines, grid).on, grid.tiles((512, 512)), "Distance")


def scipy_distance(lines, grid):
    return ndimage.distance_transform_edt(rasterio.features.geometry_mask(lines, grid.shape, grid.transform))


def compare(job, cells, ours, peer, peer_s):
    ours_s = seconds(ours)
    row(job, f"{cells:,}", f"{ours_s:.3g} s", peer, versus(peer_s, ours_s))


def main():
    header("job", "cells", "Headscarp", "peer", "its time")
    for size in SHAPES:
        folder = synthetic(size).parent
        dem = folder / "dem.tif"
        with tempfile.TemporaryDirectory() as scratch:
            grid = load_area(Source(dem), Workspace(Path(scratch)), Notes()).grid
        if shutil.which("gdaldem"):
            compare(
                "slope and aspect",
                grid.size,
                partial(our_terrain, dem, ("slope", "aspect"), ()),
                "gdaldem",
                gdaldem(dem),
            )
        peer_s = seconds(lambda dem=dem: sum(1 for _ in scipy_scales(dem)))
        compare(
            "terrain at four scales",
            grid.size,
            partial(our_terrain, dem, ("slope",), Recipe().scales_m),
            "SciPy",
            peer_s,
        )
        lines = gpd.read_file(folder / "rivers.gpkg").geometry.to_numpy()
        peer_s = seconds(partial(scipy_distance, lines, grid))
        compare(
            "distance to rivers", grid.size, partial(our_distance, lines, grid), "SciPy, to the nearest cell", peer_s
        )
