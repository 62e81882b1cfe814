"""Text is read in the encoding that the user states, or else in the one that is detected."""

import geopandas as gpd
import pytest
import shapely

from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.io.source import Source
from headscarp.io.tables import read_table, read_text
from headscarp.io.vectors import read_features
from headscarp.pipeline.study.loading import load_study

# A field's name, then its values.
PLACES = {
    "cp1252": ["Höhe", "Río", "São João", "Forlì"],
    "cp950": ["測站", "阿里山", "恒春", "石門\uff5e霞雲"],
    "gb18030": ["地点", "汶川", "都江堰", "泥石流"],
    "cp932": ["地区名", "広島", "地すべり", "髙千穂①"],
    "cp949": ["지역", "우면산", "춘천", "산사태"],
    "utf-8": ["地点", "Río", "우면산", "地すべり"],
}


def write_table(folder, encoding, field, *values):
    rows = [f"{field},mm", *(f"{value},1.5" for value in values)]
    (folder / "a.csv").write_text("\n".join(rows), encoding)
    return folder / "a.csv"


def write_shapefile(folder, encoding, field, *values):
    points = [shapely.Point(number, 0) for number in range(len(values))]
    gpd.GeoDataFrame({field: values}, geometry=points, crs=32651).to_file(folder / "a.shp", encoding=encoding)
    (folder / "a.cpg").unlink()
    return folder / "a.shp"


def first_column(path, encoding=None, notes=None):
    read = read_table if path.suffix == ".csv" else read_features
    column = read(Source(path, encoding=encoding), notes=notes).iloc[:, 0]
    return [column.name, *column]


either_format = pytest.mark.parametrize("write", [write_table, write_shapefile])


@either_format
@pytest.mark.parametrize("encoding", PLACES)
def test_an_encoding_is_detected_and_a_guess_is_noted(tmp_path, write, encoding):
    notes = Notes()
    assert first_column(write(tmp_path, encoding, *PLACES[encoding]), notes=notes) == PLACES[encoding]
    assert [f"is read as {encoding};" in note.text for note in notes] == ([] if encoding == "utf-8" else [True])


@either_format
@pytest.mark.parametrize(
    ("encoding", "stated", "places"),
    [
        ("cp1251", "windows-1251", ["место", "Сочи"]),
        ("cp1252", "latin_1", PLACES["cp1252"]),
        ("cp949", "euc_kr", PLACES["cp949"]),
        ("utf-8", "utf-8-sig", PLACES["utf-8"]),
    ],
)
def test_a_stated_encoding_is_used_without_a_note(tmp_path, write, encoding, stated, places):
    notes = Notes()
    assert first_column(write(tmp_path, encoding, *places), stated, notes) == places
    assert not notes


@pytest.mark.parametrize(
    ("encoding", "stated"),
    [
        *(("utf-8", stated) for stated in (None, "utf-8", "utf-8-sig")),
        *(("utf-16-le", stated) for stated in (None, "utf-16", "utf-16-le")),
        ("utf-16-be", None),
    ],
)
def test_a_byte_order_mark_is_no_part_of_the_text(tmp_path, encoding, stated):
    path = write_table(tmp_path, encoding, "\ufeffname", "Río")
    assert read_text(Source(path, encoding=stated)).startswith("name,")
    assert first_column(path, stated) == ["name", "Río"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_that_contradicts_the_stated_encoding(tmp_path, encoding):
    with pytest.raises(DataError, match=r"a\.csv is not latin1 text"):
        first_column(write_table(tmp_path, encoding, "name", "Río"), "latin1")


@either_format
@pytest.mark.parametrize("stated", ["ansi-ish", "base64"])
def test_an_unknown_encoding_is_refused(tmp_path, write, stated):
    with pytest.raises(DataError, match=rf'"{stated}", given for a\.\w+, is not a known text encoding'):
        first_column(write(tmp_path, "utf-8", "name", "Alishan"), stated)


@either_format
@pytest.mark.parametrize(("encoding", "stated"), [("cp950", "utf-8"), ("cp932", "cp950")])
def test_a_wrong_encoding_is_refused(tmp_path, write, encoding, stated):
    with pytest.raises(DataError, match=rf"a\.\w+ is not {stated} text.\nCorrect .*encoding"):
        first_column(write(tmp_path, encoding, *PLACES[encoding]), stated)


def test_a_wrong_cpg_is_refused_until_the_encoding_is_stated(tmp_path):
    path = write_shapefile(tmp_path, "cp950", *PLACES["cp950"])
    path.with_suffix(".cpg").write_text("UTF-8")
    with pytest.raises(DataError, match=r"a\.shp is not text in a known encoding"):
        first_column(path)
    assert first_column(path, "cp950") == PLACES["cp950"]


def test_a_character_cut_in_two_by_the_width_of_a_field_is_left_out(tmp_path):
    path = write_shapefile(tmp_path, "cp950", "kind", "土石流", None, "fall")
    dbf, last = path.with_suffix(".dbf"), "流".encode("cp950")
    dbf.write_bytes(dbf.read_bytes().replace(last, last[:1] + b" "))
    kinds = read_features(Source(path, encoding="cp950"))["kind"]
    assert kinds.fillna("none").tolist() == ["土石", "none", "fall"]


@pytest.mark.parametrize("start", ["", "\x1b", "# coding: latin-1\n"])
@pytest.mark.parametrize("name", ["é", "玉山"])
def test_utf8_whose_first_character_beyond_ascii_comes_late(tmp_path, start, name):
    text = start + "station,time,mm\n" + "A,2020-07-01 00:00,1.5\n" * 200_000 + f"{name},2020-07-01 00:00,1\n"
    (tmp_path / "a.csv").write_bytes(text.encode())
    notes = Notes()
    assert read_text(Source(tmp_path / "a.csv"), notes)[-30:] == text[-30:]
    assert not notes


@pytest.mark.parametrize(
    "text", ["", "a,b\n1,2\n\x1a", "a,b\n" + "1,2\n" * 99 + "\x1a", "a\n+AGEAYgBj-\n", "GIF89a,é\n"]
)
def test_utf8_that_looks_like_something_else(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    notes = Notes()
    assert read_text(Source(tmp_path / "a.csv"), notes) == text
    assert not notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_long_study_file_with_one_accent_at_its_end(tmp_path, encoding):
    comments = "# encoding: cp950\n" * 20_000
    text = f'{comments}name = "Río"\n[area]\ndem = "dem.tif"\n[inventory]\npath = "slides.csv"\n'
    (tmp_path / "study.toml").write_text(text, encoding)
    assert load_study(tmp_path).name == "Río"


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Medellín", "Peñol"]),
        ("cp1252", ["Zürich", "Genève"]),
        ("cp950", ["復興", "巴陵"]),
        ("gb18030", ["汶川", "映秀"]),
        ("cp932", ["熊本", "阿蘇"]),
        ("cp949", ["우면산", "춘천"]),
    ],
)
def test_two_names_above_thousands_of_numbers_are_read(tmp_path, encoding, names):
    path = tmp_path / "gauges.csv"
    path.write_text(",".join(["time", *names]) + "\n2020-06-01 01:00,5,6" * 2000, encoding)
    assert list(read_table(Source(path)).columns) == ["time", *names]
