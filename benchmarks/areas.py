"""The areas that benchmarks run on. Synthetic ones are made once and kept in the temporary folder."""

import itertools
import os
import subprocess
import tempfile
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import pandas as pd
import rasterio
import shapely

import headscarp
from headscarp.core.grid import Grid

SHAPES = {"small": (500, 600), "paper": (2764, 2764)}  # Lai and Tsai's watershed has 7.64 million cells of 10 m
KEPT = Path(tempfile.gettempdir(), "headscarp-benchmarks")
REAL = Path(os.environ.get("HEADSCARP_TEST_DATA", "public-data")).resolve() / "areas"
SIZES = ("small", "medium", "large")
_STUDY = '[area]\ndem = "dem.vrt"\n[inventory]\npath = "landslides.gpkg"\ndate = "date"\n'


@dataclass(frozen=True)
class Site:
    """A DEM and landslides, and the study file that names them.

    Here and in the stages, imports wait until they are needed, so that they do not count in a peer's memory.
    """

    size: str
    study: Path

    @cached_property
    def dem(self):
        return self.study.parent / tomllib.loads(self.study.read_text(encoding="utf-8"))["area"]["dem"]

    @cached_property
    def grid(self):
        with rasterio.open(self.dem) as dataset:
            return Grid(dataset.crs.to_wkt(), dataset.transform, dataset.shape)

    def heights(self):
        with rasterio.open(self.dem, num_threads="all_cpus") as dataset:
            return dataset.read(1, out_dtype="float32")

    def area(self, folder, dem=None):
        from headscarp.core.notes import Notes
        from headscarp.core.store import Workspace
        from headscarp.io.source import Source
        from headscarp.pipeline.inputs.area import load_area

        return load_area(Source(dem or self.dem), Workspace(folder), Notes())

    @contextmanager
    def workspace(self, folder):
        from headscarp.core.store import Workspace

        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            yield Workspace(Path(scratch))

    def by_tiles(self, function):
        """On all cores, keeping nothing."""
        from headscarp.core.tasks import run_tasks

        run_tasks(lambda tile: function(tile).size, self.grid.tiles((512, 512)), "")


def site(size):
    """The Czech area (or a small watershed, without the public data), 7.6 million cells, or 76 million."""
    if size == "small":
        return Site(size, dict(real_studies(KEPT)).get("Czech") or synthetic("small"))
    down, across = (1, 1) if size == "medium" else (2, 5)
    study = KEPT / size / "study.toml"
    return Site(size, study if study.exists() else mosaic(study.parent, down, across))


def synthetic(size):
    """The study file of a demo watershed. Its seed is not the one that the demo and the tests use."""
    study = KEPT / size / "study.toml"
    return study if study.exists() else headscarp.make_demo(study.parent, seed=7, shape=SHAPES[size], cell_size_m=10)


def mosaic(folder, down, across, surveyed=None):
    """The study file of the synthetic watershed and its landslides, mirrored so that the copies join.

    Landslides were looked for in all the copies, or only in the first few that were `surveyed`.
    """
    source, names, copies, outlines = synthetic("paper").parent, [], [], []
    slides = gpd.read_file(source / "landslides.gpkg")
    folder.mkdir(parents=True, exist_ok=True)
    with rasterio.open(source / "dem.tif") as dem:
        heights, centre = dem.read(1), dem.transform @ (dem.width / 2, dem.height / 2)
        for south, east in itertools.product(range(down), range(across)):
            place = dem.transform @ rasterio.Affine.translation(east * dem.width, south * dem.height)
            names.append(folder / f"{south}_{east}.tif")
            packing = {"transform": place, "zlevel": 1, "num_threads": "all_cpus"}
            with rasterio.open(names[-1], "w", **dem.profile | packing) as tile:
                tile.write(heights[:: (-1) ** south, :: (-1) ** east], 1)
                outlines.append(shapely.box(*tile.bounds))
            mirrored = slides.scale((-1) ** east, (-1) ** south, origin=centre)
            copies.append(slides.set_geometry(mirrored.translate(place.c - dem.transform.c, place.f - dem.transform.f)))
    subprocess.run(["gdalbuildvrt", "-q", folder / "dem.vrt", *names], check=True)
    pd.concat(copies[:surveyed]).to_file(folder / "landslides.gpkg")
    gpd.GeoSeries(outlines[:surveyed], crs=slides.crs).to_file(folder / "surveyed.gpkg")
    (folder / "study.toml").write_text(
        _STUDY.replace("[inv", 'surveyed = "surveyed.gpkg"\n[inv') if surveyed else _STUDY
    )
    return folder / "study.toml"


def real_studies(folder):
    """Study files for the public areas that are at hand."""
    examples = Path(__file__).parent.parent / "examples"
    folder.mkdir(exist_ok=True)
    for name in ("czech", "ecuador", "balakot", "taiwan-2025"):
        if (REAL / name).is_dir():
            text = (examples / name / "study.toml").read_text(encoding="utf-8")
            study = folder / f"{name}.toml"
            study.write_text(text.replace('"data/', f'"{(REAL / name).as_posix()}/'), encoding="utf-8")
            yield name.title(), study
