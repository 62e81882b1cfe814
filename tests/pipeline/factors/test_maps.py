"""Rasters and vectors in any CRS or grid land in the right place, with the right values."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from affine import Affine
from helpers import (
    CRS,
    NORTH,
    WEST,
    hills,
    layer_of,
    make_grid,
    steep_points,
    texts,
    write_raster,
    write_study,
    write_vector,
)
from pyproj import Transformer

import headscarp
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes

X, Y = make_grid().centres(*np.indices((80, 100)))
CODES = np.tile(np.repeat([1, 3, 7, 12], 25), (80, 1))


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


def test_an_origin_that_differs_by_rounding_shifts_and_blurs_nothing(tmp_path):
    grid = Grid(CRS, Affine(20.0000001, 0, WEST + 0.004, 0, -19.9999999, NORTH - 0.004), (80, 100))
    values, _ = layer_of(write_raster(tmp_path / "map.tif", hills(seed=1), grid), "number")
    np.testing.assert_array_equal(values, hills(seed=1))


@pytest.mark.parametrize(
    ("dtype", "gap", "declared"),
    [
        ("float32", -3.4e38, None),
        ("float32", -3.4e38, -3.4028235e38),
        ("float64", -1.797e308, -1.797e308),
        ("int32", -(2**31), None),
        ("uint32", 2**32 - 1, None),
        ("int16", -32768, -9999),
    ],
)
def test_gaps_in_a_map_of_classes(tmp_path, dtype, gap, declared):
    codes = CODES.astype(dtype)
    codes[:10] = gap
    values, _ = layer_of(write_raster(tmp_path / "map.tif", codes, nodata=declared), "category")
    np.testing.assert_array_equal(values, np.where(np.arange(80)[:, None] < 10, np.nan, CODES))


def test_codes_stored_as_floats(tmp_path):
    noisy = CODES * np.random.default_rng(0).uniform(1 - 1e-6, 1 + 1e-6, CODES.shape)
    np.testing.assert_array_equal(layer_of(write_raster(tmp_path / "map.tif", noisy), "category")[0], CODES)
    with pytest.raises(DataError, match=r"soil\.tif has class codes above 16,777,216"):
        layer_of(write_raster(tmp_path / "soil.tif", (CODES + 20_110_300).astype("int32")), "category")


def test_classes_declared_as_a_number_are_pointed_out(folder):
    write_raster(folder / "rock.tif", CODES.astype("uint8"))
    write_raster(folder / "depth.tif", hills(seed=1).round())
    maps = "".join(f'{name} = {{ path = "{name}.tif", kind = "number" }}\n' for name in ("rock", "depth"))
    warnings = [
        str(note)
        for note in headscarp.check(write_study(folder, rest=f"[factors]\n{maps}")).notes
        if note.kind == "warning"
    ]
    assert len(warnings) == 1
    assert all(
        part in warnings[0]
        for part in ("rock.tif", "1, 3, 7, 12", '`kind` under [factors.rock] in study.toml to "category"')
    )


@pytest.mark.usefixtures("without_charts")
def test_ground_that_a_map_does_not_cover_is_scored_and_marked(folder):
    write_vector(folder / "slides.gpkg", steep_points(hills(), where=CODES < 7))
    write_raster(folder / "clay.tif", hills(seed=1)[:, :50])
    result = headscarp.run(
        write_study(folder, rest='[factors]\nclay = { path = "clay.tif", kind = "number" }'), folder / "out"
    )
    assert "4,000 cells without a value (50.0% of the land)" in result.notes["text"].str.cat()
    assert (result.read("applicability")[:, 50:] == 2).all()
    without = headscarp.run(write_study(folder), folder / "without").read()
    assert result.read()[:, 50:].mean() == pytest.approx(without[:, 50:].mean(), abs=0.03)
