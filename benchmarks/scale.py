"""A default run on ever larger mosaics of DEM tiles. `python -m benchmarks.scale 6 11` runs one of 6 x 11 tiles."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import rasterio
import shapely
from geopandas import GeoSeries

import headscarp
from benchmarks.areas import synthetic
from benchmarks.timing import HEADSCARP, command, header, row

STUDY = """[area]
dem = "mosaic.vrt"
surveyed = "surveyed.gpkg"
[inventory]
path = "{}"
"""


def mosaic(folder, down, across):
    """The synthetic watershed, mirrored so that its copies join. Landslides were looked for in the first."""
    source, names = synthetic("paper").parent, []
    with rasterio.open(source / "dem.tif") as dem:
        heights = dem.read(1)
        GeoSeries([shapely.box(*dem.bounds)], crs=dem.crs).to_file(folder / "surveyed.gpkg")
        for south, east in itertools.product(range(down), range(across)):
            place = {"transform": dem.transform @ rasterio.Affine.translation(east * dem.width, south * dem.height)}
            names.append(folder / f"{south}_{east}.tif")
            with rasterio.open(names[-1], "w", **dem.profile | place, zlevel=1, num_threads="all_cpus") as tile:
                tile.write(heights[:: (-1) ** south, :: (-1) ** east], 1)
    subprocess.run(["gdalbuildvrt", "-q", folder / "mosaic.vrt", *names], check=True)
    (folder / "study.toml").write_text(STUDY.format((source / "landslides.gpkg").as_posix()))
    return folder / "study.toml", heights.size * len(names)


def main(sizes=((1, 1), (2, 5))):
    header("cells", "time", "peak memory", "cache", "results")
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            (study, cells), out = mosaic(Path(scratch), *size), Path(scratch, "out")
            time_s, peak = command(*HEADSCARP, "run", study, "--out", out, repeats=1)
            written = headscarp.cache(out), sum(file.stat().st_size for file in out.glob("*.*"))
            row(f"{cells:,}", f"{time_s:.3g} s", f"{peak:,.0f} MiB", *(f"{part / 2**30:.2f} GiB" for part in written))


if __name__ == "__main__":
    main([tuple(map(int, sys.argv[1:]))])
