"""Write the synthetic watershed to a folder."""

from datetime import date
from importlib.resources import files
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import rasterio.features
import shapely
from scipy import ndimage

from headscarp.core.arrays import Array
from headscarp.core.errors import OutputError
from headscarp.core.grid import Grid
from headscarp.core.store import results_folder
from headscarp.core.tasks import stage
from headscarp.demo.failures import make_landslides, make_outlines
from headscarp.demo.images import SUN_AZIMUTH, SUN_ELEVATION, make_image
from headscarp.demo.watershed import ROCKS, VILLAGE, Watershed, make_watershed
from headscarp.demo.weather import YEARS, make_gauges, make_storms
from headscarp.io.tables import write_csv
from headscarp.io.vectors import write_vector


def make_demo(out: str | Path, *, seed: int = 0, shape: tuple[int, int] = (500, 600), cell_size_m: float = 20) -> Path:
    """Write a synthetic study to a folder, and return the path of its study.toml. One seed gives one watershed."""
    study, text = Path(out, "study.toml"), files("headscarp.demo").joinpath("study.toml").read_text(encoding="utf-8")
    if study.exists() and study.read_text(encoding="utf-8", errors="replace") != text:
        raise OutputError(f"{study} is not the demo's own, or has been edited.\nChoose another `out=`, or delete it.")
    with results_folder(Path(out), "demo", ()) as (folder, _), stage("Making a watershed"):
        rng = np.random.default_rng(seed)
        shed = make_watershed(rng, shape, cell_size_m)
        _write_maps(folder, shed)
        storms = make_storms(rng)
        landslides = make_landslides(rng, shed, storms)
        write_vector(landslides, folder / "landslides.gpkg")
        write_vector(make_outlines(landslides), folder / "outlines.gpkg")
        (folder / "antecedent.toml").write_text(_antecedent(text), encoding="utf-8")
        for day in (date(year, 4, 10) for year in range(YEARS[0], YEARS[-1] + 2)):
            image, tags = (
                make_image(rng, shed, landslides, day),
                {"SUN_ELEVATION": SUN_ELEVATION, "SUN_AZIMUTH": SUN_AZIMUTH},
            )
            _write_raster(folder / f"image_{day}.tif", shed.grid, image, **tags)
        stations, records = make_gauges(rng, shed, storms)
        write_csv(stations, folder / "stations.csv")
        write_csv(records, folder / "rain.csv")
        write_csv(_villages(shed), folder / "villages.csv")
        (folder / study.name).write_text(text, encoding="utf-8")
    return study


def _antecedent(study: str) -> str:
    """The same watershed for the second paper's recipe, with each year's whole outlines as its inventory."""
    inventory = (
        '[inventory]\npath = "outlines.gpkg"\ndate = "year"\noutlines = true\n\n[model]\nrecipe = "antecedent"\n\n'
    )
    units = "[units]\nmin_area = 15000\n\n"
    return study[: study.index("[inventory]")] + inventory + units + study[study.index("[factors]") :]


def _write_maps(folder: Path, shed: Watershed) -> None:
    grid = shed.grid
    _write_raster(folder / "dem.tif", grid, shed.land.height_m.round(2).astype(np.float32))
    _write_raster(folder / "soil.tif", grid, shed.soil.astype(np.uint8))
    _write_raster(folder / "land_cover.tif", grid, shed.cover.astype(np.uint8))
    _write_raster(folder / "soil_depth.tif", grid, shed.soil_depth_m.round(2).astype(np.float32))
    beds = rasterio.features.shapes(shed.rock.astype(np.uint8), transform=grid.transform)
    rocks = [(ROCKS[int(code)], shapely.geometry.shape(outline)) for outline, code in beds]
    write_vector(gpd.GeoDataFrame(rocks, columns=["rock", "geometry"], crs=grid.crs), folder / "geology.gpkg")
    for name, lines in (("faults", shed.faults), ("rivers", shed.rivers), ("roads", shed.roads)):
        write_vector(gpd.GeoDataFrame(geometry=lines, crs=grid.crs), folder / f"{name}.gpkg")


def _villages(shed: Watershed) -> pd.DataFrame:
    patches, count = ndimage.label(shed.cover == VILLAGE)
    largest = np.argsort(-np.bincount(patches.ravel())[1:], kind="stable")[: min(count, 20)] + 1
    x, y = shed.grid.centres(*np.transpose(ndimage.center_of_mass(patches > 0, patches, largest)))
    return pd.DataFrame(
        {"name": [f"Village {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"[: x.size]], "x": x.round(), "y": y.round()}
    )


def _write_raster(path: Path, grid: Grid, values: Array, **tags: float) -> None:
    bands, packing = values.reshape(-1, *grid.shape), {"compress": "deflate", "zlevel": 1, "tiled": True}
    with rasterio.open(path, "w", count=len(bands), dtype=values.dtype, **packing, **grid.profile) as dataset:
        dataset.write(bands)
        dataset.update_tags(**tags)
