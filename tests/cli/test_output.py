"""A careless --out never costs the user a file."""

import pytest
from helpers import command
from helpers.faults import files_in
from helpers.landslides import read_one


@pytest.mark.usefixtures("without_charts")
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


def test_a_name_that_looks_like_an_address_is_written_where_it_says(folder, monkeypatch):
    monkeypatch.chdir(folder)
    before = (folder / "slides.gpkg").read_bytes()
    for _ in range(2):
        assert command("units", "dem.tif", "--out", "new!slides.gpkg").exit_code == 0
    assert (folder / "slides.gpkg").read_bytes() == before
    assert len(read_one(folder / "new!slides.gpkg")) > 10
