"""A DEM in any CRS, grid or unit lands in the right place, with the right heights."""

import numpy as np
import pytest
import rasterio.shutil
from affine import Affine
from helpers import (
    CRS,
    DATA,
    NORTH,
    WEST,
    area_of,
    command,
    hills,
    make_grid,
    needs_data,
    steep_points,
    texts,
    write_raster,
    write_study,
    write_vector,
)
from helpers.terrain import heights_of
from pyproj import Transformer
from scipy.stats import spearmanr

import headscarp
from headscarp import terrain
from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.0003, 0, 15, 0, -0.0003, 68)),
        ("EPSG:4326", Affine(0.0003, 0, 179.985, 0, -0.0003, -17)),
        ("EPSG:3857", Affine(40, 0, 1_670_000, 0, -40, 8_400_000)),
        ("EPSG:2229", Affine(60, 0, 6_400_000, 0, -60, 1_900_000)),  # feet
        (CRS, Affine(20, 0, WEST, 0, 20, NORTH)),  # south up
        (CRS, Affine.translation(WEST, NORTH) @ Affine.rotation(25) @ Affine.scale(20, -20)),
        (CRS, Affine(10, 0, WEST, 0, -25, NORTH)),
    ],
)
def test_any_grid_gives_true_slopes(tmp_path, crs, transform):
    grid = Grid(crs, transform, (90, 90))
    longitude, latitude = Transformer.from_crs(crs, 4326, always_xy=True).transform(
        *grid.centres(*np.indices(grid.shape))
    )
    local = f"+proj=aeqd +lon_0={longitude[45, 45]} +lat_0={latitude[45, 45]} +datum=WGS84"
    east, north = Transformer.from_crs(4326, local, always_xy=True).transform(longitude, latitude)
    dem = 2000 + np.tan(np.radians(30)) * (0.6 * east + 0.8 * north)
    area = area_of(write_raster(tmp_path / "dem.tif", dem, grid), height_unit="m")
    slope = terrain.slope(area.dem.band(area.grid), area.grid.cell_size)
    np.testing.assert_allclose(np.nanpercentile(slope, [10, 50, 90]), 30, atol=0.1)


def test_a_projected_dem_keeps_its_grid_unless_asked(tmp_path):
    path = write_raster(tmp_path / "dem.tif", hills())
    area = area_of(path)
    assert area.grid.transform == make_grid().transform
    np.testing.assert_array_equal(area.dem.band(area.grid), hills())
    assert area_of(path, cell_size_m=40).grid.shape == (40, 50)
    assert "34N" in area_of(path, crs="EPSG:32634").grid.crs or "32634" in area_of(path, crs="EPSG:32634").grid.crs
    with pytest.raises(StudyError, match="true metres"):
        area_of(path, crs="EPSG:3857")
    with pytest.raises(StudyError, match="cell_size"):
        area_of(path, cell_size_m=0.001)


