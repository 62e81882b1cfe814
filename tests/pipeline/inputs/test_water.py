"""Water and fill values become no data, real heights do not, and a study can overrule each guess."""

import numpy as np
import pytest
import shapely
from helpers import (
    DATA,
    NORTH,
    WEST,
    area_of,
    command,
    hills,
    needs_data,
    texts,
    write_raster,
    write_study,
    write_vector,
)
from helpers.terrain import COLUMNS, heights_of

import headscarp
from headscarp.core.errors import DataError, StudyError
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.pipeline.preparation.static import read_area
from headscarp.pipeline.study.loading import load_study

SEA = COLUMNS < 30


def heights_with(folder, area):
    notes = Notes()
    read = read_area(load_study(write_study(folder, area=area)), Workspace(folder), notes)
    return read.dem.band(read.grid), texts(notes)


@pytest.mark.parametrize("options", [{}, {"cell_size_m": 15}, {"crs": "EPSG:32634"}])
def test_a_lake_gives_the_same_heights_as_no_data_however_it_is_warped(tmp_path, options):
    gap = write_raster(tmp_path / "gap.tif", np.where(SEA, np.nan, hills()))
    lake = write_raster(tmp_path / "lake.tif", np.where(SEA, 712.3, hills()))
    np.testing.assert_array_equal(heights_of(lake, **options), heights_of(gap, **options))


def test_the_guess_is_noted_and_can_be_switched_off_or_replaced(folder):
    write_raster(folder / "dem.tif", np.where(SEA, 712.3, hills()))
    assert "(0.96 km2) of sea, lake or fill: 1 level surface at 712.3 m" in heights_with(folder, "")[1]
    assert not np.isnan(heights_with(folder, "water = false")[0]).any()
    write_raster(folder / "mask.tif", (COLUMNS >= 90).astype("uint8"), nodata=0)
    write_vector(folder / "mask.gpkg", [shapely.box(WEST + 1800, NORTH - 1600, WEST + 2000, NORTH)])
    for mask in ('"mask.tif"', '{ path = "mask.gpkg" }'):
        heights, notes = heights_with(folder, f"water = {mask}")
        np.testing.assert_array_equal(np.isnan(heights), COLUMNS >= 90)
        assert "800 cells (0.32 km2)" in notes
    with pytest.raises(DataError, match="marks the whole DEM"):
        heights_with(folder, 'water = "dem.tif"')


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("3", "`water` under .area.: give true"),
        ('"no"', "without quotes"),
        ("{}", "`path` under .area.water. is missing"),
    ],
)
def test_a_bad_value_gets_one_plain_message(tmp_path, value, message):
    with pytest.raises(StudyError, match=message) as error:
        load_study(write_study(tmp_path, area=f"water = {value}"))
    assert "\n" not in str(error.value)


def test_slope_units_leave_out_water_unless_told(tmp_path):
    dem = write_raster(tmp_path / "dem.tif", np.where(SEA, 712.3, hills()))
    np.testing.assert_array_equal(headscarp.slope_units(dem, min_area_m2=40_000).labels() == -1, SEA)
    assert headscarp.slope_units(dem, min_area_m2=40_000, keep_water=True).labels().min() == 0


@pytest.mark.parametrize(("number", "unit"), [(32767, "cm"), (65535, "cm"), (-9999, "cm"), (-999, "m")])
def test_a_usual_fill_value_is_a_height_on_a_slope_but_not_in_a_gap(tmp_path, number, unit):
    slope, gap = (number + COLUMNS - 50).astype("int32"), (hills() * 4).astype("int32")
    gap[10:14, 10:14] = gap[50, 50] = number
    assert not np.isnan(heights_of(write_raster(tmp_path / "slope.tif", slope), height_unit=unit)).any()
    assert np.isnan(heights_of(write_raster(tmp_path / "gap.tif", gap), height_unit=unit)).sum() == 17


def test_each_guess_at_no_data_can_be_overruled(folder):
    dem = hills()
    dem[:, :3], dem[40, 40], dem[50, 50] = 0, -999, -99.9
    write_raster(folder / "dem.tif", dem)
    for area, gaps in {"": 241, "keep_zeros = true": 1, "no_data = []": 240, "no_data = [-99.9, -999]": 242}.items():
        assert np.isnan(heights_with(folder, area)[0]).sum() == gaps
    assert all(f"`{key}` under [area]" in heights_with(folder, "")[1] for key in ("no_data", "keep_zeros"))


def test_check_counts_only_landslides_on_surveyed_land(folder):
    write_raster(folder / "dem.tif", np.where(SEA, 712.3, hills()))
    write_vector(folder / "slides.gpkg", shapely.points(WEST + 10 + 100 * np.arange(20), NORTH - 510))
    write_vector(folder / "seen.gpkg", [shapely.box(WEST, NORTH - 1600, WEST + 1800, NORTH)])
    output = command("check", write_study(folder, area='surveyed = "seen.gpkg"')).output
    assert all(part in output for part in ("12 landslides on them", "8 landslides outside", "0.96 km2"))


@pytest.mark.parametrize("name", ["dem.tif", "soil.tif"])
def test_check_refuses_a_cut_off_raster(folder, name):
    write_raster(folder / "soil.tif", hills(seed=1))
    (folder / name).write_bytes((folder / name).read_bytes()[:-4000])
    with pytest.raises(DataError, match=f"{name} cannot be read"):
        headscarp.check(write_study(folder, rest='[factors]\nsoil = { path = "soil.tif", kind = "number" }'))


@needs_data
def test_the_ligurian_sea_is_not_land(tmp_path):
    (tmp_path / "N43E007.hgt.zip").write_bytes((DATA / "areas/liguria/N43E007.hgt.zip").read_bytes())
    area = area_of(tmp_path / "N43E007.hgt.zip")
    assert area.land_cells * area.grid.cell_area / 1e6 == pytest.approx(2366, rel=0.01)
