"""Factors are computed once for their inputs and settings, and never served stale."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import rasterio.shutil
from helpers import NORTH, WEST, command, hills, make_grid, read_raster, write_raster, write_study

import headscarp
from headscarp.core.errors import OutputError
from headscarp.core.tasks import watched_by

MAPS = '[factors]\nclay = { path = "clay.vrt", kind = "number" }\nsand = { path = "sand.tif", kind = "number" }\n'
FACTORS = {"Reading the DEM", "Terrain", "Reading clay.vrt", "Reading sand.tif"}


@pytest.fixture
def study(folder):
    write_raster(folder / "tile.tif", hills(seed=1))
    rasterio.shutil.copy(folder / "tile.tif", folder / "clay.vrt", driver="VRT")
    write_raster(folder / "sand.tif", hills(seed=2))
    return write_study(folder, rest=MAPS)


def computed(study, out="out", **options):
    """How many pieces each stage of a run had to do."""
    pieces = {}
    with watched_by(lambda label, _, total: pieces.update({label: total})):
        headscarp.run(study, study.parent / out, **options)
    return pieces


def assert_as_if_fresh(study):
    computed(study, "fresh")
    maps = [read_raster(study.parent / name / "susceptibility.tif") for name in ("out", "fresh")]
    np.testing.assert_array_equal(*maps)


def test_another_model_recomputes_no_factor(study):
    assert set(computed(study)) >= FACTORS
    write_study(study.parent, rest=MAPS + "[model]\ntrees = 20")
    assert not FACTORS & set(computed(study))
    assert_as_if_fresh(study)


def change_a_mosaic_tile_but_not_its_date(folder):
    before = (folder / "tile.tif").stat()
    write_raster(folder / "tile.tif", hills(seed=9))
    os.utime(folder / "tile.tif", ns=(before.st_atime_ns, before.st_mtime_ns))


def declare_a_scale_in_a_side_file(folder):
    band = '<PAMRasterBand band="1"><Scale>-1</Scale></PAMRasterBand>'
    (folder / "sand.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")


@pytest.mark.parametrize(
    ("change", "again"),
    [
        (change_a_mosaic_tile_but_not_its_date, {"Reading clay.vrt"}),
        (declare_a_scale_in_a_side_file, {"Reading sand.tif"}),
        (lambda folder: write_study(folder, rest=MAPS + "[model]\nscales_m = [45, 60]"), {"Terrain"}),
        (lambda folder: write_study(folder, area='height_unit = "ft"', rest=MAPS), FACTORS),
    ],
)
def test_a_change_recomputes_what_depends_on_it(study, change, again):
    computed(study)
    change(study.parent)
    assert FACTORS & set(computed(study)) == again
    assert_as_if_fresh(study)


def test_tiles_that_were_cut_short_are_computed_again(study):
    computed(study)
    for tile in (study.parent / "out").glob(".headscarp/cache/*/0_0"):
        tile.write_bytes(tile.read_bytes()[:100])
    assert set(computed(study)) >= FACTORS - {"Terrain"}
    assert_as_if_fresh(study)


KILLED_WHILE_MAPPING = """
import sys, psutil, headscarp
from headscarp.core.tasks import watched_by
with watched_by(lambda label, done, _: (label, done) == ("Mapping", 5) and psutil.Process().kill()):
    headscarp.run(*sys.argv[1:], tile_size=32)
"""


def test_a_killed_run_resumes(study):
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_MAPPING, study, study.parent / "out"]).returncode
    assert not list((study.parent / "out").glob("*.tif"))
    pieces = computed(study, tile_size=32)
    assert not FACTORS & set(pieces)
    assert pieces["Mapping"] <= len(make_grid().tiles((32, 32))) - 5
    assert_as_if_fresh(study)


def test_the_cache_holds_one_study_and_can_be_cleared(study):
    out = study.parent / "out"
    computed(study)
    size = headscarp.cache(out)
    change_a_mosaic_tile_but_not_its_date(study.parent)
    computed(study)
    assert headscarp.cache(out) == size > 0
    assert "Cleared" in command("cache", out, "--clear").output
    assert headscarp.cache(out) == 0
    assert (out / "susceptibility.tif").exists()


def test_a_run_that_cannot_fit_is_refused_before_any_work(study, monkeypatch):
    usage = shutil.disk_usage(study.parent)._replace(free=1000)
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    with pytest.raises(OutputError, match="GiB of disk"):
        computed(study)
    assert headscarp.cache(study.parent / "out") == 0


def test_units_streams_and_image_fits_are_cached_and_lent_to_forecasts(demo, tmp_path):
    study = shutil.copytree(demo[0].parent, tmp_path / "shed", ignore=shutil.ignore_patterns("results")) / "study.toml"
    text = study.read_text().replace("\nrivers =", "\n# rivers =")
    study.write_text(text + '[units]\nkind = "slope"\n[model]\ntrees = 10\nstreams = true\n')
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


def test_a_model_knows_when_a_tile_of_its_mosaic_has_changed(study):
    result = headscarp.run(study, study.parent / "out")
    assert any(name.endswith("tile.tif") for name in result.metrics["inputs"])
    with rasterio.open(study.with_name("clay.vrt"), "r+") as mosaic:
        mosaic.build_overviews([2])
    assert len(headscarp.explain(result.folder, WEST + 500, NORTH - 500))
    change_a_mosaic_tile_but_not_its_date(study.parent)
    with pytest.raises(headscarp.HeadscarpError, match="have changed"):
        headscarp.explain(result.folder, WEST + 500, NORTH - 500)