@pytest.mark.parametrize(
    ("gap", "declared"), [(np.nan, None), (-3.4028235e38, -3.4028235e38), (-9999, None), (-32768, None), (0, 0)]
)
@pytest.mark.parametrize("cell_size_m", [None, 15])
def test_gaps_never_become_heights(tmp_path, gap, declared, cell_size_m):
    dem, notes = hills(), Notes()
    dem[30:42, 30:42] = gap
    area = area_of(write_raster(tmp_path / "dem.tif", dem, nodata=declared), notes, cell_size_m=cell_size_m)
    heights = area.dem.band(area.grid)
    assert np.nanmin(heights) > hills().min() - 5
    assert np.isnan(heights[area.grid.shape[0] * 36 // 80, area.grid.shape[1] * 36 // 100])
    assert ("fill value" in texts(notes)) == (gap in (-9999, -32768))


def test_heights_in_feet_and_scaled_integers(tmp_path):
    path = write_raster(tmp_path / "dem.tif", np.full((9, 9), 1000, "int16"))
    with rasterio.open(path, "r+") as dataset:
        dataset.scales, dataset.offsets = [0.5], [100]
    area = area_of(path, height_unit="ft")
    np.testing.assert_allclose(area.dem.band(area.grid), 600 * 0.3048)
    write_raster(path, hills(), Grid("EPSG:2229", Affine(60, 0, 6_400_000, 0, -60, 1_900_000), (80, 100)))
    with pytest.raises(DataError, match="`height_unit=`"):
        area_of(path)


@pytest.mark.parametrize(("height_m", "area"), [(0, ""), (431.7, "cell_size = 15")])
def test_a_flat_dem_is_not_called_safe(folder, height_m, area):
    write_raster(folder / "dem.tif", np.full((80, 100), height_m, "float32"))
    with pytest.raises(DataError, match=r"dem\.tif is flat"):
        headscarp.check(write_study(folder, area=area))
    with pytest.raises(DataError, match="flat"):
        headscarp.run(folder / "study.toml", folder / "out")


@pytest.mark.parametrize("driver", ["GTiff", "VRT"])
def test_heights_in_feet_by_the_crs_alone(tmp_path, driver):
    path = write_raster(tmp_path / "feet.tif", hills() / 0.3048)
    rasterio.shutil.copy(path, path := tmp_path / f"dem.{driver}", driver=driver)
    with rasterio.open(path, "r+") as dataset:
        dataset.crs = "EPSG:26910+8228"
    np.testing.assert_allclose(heights_of(path), hills(), rtol=1e-6)


def test_heights_in_centimetres_by_their_unit(tmp_path):
    with rasterio.open(write_raster(tmp_path / "dem.tif", (hills() * 100).astype("int32")), "r+") as dataset:
        dataset.units = ["cm"]
    np.testing.assert_allclose(heights_of(tmp_path / "dem.tif"), hills(), atol=0.011)


@pytest.mark.parametrize(
    "crs", ["+proj=tmerc +lon_0=121 +k=0.9999 +x_0=250000 +ellps=GRS80", 'LOCAL_CS["Site",UNIT["metre",1]]']
)
@pytest.mark.usefixtures("without_report")
def test_a_crs_without_a_code_is_kept(folder, plain_run, crs):
    clean = plain_run.read()
    write_raster(folder / "dem.tif", hills(), Grid(crs, make_grid().transform, (80, 100)))
    write_vector(folder / "slides.shp", steep_points(hills()), crs)
    np.testing.assert_array_equal(headscarp.run(write_study(folder, path="slides.shp"), folder / "out").read(), clean)


def test_a_dem_without_a_crs_needs_one(folder):
    write_raster(folder / "dem.tif", hills(), crs=None)
    assert "dem.tif states no coordinate system.\nSet `assume_crs` under [area]" in command("check", folder).stderr
    assert headscarp.check(write_study(folder, area="assume_crs = 32633")).landslides == {"undated": 120}


@needs_data
def test_wenchuan_has_no_crs_and_is_warped_once_it_is_given():
    dem = next((DATA / "areas/wenchuan/dem").glob("NASADEM*.asc"))
    with pytest.raises(DataError, match="states no coordinate system"):
        headscarp.slope_units(dem)
    assert "UTM zone 48N" in headscarp.slope_units(dem, assume_crs="EPSG:4326").grid.crs


@pytest.mark.parametrize("cell_size_m", [None, 15])
def test_zeros_that_end_in_a_cliff_are_no_land_but_a_low_coast_stays(tmp_path, cell_size_m):
    margin, coast = hills(), np.tile(np.arange(-20, 80, dtype="float32").clip(0), (80, 1))
    margin[:, :20] = 0
    heights = heights_of(write_raster(tmp_path / "dem.tif", margin), cell_size_m=cell_size_m, water=False)
    assert np.isnan(heights[:, :19]).all()
    assert np.nanmin(heights) > hills().min() - 5
    low = heights_of(write_raster(tmp_path / "dem.tif", coast), cell_size_m=cell_size_m, water=False)
    assert (low[1:-1, 1:19] == 0).all()


@pytest.mark.usefixtures("without_report")
def test_a_dem_in_whole_metres_gives_much_the_same_map(folder, plain_run):
    write_raster(folder / "dem.tif", hills().round().astype("int16"))
    terraced = headscarp.run(folder, folder / "out")
    assert spearmanr(plain_run.read().ravel(), terraced.read().ravel()).statistic > 0.97
    assert terraced.scores["auc"]["space"] == pytest.approx(plain_run.scores["auc"]["space"], abs=0.01)
