"""Slope units beside one pass of GRASS's r.watershed."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import headscarp
from benchmarks.areas import SHAPES, synthetic
from benchmarks.timing import HEADSCARP, command, header, row, seconds, versus

AREA_M2 = 50_000


def r_watershed(dem, folder):
    """The pass alone: importing the DEM is not counted, and starting GRASS is taken off."""
    subprocess.run(["grass", "-c", dem, "-e", folder], check=True, capture_output=True)
    grass = ("grass", folder / "PERMANENT", "--exec")
    command(*grass, "r.in.gdal", f"input={dem}", "output=dem", repeats=1)
    words = ("r.watershed", "-s", "--overwrite", "elevation=dem", "half_basin=halves", f"threshold={AREA_M2 // 100}")
    return command(*grass, *words)[0] - command(*grass, "g.version")[0]


def main():
    if not shutil.which("grass"):
        print("Skipped: GRASS is not installed.")
        return
    header("job", "cells", "Headscarp", "r.watershed")
    for size, (rows, columns) in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            dem, cells = synthetic(size).parent / "dem.tif", f"{rows * columns:,}"
            peer_s = r_watershed(dem, Path(scratch, "grass"))
            for job, area in (("DEM to labels, given size", AREA_M2), ("DEM to labels, automatic size", None)):
                ours_s = seconds(partial(headscarp.slope_units, dem, min_area_m2=area))
                row(job, cells, f"{ours_s:.3g} s", versus(peer_s, ours_s))
            for suffix in ("tif", "gpkg"):
                ours_s, peak = command(
                    *HEADSCARP, "units", dem, "--min-area", AREA_M2, "--out", Path(scratch, f"units.{suffix}")
                )
                row(f"`units`, to a .{suffix}", cells, f"{ours_s:.3g} s, {peak:,.0f} MiB", versus(peer_s, ours_s))
