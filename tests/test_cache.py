"""Factors are computed once for their inputs and settings, and never served stale."""

import os
import shutil

import numpy as np
import pytest
import rasterio.shutil
from helpers import command, hills, make_grid, read_raster, write_raster, write_study

import headscarp
from headscarp.errors import OutputError
from headscarp.tasks import watched_by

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


def test_an_interrupted_run_resumes(study):
    def interrupt(label, done, _):
        if (label, done) == ("Mapping", 5):
            raise KeyboardInterrupt

    with watched_by(interrupt), pytest.raises(KeyboardInterrupt):
        headscarp.run(study, study.parent / "out", tile_size=32)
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
