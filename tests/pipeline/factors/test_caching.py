"""Factors are computed once for their inputs and settings, and never served stale."""

import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import make_grid, read_raster, write_study
from helpers.caching import MOSAIC_SETTINGS, change_a_mosaic_tile_but_not_its_date, computed

import headscarp
from headscarp.core.tasks import watched_by

pytestmark = pytest.mark.usefixtures("without_report")
FACTORS = {"Reading the DEM", "Terrain", "Reading clay.vrt", "Reading sand.tif"}


def assert_as_if_fresh(mosaic_study):
    computed(mosaic_study, "fresh")
    maps = [read_raster(mosaic_study.parent / name / "susceptibility.tif") for name in ("out", "fresh")]
    np.testing.assert_array_equal(*maps)


def test_another_model_recomputes_no_factor(mosaic_study):
    assert set(computed(mosaic_study)) >= FACTORS
    write_study(mosaic_study.parent, rest=MOSAIC_SETTINGS + "trees = 20")
    assert not FACTORS & set(computed(mosaic_study))
    assert_as_if_fresh(mosaic_study)


def declare_a_scale_in_a_side_file(folder):
    band = '<PAMRasterBand band="1"><Scale>-1</Scale></PAMRasterBand>'
    (folder / "sand.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")


@pytest.mark.parametrize(
    ("change", "again"),
    [
        (change_a_mosaic_tile_but_not_its_date, {"Reading clay.vrt"}),
        (declare_a_scale_in_a_side_file, {"Reading sand.tif"}),
        (lambda folder: write_study(folder, rest=MOSAIC_SETTINGS + "scales_m = [45, 60]"), {"Terrain"}),
        (lambda folder: write_study(folder, area='height_unit = "ft"', rest=MOSAIC_SETTINGS), FACTORS),
    ],
)
def test_a_change_recomputes_what_depends_on_it(mosaic_study, change, again):
    computed(mosaic_study)
    change(mosaic_study.parent)
    assert FACTORS & set(computed(mosaic_study)) == again
    assert_as_if_fresh(mosaic_study)


def test_tiles_that_were_cut_short_are_computed_again(mosaic_study):
    computed(mosaic_study)
    for tile in (mosaic_study.parent / "out").glob(".headscarp/cache/*/0_0"):
        tile.write_bytes(tile.read_bytes()[:100])
    assert set(computed(mosaic_study)) >= FACTORS - {"Terrain"}
    assert_as_if_fresh(mosaic_study)


KILLED_WHILE_MAPPING = """
import sys, psutil, headscarp
from headscarp.core.tasks import watched_by
with watched_by(lambda label, done, _: (label, done) == ("Mapping", 5) and psutil.Process().kill()):
    headscarp.run(*sys.argv[1:], tile_size=32)
"""


def test_a_killed_run_resumes(mosaic_study):
    assert subprocess.run(
        [sys.executable, "-c", KILLED_WHILE_MAPPING, mosaic_study, mosaic_study.parent / "out"]
    ).returncode
    assert not list((mosaic_study.parent / "out").glob("*.tif"))
    pieces = computed(mosaic_study, tile_size=32)
    assert not FACTORS & set(pieces)
    assert pieces["Mapping"] <= len(make_grid().tiles((32, 32))) - 5
    assert_as_if_fresh(mosaic_study)


def test_units_streams_and_image_fits_are_cached_and_lent_to_forecasts(short_study, tmp_path):
    study = short_study
    text = study.read_text().replace("\nrivers =", "\n# rivers =")
    study.write_text(text + '[units]\nkind = "slope"\n[model]\ntrees = 10\nbackground = 4000\nstreams = true\n')
    stages = {"Cutting slope units", "Choosing the units' size", "Routing water", "Distance to streams", "Terrain"}
    assert set(computed(study)) >= stages
    notes = headscarp.Result(study.parent, json.loads((study.parent / "out/metrics.json").read_text())).notes
    assert not stages & set(computed(study))
    again = headscarp.Result(study.parent, json.loads((study.parent / "out/metrics.json").read_text()))
    assert again.notes.equals(notes)
    storm, maps = {key: again.metrics["samples"]["periods"][3][key] for key in ("start", "end")}, []
    for is_cached in (True, False):
        labels = set()
        with watched_by(lambda label, *_, labels=labels: labels.add(label)):
            maps.append(headscarp.forecast(study.parent / "out", tmp_path / "storm", report=False, **storm).read())
        assert ("Terrain" not in labels) == is_cached
        headscarp.cache(study.parent / "out", clear=True)
    np.testing.assert_array_equal(*maps)
