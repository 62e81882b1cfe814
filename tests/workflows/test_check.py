"""What `check` finds in a study, and its refusal of input past the limits."""

import shutil
import subprocess
import sys
import zipfile

import geopandas as gpd
import openpyxl
import pandas as pd
import pytest
import rasterio.shutil
import shapely
from helpers import NORTH, WEST, command, hills, make_grid, steep_points, texts, write_raster, write_study, write_vector
from helpers.faults import on_linux
from helpers.landslides import SCARS

import headscarp
from headscarp.core.errors import DataError


def a_vast_dem(folder, side=10**6):
    rasterio.shutil.copy(write_raster(folder / "tile.tif", hills()), folder / "dem.tif", driver="VRT")
    text = (
        (folder / "dem.tif").read_text().replace('Size="100" rasterYSize="80"', f'Size="{side}" rasterYSize="{side}"')
    )
    (folder / "dem.tif").write_text(
        text.replace(" 2.0000000000000000e+01", " 0.1").replace("-2.0000000000000000e+01", "-0.1")
    )


def a_landslide_as_large_as_a_county(folder):
    a_vast_dem(folder, 60_000)
    write_vector(folder / "slides.gpkg", [shapely.box(WEST, NORTH - 6000, WEST + 6000, NORTH)])


def a_stray_cell_in_a_workbook(folder):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(folder / "slides.xlsx")
    write_study(folder, path="slides.xlsx")


def a_table_on_one_line(folder):
    (folder / "slides.csv").write_text("1," * 30_000)
    write_study(folder, path="slides.csv")


def a_huge_table(folder):
    with (folder / "slides.csv").open("wb") as file:
        file.truncate(3 << 30)
    write_study(folder, path="slides.csv")


def a_zip_that_claims_terabytes(folder):
    with zipfile.ZipFile(folder / "slides.zip", "w") as archive:
        archive.writestr("slides.shp", "")
        archive.filelist[0].file_size = 1 << 42
    write_study(folder, path="slides.zip")


def gauges_with_mistyped_years(folder):
    rows = "".join(f"{gauge},{year}-01-01 01:00,0\n" for gauge in range(400) for year in (1700, 2190))
    (folder / "rain.csv").write_text(f"station,time,rain\n{rows}")
    write_study(folder, rest='[rain]\nrecords = "rain.csv"')


def a_million_trees(folder):
    write_study(folder, rest="[model]\ntrees = 1000000")


PAST_THE_LIMITS = {
    a_vast_dem: "5,000,000,000",
    a_landslide_as_large_as_a_county: "300,000,000 cells",
    a_stray_cell_in_a_workbook: "XFD1048576",
    a_table_on_one_line: "20,000 columns",
    a_huge_table: "2 GiB",
    a_zip_that_claims_terabytes: "16 GiB",
    gauges_with_mistyped_years: "mistyped year",
    a_million_trees: "10000",
}


CAPPED = """
import resource, sys, psutil, headscarp
headscarp.check(sys.argv[1])
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + (1 << 30),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(psutil.Process().cpu_times()[:2])) + 30,) * 2)
for study in sys.argv[2:]:
    try:
        print("accepted", headscarp.check(study).grid.shape)
    except headscarp.HeadscarpError as error:
        print(repr(error))
"""


@on_linux
def test_input_past_a_limit_is_refused_within_caps_on_memory_and_time(folder, tmp_path_factory):
    studies = [shutil.copytree(folder, tmp_path_factory.mktemp("limit") / "study") for _ in PAST_THE_LIMITS]
    for spoil, study in zip(PAST_THE_LIMITS, studies, strict=True):
        spoil(study)
    done = subprocess.run([sys.executable, "-c", CAPPED, folder, *studies], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for limit, message in zip(PAST_THE_LIMITS.values(), done.stdout.splitlines(), strict=True):
        assert limit in message


def test_check_names_a_map_of_somewhere_else(folder):
    assert "120 landslides" in command("check", folder / "study.toml").output
    write_raster(folder / "far.tif", hills(), make_grid().window(5000, 0, 5080, 100))
    with (folder / "study.toml").open("a") as study:
        study.write('[factors]\nfar = { path = "far.tif", kind = "number" }')
    result = command("check", folder / "study.toml")
    assert result.exit_code != 0
    assert "far.tif does not overlap" in result.output


def test_duplicates_in_other_forms_and_landslides_off_the_dem(folder):
    again = [SCARS[0].reverse(), shapely.MultiPolygon([SCARS[1]]), shapely.Point(WEST - 50, NORTH)]
    write_vector(folder / "slides.gpkg", [*SCARS, *again])
    found = headscarp.check(folder)
    assert found.landslides == {"undated": 3}
    assert all(part in texts(found.notes) for part in ("2 duplicates", "1 landslide outside the DEM"))


@pytest.mark.parametrize("crs", [32633, 32651])  # in the second, the swapped latitude is over 90
@pytest.mark.parametrize("name", ["slides.csv", "slides.geojson"])
def test_longitude_and_latitude_swapped(folder, crs, name):
    write_raster(folder / "dem.tif", hills(), crs=f"EPSG:{crs}")
    angles = gpd.GeoSeries(steep_points(hills()), crs=crs).to_crs(4326)
    pd.DataFrame({"lon": angles.y, "lat": angles.x}).to_csv(folder / "slides.csv", index=False)
    write_vector(folder / "slides.geojson", shapely.points(angles.y, angles.x), 4326)
    with pytest.raises(DataError, match=rf"(?s){name} does not overlap.*\(longitude and latitude\) swapped"):
        headscarp.check(write_study(folder, path=name))
