"""Files as they really come. Each gives what a clean one does, or a message that names the file, cause and fix."""

import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio.shutil
import shapely
from affine import Affine
from helpers import (
    CRS,
    DATA,
    NORTH,
    WEST,
    area_of,
    command,
    hills,
    layer_of,
    make_grid,
    needs_data,
    steep_points,
    texts,
    write_raster,
    write_study,
    write_vector,
)
from scipy.stats import spearmanr

import headscarp
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.inventory import Footprints, read_landslides
from headscarp.io.dates import parse_dates
from headscarp.io.source import Source
from headscarp.io.tables import read_table
from headscarp.rain import read_network

CODES = np.tile(np.repeat([1, 3, 7, 12], 25), (80, 1))
SCARS = [shapely.box(WEST + x, NORTH - 440, WEST + x + 60, NORTH - 400) for x in (100, 700, 1300)]
CELLS = [[row * 100 + column + step for row in (20, 21) for step in range(3)] for column in (5, 35, 65)]
KINDS = ["岩屑崩滑", "落石", "土石流"]


def heights_of(path, **options):
    area = area_of(path, **options)
    return area.dem.band(area.grid)


def read(path, notes=None, date=None, keep=None, **settings):
    return read_landslides([Source(path, **settings)], make_grid(), Notes() if notes is None else notes, date, keep)


def cells_of(landslides):
    found = Footprints.of(landslides.geometry.to_numpy(), make_grid())
    return sorted(found.cell[found.landslide == number].tolist() for number in range(len(landslides)))


# Rasters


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
def test_a_crs_without_a_code_is_kept(folder, crs):
    clean = headscarp.run(folder, folder / "clean").read()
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


@pytest.mark.parametrize("cell_size_m", [None, 15])
def test_zeros_that_end_in_a_cliff_are_no_land_but_a_low_coast_stays(tmp_path, cell_size_m):
    margin, coast = hills(), np.tile(np.arange(-20, 80, dtype="float32").clip(0), (80, 1))
    margin[:, :20] = 0
    heights = heights_of(write_raster(tmp_path / "dem.tif", margin), cell_size_m=cell_size_m)
    assert np.isnan(heights[:, :19]).all()
    assert np.nanmin(heights) > hills().min() - 5
    assert (heights_of(write_raster(tmp_path / "dem.tif", coast), cell_size_m=cell_size_m)[1:-1, 1:19] == 0).all()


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


def test_a_dem_in_whole_metres_gives_much_the_same_map(folder):
    clean = headscarp.run(folder, folder / "clean")
    write_raster(folder / "dem.tif", hills().round().astype("int16"))
    terraced = headscarp.run(folder, folder / "out")
    assert spearmanr(clean.read().ravel(), terraced.read().ravel()).statistic > 0.97
    assert terraced.scores["auc"]["space"] == pytest.approx(clean.scores["auc"]["space"], abs=0.01)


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


