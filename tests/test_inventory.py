import geopandas as gpd
import numpy as np
import pytest
import shapely
from helpers import CRS, DATA, NORTH, WEST, hills, make_grid, needs_data, steep_points, texts, write_vector

import headscarp
from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.inventory import Footprints, by_date, read_landslides
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.workflows.prepare import prepare

GRID = make_grid()


def points(count):
    return shapely.points(WEST + 30 + 40 * np.arange(count), NORTH - 30)


def read(*paths, notes=None, **options):
    return read_landslides([Source(path) for path in paths], GRID, Notes() if notes is None else notes, **options)


def test_small_and_overlapped_landslides_keep_a_cell():
    big, tiny = shapely.box(WEST, NORTH - 40, WEST + 40, NORTH), shapely.box(WEST + 21, NORTH - 3, WEST + 23, NORTH - 1)
    shapes = np.array([big, tiny, big.buffer(-1), points(1)[0], shapely.Point(0, 0)])
    found = Footprints.of(shapes, GRID)
    assert [found.cell[found.landslide == slide].tolist() for slide in range(5)] == [
        [0, 1, 100, 101],
        [1],
        [0, 1, 100, 101],
        [101],
        [],
    ]


@needs_data
def test_no_landslide_of_balakot_is_lost():
    folder = DATA / "areas/balakot"
    shapes = gpd.read_file(folder / "landslides.shp").geometry.make_valid().to_numpy()
    assert Footprints.of(shapes, Raster.open(Source(folder / "AW3D30.tif")).grid).count() == 3819  # one is off the DEM


def test_values_that_are_no_date_are_counted_and_listed(tmp_path):
    years = ["2007", "2007.0", "20077", "Placemark", "Placemark", None, "2009-05-01", "2199"]
    notes = Notes()
    inventory = by_date(read(write_vector(tmp_path / "a.gpkg", points(8), year=years), notes=notes, date="Year"), notes)
    assert [period.name for period in inventory.periods] == ["2007", "2009"]
    assert inventory.period.tolist() == [0, 0, -1, -1, -1, -1, 1, -1]
    for part in ("5 landslides with no valid date", '"Placemark" (2)', '"20077" (1)', "empty (1)", '"2199" (1)'):
        assert part in texts(notes)


def test_days_of_one_year_are_periods(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", points(3), day=["2020-09-01", "2020-07-03", "2020-09-01"])
    assert by_date(read(path, date="day"), Notes()).period.tolist() == [1, 0, 1]


def test_a_file_for_each_year(tmp_path):
    notes = Notes()
    paths = [write_vector(tmp_path / f"slides_{year}.gpkg", points(count)) for year, count in ((2014, 1), (2009, 2))]
    paths.append(write_vector(tmp_path / "2011.gpkg", [shapely.Point(1e5, 1e5)]))
    inventory = by_date(read(*paths, notes=notes, date="filename"), notes)
    assert [inventory.periods[period].name for period in inventory.period] == ["2014", "2009", "2009"]
    assert "2011.gpkg: left out: 1 landslide elsewhere" in texts(notes)


def test_keep_ignores_case_and_number_format(tmp_path):
    path = write_vector(
        tmp_path / "a.gpkg", points(4), Type=["Slide", "flow ", "fall", "slide"], sure=[1.0, 1.0, 1.0, 0.0]
    )
    assert len(read(path, keep={"type": ["slide", "flow"], "sure": [True]})) == 2
    with pytest.raises(DataError, match="its values are Slide, fall, flow, slide"):
        read(path, keep={"type": ["topple"]})


def test_a_table_with_absences_needs_keep(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(f"x,y,landslide\n{WEST + 5},{NORTH - 5},TRUE\n{WEST + 50},{NORTH - 5},FALSE\n,,TRUE\n")
    with pytest.raises(DataError, match="without a landslide"):
        read(path)
    notes = Notes()
    assert read(path, notes=notes, keep={"landslide": [True]}).geometry.x.tolist() == [WEST + 5]
    assert "1 row without a shape or coordinates (row 4)" in texts(notes)


def test_longitude_and_latitude_in_a_table(tmp_path):
    angles = gpd.GeoSeries(points(2), crs=CRS).to_crs(4326)
    rows = "".join(f"{point.y},{point.x}\n" for point in angles)
    (tmp_path / "a.csv").write_text(f"Latitude (deg),Longitude (deg)\n{rows}")
    np.testing.assert_allclose(read(tmp_path / "a.csv").geometry.x, [WEST + 30, WEST + 70])
    (tmp_path / "a.csv").write_text(f"y,x\n{rows}")
    with pytest.raises(DataError, match="assume-crs"):
        read(tmp_path / "a.csv")


def test_duplicates_and_invalid_shapes_are_counted(tmp_path):
    bow_tie = shapely.Polygon(np.array([(0, 0), (90, -90), (90, 0), (0, -90)]) + [WEST, NORTH])
    notes = Notes()
    landslides = read(write_vector(tmp_path / "a.gpkg", [bow_tie, bow_tie, *points(1)]), notes=notes)
    assert landslides.area.tolist() == [90 * 90 / 2, 0]
    assert "1 duplicate" in texts(notes)
    assert "2 invalid shapes" in texts(notes)


def test_midnight_alone_is_a_day_and_zones_are_converted(tmp_path):
    days = write_vector(tmp_path / "a.gpkg", points(2), day=np.array(["2020-07-01", "2020-07-03"], "datetime64[ms]"))
    assert read(days, date="day")["precision"].tolist() == ["day", "day"]
    times = write_vector(tmp_path / "b.gpkg", points(1), day=["2020-07-01T20:00Z"])
    assert read(times, date="day", local_offset_s=8 * 3600)["start"][0].isoformat() == "2020-07-02T04:00:00"


def test_an_outline_mapped_again_is_not_a_new_landslide(tmp_path):
    scars = shapely.buffer(points(2), 15)
    found = read(write_vector(tmp_path / "a.gpkg", [*scars, scars[0]], year=[2012, 2012, 2011]), date="year")
    assert found["label"].tolist() == ["2012", "2011"]


def test_a_huge_inventory_gives_fewer_cells_of_every_landslide(folder, monkeypatch):
    write_vector(folder / "slides.gpkg", shapely.buffer(steep_points(hills()), 60))
    monkeypatch.setattr("headscarp.sampling.samples._MOST_LANDSLIDE_ROWS", 650)
    samples = prepare(headscarp.load_study(folder), Workspace(folder), notes := Notes()).samples
    assert np.bincount(samples.landslide[samples.is_landslide]).tolist() == [5] * 120
    assert "at most 5 cells" in texts(notes)
