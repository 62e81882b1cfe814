"""Kills, a full disk, careless --out folders and input past the limits. Nothing is lost, and nothing hangs."""

import shutil
import subprocess
import sys
import zipfile

import geopandas as gpd
import numpy as np
import openpyxl
import pytest
import rasterio.shutil
import shapely
from helpers import NORTH, WEST, command, hills, read_raster, write_raster, write_study, write_vector

import headscarp
from headscarp.core.errors import HeadscarpError

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it caps a process as Linux does")


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def maps_in(folder):
    return {name: content for name, content in files_in(folder).items() if name.endswith((".tif", ".headscarp"))}


KILLED_AT = """
import sys, psutil, headscarp
from headscarp.core.tasks import watched_by
with watched_by(lambda label, *_: label == sys.argv[1] and psutil.Process().kill()):
    headscarp.run(*sys.argv[2:])
"""


def test_kills_leave_the_earlier_results_and_the_next_run_is_right(folder):
    headscarp.run(folder, folder / "out")
    before = files_in(folder / "out")
    write_raster(folder / "dem.tif", hills(seed=1))
    for stage in ("Terrain", "Compressing probability.tif", "Writing the report"):
        assert subprocess.run([sys.executable, "-c", KILLED_AT, stage, folder, folder / "out"]).returncode
        assert files_in(folder / "out") == before
    assert maps_in(headscarp.run(folder, folder / "out").folder) == maps_in(
        headscarp.run(folder, folder / "new").folder
    )


def with_files_up_to(size, job):
    """Whether a job succeeds when a write past some size fails, as it does on a full disk."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        job()
    except HeadscarpError:
        return False
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    return True


@on_linux
def test_a_run_on_a_full_disk(folder):
    headscarp.run(folder, folder / "out")
    before = files_in(folder / "out")
    for size in (0, 20_000, 500_000, 1_040_000):
        assert not with_files_up_to(size, lambda: headscarp.run(folder, folder / "out"))
        assert files_in(folder / "out") == before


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


def test_out_may_be_the_folder_of_the_data_but_never_replaces_any(folder):
    (folder / "units.dbf").write_text("my table")
    before = files_in(folder)
    for words in (
        ("run", folder, "--out", folder / "dem.tif"),
        ("units", folder / "dem.tif", "--out", folder / "dem.tif"),
        ("units", folder / "dem.tif", "--out", folder / "units.shp"),
    ):
        assert command(*words).exit_code == 2
    assert command("run", folder, "--out", folder).exit_code == 0
    assert files_in(folder).items() >= before.items()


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