@pytest.mark.parametrize("driver", ["GTiff", "AAIGrid", "ENVI", "EHdr", "netCDF", "HFA"])
def test_a_truncated_raster_is_named(tmp_path, driver):
    path = tmp_path / ("cut.nc" if driver == "netCDF" else "cut.bil")
    rasterio.shutil.copy(write_raster(tmp_path / "whole.tif", hills((200, 200))), path, driver=driver)
    np.testing.assert_allclose(heights_of(path), hills((200, 200)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(DataError, match=rf"{path.name} cannot be read"):
        heights_of(path)


def test_a_mosaic_names_the_tile_that_it_lacks(tmp_path):
    rasterio.shutil.copy(write_raster(tmp_path / "tile.tif", hills()), tmp_path / "dem.vrt", driver="VRT")
    (tmp_path / "tile.tif").unlink()
    with pytest.raises(DataError, match=r"dem\.vrt cannot be read.*tile\.tif"):
        heights_of(tmp_path / "dem.vrt")


# Vectors


def test_empty_3d_multipart_and_mixed_shapes(tmp_path):
    shapes = [shapely.force_3d(SCARS[0], 900), shapely.Polygon(), None, shapely.MultiPolygon([SCARS[1]])]
    shapes += [shapely.GeometryCollection([SCARS[2], SCARS[2].centroid]), shapely.Point(WEST + 10, NORTH - 10)]
    found = read(write_vector(tmp_path / "a.gpkg", shapes), notes := Notes())
    assert cells_of(found) == [[0], *CELLS]
    assert "2 rows without a shape or coordinates (row 2, 3)" in texts(notes)


def test_a_dissolved_inventory_is_taken_apart_but_a_scar_keeps_its_deposit(tmp_path):
    deposit = shapely.box(WEST + 100, NORTH - 500, WEST + 120, NORTH - 480)
    shapes = [shapely.MultiPolygon([*SCARS, deposit]), shapely.MultiPoint([(WEST + 10, NORTH - y) for y in (10, 410)])]
    found = read(write_vector(tmp_path / "a.gpkg", shapes, year=[2009, 2010]), notes := Notes(), "year")
    assert cells_of(found) == [[0], [2000], [*CELLS[0], 2405], *CELLS[1:]]
    assert found["label"].tolist() == ["2009"] * 3 + ["2010"] * 2
    assert "2 rows with parts over 100 m apart, taken as 5 landslides" in texts(notes)


def test_duplicates_in_other_forms_and_landslides_off_the_dem(folder):
    again = [SCARS[0].reverse(), shapely.MultiPolygon([SCARS[1]]), shapely.Point(WEST - 50, NORTH)]
    write_vector(folder / "slides.gpkg", [*SCARS, *again])
    found = headscarp.check(folder)
    assert found.landslides == {"undated": 3}
    assert all(part in texts(found.notes) for part in ("2 duplicates", "1 landslide outside the DEM"))


def test_several_layers(tmp_path):
    for layer, shapes in (("2009", SCARS[:1]), ("empty", []), ("2010", SCARS[1:])):
        gpd.GeoDataFrame(geometry=shapes, crs=CRS).to_file(tmp_path / "a.gpkg", layer=layer)
        if layer == "empty":
            assert cells_of(read(tmp_path / "a.gpkg")) == CELLS[:1]
    with pytest.raises(DataError, match=r"a\.gpkg has the layers 2009, 2010.\nChoose one"):
        read(tmp_path / "a.gpkg")
    assert cells_of(read(tmp_path / "a.gpkg", layer="2010")) == CELLS[1:]
    assert read(tmp_path / "a.gpkg", date="layer", layer="*")["label"].tolist() == ["2009", "2010", "2010"]


def shapefile(folder, encoding="utf-8", kinds=KINDS, field="類型"):
    """In degrees, so that a lost .prj shows."""
    frame = gpd.GeoDataFrame({field: kinds}, geometry=SCARS, crs=CRS).to_crs(4326)
    frame.to_file(folder / "slides.shp", encoding=encoding)
    return folder / "slides.shp"


@pytest.mark.parametrize("inside", ["", "崩塌 2009/data/"])
def test_a_zipped_shapefile(tmp_path, inside):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for file in Source(shapefile(tmp_path)).files():
            archive.write(file, inside + file.name)
            archive.writestr(f"__MACOSX/._{file.name}", "")
    assert cells_of(read(tmp_path / "a.zip", keep={"類型": KINDS[:2]})) == CELLS[:2]


@pytest.mark.parametrize("suffix", [".kml", ".kmz"])
def test_google_earth(tmp_path, suffix):
    rings = (
        " ".join(f"{x},{y},0" for x, y in shape.exterior.coords) for shape in gpd.GeoSeries(SCARS, crs=CRS).to_crs(4326)
    )
    marks = "".join(
        f"<Placemark><name>{year}</name><Polygon><outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates>"
        "</LinearRing></outerBoundaryIs></Polygon></Placemark>"
        for year, ring in enumerate(rings, 2009)
    )
    text = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder/><Folder>{marks}</Folder></Document></kml>'
    (tmp_path / "a.kml").write_text(text)
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", text)
    found = read(tmp_path / f"a{suffix}", date="name")
    assert (cells_of(found), found["start"].dt.year.tolist()) == (CELLS, [2009, 2010, 2011])


@pytest.mark.parametrize("rename", [str.upper, str.title, lambda name: name[:-3] + name[-3:].upper()])
def test_side_files_in_another_case(tmp_path, rename):
    for file in Source(path := shapefile(tmp_path)).files():
        file.rename(file.with_name(file.name if file == path else rename(file.name)))
    assert cells_of(read(path, keep={"類型": KINDS})) == CELLS


def test_a_missing_prj(tmp_path):
    (path := shapefile(tmp_path)).with_suffix(".prj").unlink()
    with pytest.raises(DataError, match=r"(?s)slides\.shp does not overlap.*states no CRS: set --assume-crs"):
        read(path)
    assert cells_of(read(path, assume_crs="EPSG:4326")) == CELLS
    write_vector(path, SCARS).with_suffix(".prj").unlink()
    assert cells_of(read(path, notes := Notes())) == CELLS
    assert "states no CRS, and fits the grid's" in texts(notes)


@pytest.mark.parametrize(
    ("encoding", "field", "kinds"),
    [
        ("cp950", "類型", KINDS),
        ("cp950", "kind", ["崩塌", "a", "b"]),
        ("utf-8", "類型", KINDS),
        ("cp1252", "Höhe", ["Río", "São João", "c"]),
    ],
)
def test_attributes_in_an_encoding_that_no_file_states(tmp_path, encoding, field, kinds):
    (path := shapefile(tmp_path, encoding, kinds, field)).with_suffix(".cpg").unlink()
    assert cells_of(read(path, keep={field: kinds[:2]})) == CELLS[:2]


@pytest.mark.parametrize("crs", [32633, 32651])  # in the second, the swapped latitude is over 90
@pytest.mark.parametrize("name", ["slides.csv", "slides.geojson"])
def test_longitude_and_latitude_swapped(folder, crs, name):
    write_raster(folder / "dem.tif", hills(), crs=f"EPSG:{crs}")
    angles = gpd.GeoSeries(steep_points(hills()), crs=crs).to_crs(4326)
    pd.DataFrame({"lon": angles.y, "lat": angles.x}).to_csv(folder / "slides.csv", index=False)
    write_vector(folder / "slides.geojson", shapely.points(angles.y, angles.x), 4326)
    with pytest.raises(DataError, match=rf"(?s){name} does not overlap.*\(longitude and latitude\) swapped"):
        headscarp.check(write_study(folder, path=name))


# Tables and dates


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1252", text) for text in ("Río", "Höhe", "São João", "T °C", "Peña", "Conceição")),
        *(("cp950", text) for text in ("玉山", "神木村", "雨量")),
        ("gb18030", "站号 时间 雨量"),
    ],
)
def test_short_texts_in_old_encodings(tmp_path, encoding, text):
    (tmp_path / "a.csv").write_bytes(f"id,name\n1,{text}\n".encode(encoding))
    assert read_table(Source(tmp_path / "a.csv"), notes=(notes := Notes()))["name"].tolist() == [text]
    assert f"is read as {encoding}; if names look wrong, set --encoding" in texts(notes)


