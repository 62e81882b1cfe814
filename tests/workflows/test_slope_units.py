import geopandas as gpd
import numpy as np
import pytest
from helpers import DATA, command, needs_data, read_raster
from helpers.faults import on_linux, with_files_up_to
from helpers.terrain import AREA_M2, SIDE
from scipy import ndimage

import headscarp
from headscarp import terrain
from headscarp.core.notes import Notes
from headscarp.units import Drainage
from headscarp.units.basins import BasinUnits
from headscarp.units.half_basins import half_basins
from headscarp.workflows.slope_units import Delineation


def test_each_unit_and_each_plain_is_one_polygon_across_squares(large_dem, tmp_path):
    heights, dem, workspace = large_dem
    found = Delineation(BasinUnits.of(dem, workspace, AREA_M2, 0.1, SIDE), workspace, Notes(), [])
    for _ in range(2):  # a file written in parts is still known as ours
        found.write(tmp_path / "units.gpkg")
    polygons = found.polygons()
    for name in ("units.json", "units.gml", "units.shp"):
        found.write(tmp_path / name)
    assert {len(gpd.read_file(tmp_path / f"units.{kind}")) for kind in ("gpkg", "json", "gml", "shp")} == {
        len(polygons)
    }
    assert polygons["unit"][~polygons["plain"]].tolist() == list(range(1, found.units.count + 1))
    assert polygons["plain"].sum() == ndimage.label(found.labels() == 0)[1] > 0
    assert polygons.is_valid.all()
    assert polygons.area.sum() == polygons.union_all().area == np.isfinite(heights).sum() * 400


@on_linux
@pytest.mark.parametrize("name", ["units.tif", "units.gpkg", "units.geojson"])
def test_one_file_on_a_full_disk_is_whole_or_absent(folder, name):
    found, outcomes = headscarp.slope_units(folder / "dem.tif", min_area_m2=8000), set()
    found.write(folder / name)
    whole, read = (folder / name).stat().st_size, read_raster if name.endswith(".tif") else gpd.read_file
    expected = np.array(read(folder / name))
    for size in (0, 300, whole // 2, whole - 100, 2**20 - 5000, 2**20 + 100, 2**22):
        (folder / name).unlink(missing_ok=True)
        outcomes.add(succeeded := with_files_up_to(size, lambda: found.write(folder / name)))
        assert (np.array(read(folder / name)) == expected).all() if succeeded else not (folder / name).exists()
    assert outcomes == {True, False}


@needs_data
@pytest.mark.parametrize(("name", "dem", "area"), [("ecuador", "dem.tif", 60_000), ("balakot", "AW3D30.tif", 130_000)])
def test_real_units_follow_streams_and_divides_and_beat_grass(name, dem, area):
    found = headscarp.slope_units(DATA / "areas" / name / dem, min_area_m2=area)
    heights, labels = read_raster(DATA / "areas" / name / dem), found.labels()
    angle = np.radians(terrain.aspect(np.where(heights > 0, heights, np.nan), found.grid.cell_size))

    def variance(units):
        known = (units > 0) & np.isfinite(angle)
        return (
            1
            - np.hypot(*(np.bincount(units[known], part(angle[known])) for part in (np.sin, np.cos))).sum()
            / known.sum()
        )

    theirs = read_raster(DATA / f"slope-units/{name}.tif").astype(int)
    assert found.units.count <= len(np.unique(theirs[theirs > 0]))
    assert variance(labels) <= variance(theirs)

    def edges(values):
        return ndimage.maximum_filter(values, 3) != ndimage.minimum_filter(values, 3)

    main = 20 * area / found.grid.cell_area
    drainage = Drainage.of(found.units.dem.band(found.grid), found.grid.cell_size)
    streams = drainage.inner(drainage.flow_accumulation) >= main
    divides = edges(half_basins(drainage, main) // 2) & ~streams
    assert edges(labels)[streams].mean() > 0.95
    assert edges(labels)[divides].mean() > 0.9


def test_the_command_writes_polygons_labels_and_streams(folder):
    for out in ("units.gpkg", "units.gpkg", "units.tif"):
        assert (
            command("units", folder / "dem.tif", "--out", folder / out, "--streams", folder / "streams.gpkg").exit_code
            == 0
        )
    polygons, labels = gpd.read_file(folder / "units.gpkg"), read_raster(folder / "units.tif")
    np.testing.assert_allclose(polygons["area_m2"], np.bincount(labels.ravel())[1:] * 400)
    assert command("units", folder / "dem.tif", "--out", folder / "slides.gpkg").exit_code == 2
