from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headscarp.core.errors import DataError
from headscarp.io.dates import parse_dates
from headscarp.io.numbers import parse_numbers
from headscarp.io.source import Source
from headscarp.io.tables import read_table

CLEAN = "x,y,place\n1200.5,30.25,Café\n1300,31,Gorge\n"
SOURCE = Source(Path("table.csv"))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", "  ").encode(),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("\n", ",,\n,,,,\n\n").encode(),
        f"Landslides of 2020\nExported,yesterday\n\n{CLEAN}".encode(),
        'x,y,place\n"1,200.5","30.25","Café"\nx,y,place\n"1,300",31,Gorge'.encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content)
    table = read_table(Source(tmp_path / "table.csv"), {"x", "y"})
    assert list(table) == ["x", "y", "place"]
    assert table["place"].tolist() == ["Café", "Gorge"]
    assert [parse_numbers(table[name], SOURCE).tolist() for name in "xy"] == [[1200.5, 1300], [30.25, 31]]


def test_a_workbook_with_a_title_and_a_notes_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="Notes", header=False, index=False)
        rows = [["Survey", "", ""], [""] * 3, ["x", "y", "day"], [1.5, 2, pd.Timestamp("2020-03-04")]]
        pd.DataFrame(rows).to_excel(book, sheet_name="Data", header=False, index=False)
    table = read_table(Source(tmp_path / "table.xlsx"), {"x", "y"})
    assert parse_numbers(table["x"], SOURCE).tolist() == [1.5]
    assert parse_dates(table["day"], SOURCE)["start"].tolist() == [pd.Timestamp("2020-03-04")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "is empty"), ("x,y,x\n1,2,3\n", "more than one column"), ("x,y\n1,2\n3,4,5\n6,7\n", "row 3")],
)
def test_a_broken_table_names_the_cause(tmp_path, content, cause):
    (tmp_path / "table.csv").write_text(content)
    with pytest.raises(DataError, match=cause):
        read_table(Source(tmp_path / "table.csv"), {"x", "y"})


def test_an_empty_workbook_or_list_is_called_empty(tmp_path):
    pd.DataFrame().to_excel(tmp_path / "table.xlsx")
    (tmp_path / "table.json").write_text("[]")
    for name in ("table.xlsx", "table.json"):
        with pytest.raises(DataError, match="is empty"):
            read_table(Source(tmp_path / name))


def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path):
    (tmp_path / "table.csv").write_text("x,place\n1,Río\n2,令嘎菲刽\n", encoding="utf-8")
    assert read_table(Source(tmp_path / "table.csv"))["place"].tolist() == ["Río", "令嘎菲刽"]


def test_numbers():
    column = pd.Series(["1.234,5", "1 000", "\u22122,5", "n/a", "", "1e3", "inf"])
    np.testing.assert_array_equal(parse_numbers(column, SOURCE), [1234.5, 1000, -2.5, np.nan, np.nan, 1000, np.nan])
    with pytest.raises(DataError, match="decimal comma or a thousands comma"):
        parse_numbers(pd.Series(["1,234", "12"]), SOURCE)


@pytest.mark.parametrize(
    "text",
    [
        *("2004-08-23", "2004/8/23", "2004.08.23", "20040823", "23/08/2004", "8/23/2004", "23.8.2004", "8/23/04"),
        *(
            "23 Aug 2004",
            "23-Aug-04",
            "August 23, 2004",
            "Monday, 23rd August 2004",
            "2004年8月23日",
            "民國93年8月23日",
        ),
        *("093/08/23", "2004-08-23T00:00:00Z", "2004-08-22 24:00", "8/23/2004 12:00 AM", " 2004-08-23 "),
    ],
)
def test_one_day_in_many_spellings(text):
    assert parse_dates(pd.Series([text]), SOURCE)["start"][0] == pd.Timestamp("2004-08-23")


@pytest.mark.parametrize(
    "value", ["20077", "Placemark", "", None, 0, 9999, 2005.5, "2005-2006", "2004-02-30", "1899-12-30", 38222]
)
def test_what_is_no_date_is_never_guessed(value):
    assert parse_dates(pd.Series([value, "2005"]), SOURCE)["start"].isna().tolist() == [True, False]


def test_day_and_month_are_settled_by_the_column_or_the_user():
    assert parse_dates(pd.Series(["01/02/2024", "01/13/2024"]), SOURCE)["start"][0].month == 1
    assert parse_dates(pd.Series(["01/02/2024"]), Source(SOURCE.path, day_first=True))["start"][0].month == 2
    with pytest.raises(DataError, match="day-first or month-first"):
        parse_dates(pd.Series(["01/02/2024", "03/04/2024"]), SOURCE)
    with pytest.raises(DataError, match="mix"):
        parse_dates(pd.Series(["13/02/2024", "02/14/2024"]), SOURCE)