@pytest.mark.parametrize("total", ["Total,", ",Sum:", "合計,"])
def test_a_row_of_totals_is_no_gauge_and_no_place(tmp_path, total):
    (tmp_path / "a.csv").write_text(f"station,name,2020-07-01,2020-07-02\nA,a,1,2\nB,b,3,4\n{total},4,6\n", "utf-8")
    assert read_network([tmp_path / "a.csv"], notes=(notes := Notes())).names == ["A", "B"]
    assert "1 row of totals (row 4)" in texts(notes)


def test_names_that_only_look_like_totals_are_kept(tmp_path):
    (tmp_path / "a.csv").write_text("station,mm\nSUM,1\nA,2\nB,3\nC,3\naverage,4\nD,5\nE,5\nMean,3\nTotal,18\n")
    assert read_table(Source(tmp_path / "a.csv"))["station"].tolist() == ["SUM", "A", "B", "C", "average", "D", "E"]


def test_attributes_in_an_unknown_encoding_do_not_stop_a_study(tmp_path):
    (path := shapefile(tmp_path, "cp1251", ["Ђурђевак ѓ", "b", "c"], "remark")).with_suffix(".cpg").unlink()
    assert cells_of(read(path)) == CELLS


@pytest.mark.parametrize(
    "column",
    [
        ["40033", "42224"],
        [40033.0, 42224.0],
        ["0980808", "1040808"],
        [980808, 1040808],
        ["98/8/8", "104/08/08"],
        ["98年8月8日", "104年8月8日"],
        ["98.8.8", "104.8.8"],
    ],
)
def test_dates_that_only_their_column_makes_clear(tmp_path, column):
    days = parse_dates(pd.Series(column), Source(tmp_path))
    assert days["start"].dt.strftime("%F").tolist() == ["2009-08-08", "2015-08-08"]
    assert set(days["precision"]) == {"day"}


