from datetime import datetime

import shapely
from helpers import hills, make_grid, steep_points, texts, write_vector
from helpers.landslides import points, read_all

from headscarp.core.notes import Notes
from headscarp.inventory import Period, by_date, by_event, read_landslides
from headscarp.io.source import Source


def test_values_that_are_no_date_are_counted_and_listed(tmp_path):
    years = ["2007", "2007.0", "20077", "Placemark", "Placemark", None, "2009-05-01", "2199"]
    notes = Notes()
    inventory = by_date(
        read_all(write_vector(tmp_path / "a.gpkg", points(8), year=years), notes=notes, date="Year"), notes
    )
    assert [period.name for period in inventory.periods] == ["2007", "2009"]
    assert inventory.period.tolist() == [0, 0, -1, -1, -1, -1, 1, -1]
    for part in ("5 landslides with no valid date", '"Placemark" (2)', '"20077" (1)', "empty (1)", '"2199" (1)'):
        assert part in texts(notes)


def test_days_of_one_year_are_periods(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", points(3), day=["2020-09-01", "2020-07-03", "2020-09-01"])
    assert by_date(read_all(path, date="day"), Notes()).period.tolist() == [1, 0, 1]


def test_a_file_for_each_year(tmp_path):
    notes = Notes()
    paths = [write_vector(tmp_path / f"slides_{year}.gpkg", points(count)) for year, count in ((2014, 1), (2009, 2))]
    paths.append(write_vector(tmp_path / "2011.gpkg", [shapely.Point(1e5, 1e5)]))
    inventory = by_date(read_all(*paths, notes=notes, date="filename"), notes)
    assert [inventory.periods[period].name for period in inventory.period] == ["2014", "2009", "2009"]
    assert "2011.gpkg: left out: 1 landslide elsewhere" in texts(notes)


def test_landslides_join_by_name_or_date(tmp_path):
    labels = ["aere ", "2004-08-26", "2004-08-27", "2005", "2004", "Earthquake", "2005-07-20 06:00"]
    path = write_vector(tmp_path / "a.gpkg", steep_points(hills(), 7), when=labels)
    spans = {
        "Haitang": ("2005-07-17", "2005-07-21"),
        "Aere": ("2004-08-23", "2004-08-27"),
        "Mindulle": ("2004-07-01", "2004-07-05"),
    }
    events, notes = [Period(name, *map(datetime.fromisoformat, span)) for name, span in spans.items()], Notes()
    inventory = by_event(read_landslides([Source(path)], make_grid(), notes, "when"), events, notes)
    assert inventory.period.tolist() == [0, 0, -1, 1, -1, -1, 1]
    assert "1 storm whose landslides may be among" in texts(notes)
    assert "3 landslides in no storm" in texts(notes)
