"""Small files for tests to read."""

import os
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from scipy import ndimage
from typer.testing import CliRunner

from headscarp.cli.commands import app
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.io.source import Source
from headscarp.pipeline.factors.maps import MapSpec
from headscarp.pipeline.factors.spec import FactorInputs
from headscarp.pipeline.inputs.area import load_area

CRS = "EPSG:32633"
WEST, NORTH = 500_000, 5_000_000
REPOSITORY = Path(__file__).parents[2]
DATA = Path(os.environ.get("HEADSCARP_TEST_DATA", "public-data")).resolve()
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="HEADSCARP_TEST_DATA does not name the public data")


def make_grid(rows=80, columns=100, size=20):
    return Grid(CRS, Affine(size, 0, WEST, 0, -size, NORTH), (rows, columns))


def hills(shape=(80, 100), seed=0):
    rough = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), 5)
    return (1000 + 80 * rough / rough.std()).astype("float32")


def write_raster(path, values, grid=None, **options):
    values = np.asarray(values)
    bands = values if values.ndim == 3 else values[None]
    profile = (grid or make_grid(*bands.shape[1:])).profile | options
    with rasterio.open(path, "w", count=len(bands), dtype=bands.dtype, **profile) as dataset:
        dataset.write(bands)
    return path


def read_raster(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1)


def write_vector(path, shapes, crs=CRS, **fields):
    gpd.GeoDataFrame(fields, geometry=list(shapes), crs=crs).to_file(path)
    return path


def steep_points(dem, count=120, seed=0, where=True):
    """Landslide points that favour steep ground."""
    chance = (np.hypot(*np.gradient(dem.astype(float))) ** 4 * where).ravel()
    cells = np.random.default_rng(seed).choice(dem.size, count, replace=False, p=chance / chance.sum())
    return shapely.points(*make_grid(*dem.shape).centres(*np.divmod(cells, dem.shape[1])))


def write_study(folder, area="", inventory="", rest="", path="slides.gpkg"):
    study = folder / "study.toml"
    text = f'[area]\ndem = "dem.tif"\n{area}\n[inventory]\npath = "{path}"\n{inventory}\n{rest}\n'
    study.write_text(text, encoding="utf-8")
    return study


def example(name, folder, rest=""):
    """The study file of an example, pointed at the public data."""
    text = (REPOSITORY / "examples" / name / "study.toml").read_text(encoding="utf-8")
    (folder / "study.toml").write_text(
        text.replace('"data/', f'"{DATA.as_posix()}/areas/{name}/') + rest, encoding="utf-8"
    )
    return folder / "study.toml"


def command(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def texts(notes):
    return "\n".join(map(str, notes))


def area_of(path, notes=None, **options):
    return load_area(Source(path), Workspace(path.parent), Notes() if notes is None else notes, **options)


def layer_of(path, kind, field=None, notes=None, **options):
    area = area_of(write_raster(path.parent / "dem.tif", hills()))
    inputs = FactorInputs(area, Workspace(path.parent), Notes() if notes is None else notes)
    stack = MapSpec("map", Source(path, **options), kind, field).build(inputs)
    return stack.read(area.grid)[0], stack.factors[0]