def test_a_year_of_two_digits_is_never_far_ahead(tmp_path):
    years = parse_dates(pd.Series(["23/08/64", "14/05/97", "14/05/09"]), Source(tmp_path))["start"].dt.year
    assert years.tolist() == [1964, 1997, 2009]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("slides.csv", "lon,lat\n15°00'30\",45°09'", 'the first has "15°00'), ("dem.zip", "", "Unpack it")],
)
def test_files_that_cannot_be_read_say_what_to_do(folder, name, content, message):
    (folder / name).write_text(content, "utf-8")
    with pytest.raises(DataError, match=message):
        (area_of if name == "dem.zip" else read)(folder / name)


def test_a_spreadsheets_day_numbers_with_hours(tmp_path):
    (tmp_path / "a.csv").write_text(
        "time;rain\n" + "".join(f"{40033 + hour / 24:.5f};{hour}\n".replace(".", ",") for hour in range(22, 27))
    )
    hours = read_network([tmp_path / "a.csv"])["a"].to_frame()["mm"]
    assert (hours.index[0], hours.tolist()) == (pd.Timestamp("2009-08-08 22:00"), [22, 23, 24, 25, 26])


def test_ids_keep_their_zeros_and_match_a_list_that_lost_them(tmp_path, monkeypatch):
    monkeypatch.setattr("headscarp.io.tables._CELLS_AT_ONCE", 6)  # so that some parts have no header
    rows = "".join(f"{name},2020-07-0{day},{day}\n" for name in ("007", "1E0010") for day in (1, 2, 3))
    (tmp_path / "rain.csv").write_text(f"station,date,rain\n{rows}")
    (tmp_path / "stations.csv").write_text("station,lon,lat\n7,15,45\n1E0010,15.1,45\n")
    network = read_network([tmp_path / "rain.csv"], tmp_path / "stations.csv")
    assert (network.names, len(network.places[0][1])) == (["007", "1E0010"], 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp950"])
def test_a_study_saved_on_windows_among_awkward_names(folder, encoding):
    clean, home = headscarp.run(folder, folder / "clean").read(), folder / "石門 水庫 [2009] & #1"
    (home / "原始 資料").mkdir(parents=True)
    (folder / "dem.tif").rename(home / "原始 資料/terrain (10%).tif")
    for file in Source(write_vector(folder / "a.shp", steep_points(hills()))).files():
        file.rename(home / f"原始 資料/崩塌地!{file.suffix}")
    text = "[area]\ndem = \"原始 資料\\terrain (10%).tif\"\n[inventory]\npath = '原始 資料\\崩塌地!.shp'\n"
    (home / "研究.toml").write_text(text, encoding, newline="\r\n")
    np.testing.assert_array_equal(headscarp.run(home / "研究.toml", home / "成果 1").read(), clean)


def test_a_name_that_looks_like_an_address_is_written_where_it_says(folder, monkeypatch):
    monkeypatch.chdir(folder)
    before = (folder / "slides.gpkg").read_bytes()
    for _ in range(2):
        assert command("units", "dem.tif", "--out", "new!slides.gpkg").exit_code == 0
    assert (folder / "slides.gpkg").read_bytes() == before
    assert len(read(folder / "new!slides.gpkg")) > 10
