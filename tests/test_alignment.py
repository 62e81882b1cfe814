"""Rasters and vectors in any CRS or grid land in the right place, with the right values."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from helpers import CRS, NORTH, WEST, area_of, hills, layer_of, make_grid, texts, write_raster, write_vector
from pyproj import Transformer

from headscarp import terrain
from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes

X, Y = make_grid().centres(*np.indices((80, 100)))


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
    with pytest.raises(DataError, match="height-unit"):
        area_of(path)


def test_numbers_are_interpolated_and_categories_are_not(tmp_path):
    grid = Grid("EPSG:4326", Affine(0.002, 0, 14.99, 0, -0.002, 45.165), (20, 25))
    x, _ = Transformer.from_crs(4326, CRS, always_xy=True).transform(*grid.centres(*np.indices(grid.shape)))
    values, _ = layer_of(write_raster(tmp_path / "ramp.tif", x - WEST, grid), "number")
    np.testing.assert_allclose(values, X - WEST, atol=1)
    values, factor = layer_of(write_raster(tmp_path / "codes.tif", np.where(x > WEST + 1000, 70, 10), grid), "category")
    assert factor.kind == "category"
    assert set(np.unique(values)) == {10, 70}
    assert (values[X > WEST + 1100] == 70).all()


def test_a_much_finer_raster_is_averaged_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("headscarp.io.rasters._MOST_CELLS_READ", 50_000)
    stripes = (np.indices((400, 500))[1] % 2).astype("float32")
    values, _ = layer_of(write_raster(tmp_path / "fine.tif", stripes, make_grid(400, 500, 4)), "number")
    np.testing.assert_allclose(values, 0.5, atol=0.06)


def test_polygon_classes_in_another_crs(tmp_path):
    boxes = gpd.GeoSeries(
        [shapely.box(WEST + x, NORTH - 9000, WEST + x + 500, NORTH + 9000) for x in (0, 500, 1000, 1500)], crs=CRS
    )
    path = write_vector(
        tmp_path / "rock.shp", boxes.to_crs(4326), 4326, Name=["Shale", "Granite", "shale ", None], id=range(4)
    )
    notes = Notes()
    values, factor = layer_of(path, "category", "name", notes)
    assert factor.classes == ("Granite", "Shale")
    np.testing.assert_array_equal(values, np.tile(np.repeat([1, 0, 1, np.nan], 25), (80, 1)))
    assert "2,000 cells without a value" in texts(notes)
    np.testing.assert_array_equal(layer_of(path, "number", "id")[0][0], np.repeat(range(4), 25))


def test_distance_counts_features_outside_the_area(tmp_path):
    line = shapely.LineString([(WEST - 300, NORTH + 5000), (WEST - 300, NORTH - 5000)])
    np.testing.assert_allclose(layer_of(write_vector(tmp_path / "fault.gpkg", [line]), "distance")[0], X - WEST + 300)


def test_distance_to_the_marked_cells_of_a_raster(tmp_path):
    path = write_raster(tmp_path / "river.tif", (X < WEST + 100).astype("uint8"))
    np.testing.assert_allclose(layer_of(path, "distance")[0], np.maximum(X - WEST - 100, 0))


def test_maps_that_cannot_be_used_say_why(tmp_path):
    elsewhere = Grid(CRS, Affine(20, 0, 100_000, 0, -20, 100_000), (80, 100))
    with pytest.raises(DataError, match="does not overlap the DEM"):
        layer_of(write_raster(tmp_path / "far.tif", hills(), elsewhere), "number")
    with pytest.raises(DataError, match="too many for categories"):
        layer_of(write_raster(tmp_path / "depth.tif", hills()), "category")
    with pytest.raises(DataError, match="3 bands"):
        layer_of(write_raster(tmp_path / "rgb.tif", [hills()] * 3), "number")
    with pytest.raises(DataError, match="swapped"):
        layer_of(write_vector(tmp_path / "road.gpkg", [shapely.Point(45.15, 15.01)], 4326), "distance")
    whole = write_raster(tmp_path / "cut.tif", hills()).read_bytes()
    (tmp_path / "cut.tif").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(DataError, match=r"cut\.tif cannot be read"):
        layer_of(tmp_path / "cut.tif", "number")
