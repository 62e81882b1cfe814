import json
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import shapely
from helpers import (
    command,
    example,
    hills,
    make_grid,
    needs_data,
    read_raster,
    steep_points,
    write_raster,
    write_study,
    write_vector,
)

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.core.tasks import watched_by
from headscarp.workflows.prepare import prepare


def test_the_command_writes_a_verified_map(folder):
    dem = hills()
    dem[:10, :10] = -9999
    write_raster(folder / "dem.tif", dem, nodata=-9999)
    done = command("run", write_study(folder, inventory='date = "year"'), "--out", folder / "out")
    assert done.exit_code == 0
    assert "Verified in time" in done.stdout
    with rasterio.open(folder / "out/susceptibility.tif") as dataset:
        assert (dataset.transform, dataset.crs.to_epsg()) == (make_grid().transform, 32633)
        assert dataset.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        scores = dataset.read(1, masked=True)
    assert (scores.mask == (dem == -9999)).all()
    assert 0 < scores.min() < scores.max() < 1
    metrics = json.loads((folder / "out/metrics.json").read_text(encoding="utf-8"))
    with rasterio.open(folder / "out/classes.tif") as dataset:
        counts = np.bincount(dataset.read(1).ravel())
        assert dataset.colormap(1)[5][:3] == (0x67, 0x00, 0x1F)
    assert counts[0] == 100
    np.testing.assert_allclose(counts[1:] / 7900, [row["land_share"] for row in metrics["classes"]])
    np.testing.assert_allclose(counts[1:] / 7900, [0.5, 0.2, 0.15, 0.1, 0.05], atol=0.002)
    assert metrics["verification"]["space"]["model"]["auc"]["low"] > 0.7
    assert [fold["name"] for fold in metrics["verification"]["time"]["folds"]] == ["2012", "2015"]


def test_tiles_and_threads_change_nothing(demo, tmp_path):
    study, first = demo
    second = headscarp.run(study, tmp_path, threads=3, tile_size=75)
    for name in ("susceptibility.tif", "classes.tif", "model.headscarp"):
        assert (first.folder / name).read_bytes() == (tmp_path / name).read_bytes(), name
    assert first.metrics["verification"] == second.metrics["verification"]


def test_the_demo_is_seeded_and_learnable(demo, tmp_path):
    study, result = demo
    headscarp.make_demo(tmp_path, shape=(240, 280))
    np.testing.assert_array_equal(read_raster(tmp_path / "dem.tif"), read_raster(study.parent / "dem.tif"))
    assert (result.scores["low"] > result.scores["slope_alone"]).all()
    assert list(result.scores.index)[:2] == ["space", "time"]


def test_the_demo_leaves_an_edited_study_alone(folder):
    before = (folder / "dem.tif").read_bytes()
    assert command("demo", "--out", folder).exit_code == 2
    assert (folder / "dem.tif").read_bytes() == before


def test_the_saved_model_gives_the_map_again(folder):
    result = headscarp.run(folder, folder / "out")
    data = prepare(headscarp.load_study(folder), Workspace(folder), Notes())
    saved = headscarp.load_model(result.folder)
    table = data.stack.read(data.area.grid).reshape(len(saved.about["factors"]), -1).T
    np.testing.assert_allclose(saved.estimator.predict_proba(table)[:, 1], result.read().ravel(), atol=1e-7)


def test_long_work_reports_progress(folder):
    seen = []
    with watched_by(lambda *step: seen.append(step)):
        headscarp.run(folder, folder / "out", tile_size=50)
    assert [step[1:] for step in seen if step[0] == "Mapping"] == [(done, 4) for done in range(5)]


@pytest.mark.parametrize("case", ["three landslides", "one corner"])
def test_degenerate_studies_run(folder, case):
    corner = np.zeros((80, 100))
    corner[:12, :12] = 1
    points = steep_points(hills(), *((3,) if case == "three landslides" else (30, 0, corner)))
    write_vector(folder / "slides.gpkg", points)
    result = headscarp.run(folder, folder / "out")
    assert len(result.metrics["verification"]["space"]["folds"]) == (3 if case == "three landslides" else 5)
    assert np.isfinite(result.read()).all()
    faults = [finding["check"] for finding in result.metrics["audit"] if finding["is_fault"]]
    assert ("few landslides" if case == "three landslides" else "covers part of the area") in faults


@pytest.mark.parametrize("model", ["", 'recipe = "cost-sensitive"', 'algorithm = "logistic"', 'algorithm = "bayes"'])
def test_one_period_a_constant_factor_and_a_class_without_landslides(folder, model):
    rock = np.tile(np.repeat([1, 2], [80, 20]), (80, 1)).astype("uint8")
    write_vector(folder / "slides.gpkg", steep_points(hills(), where=rock == 1), year=[2009] * 120)
    maps = ""
    for name, kind, values in (
        ("rock", "category", rock),
        ("soil", "category", rock * 0),
        ("depth", "number", rock * 0),
    ):
        write_raster(folder / f"{name}.tif", values)
        maps += f'{name} = {{ path = "{name}.tif", kind = "{kind}" }}\n'
    study = write_study(folder, inventory='date = "year"', rest=f"[factors]\n{maps}[model]\n{model}")
    result = headscarp.run(study, folder / "out")
    warnings = result.notes.query("kind == 'warning'").set_index("source")["text"]
    assert "only one value" in warnings["soil.tif"]
    assert "only one value" in warnings["depth.tif"]
    assert "no test forward in time" in warnings["verification"]
    assert 0 < result.read()[rock == 2].mean() < result.read()[rock == 1].mean()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"path": "slide.gpkg"}, 'Did you mean "slides.gpkg"?'),
        (
            {"inventory": 'date = "Jahr"'},
            'no field "Jahr". Its fields: year.\nSet `date` under [inventory] in study.toml.',
        ),
        ({"area": "cellsize = 10"}, '[area] has an unknown key "cellsize". Did you mean "cell_size"?'),
        ({"rest": "[factor]"}, 'Did you mean "factors"?'),
        ({"rest": '[factors]\nrock = { path = "dem.tif" }'}, "`kind` under [factors.rock] is missing"),
        ({"rest": '[factors]\nrock = { path = "dem.tif", kind = "class" }'}, "should be 'category'"),
        ({"rest": '[factors]\nslope = { path = "dem.tif", kind = "number" }'}, "own factor called slope"),
        ({"rest": '[model]\nrecipe = "defualt"'}, 'Did you mean "default"?'),
        ({"area": 'crs = "UTM"'}, "not a coordinate system"),
        ({"area": 'surveyed = "C:\\Users\\me"'}, "not valid TOML"),
        ({"area": 'surveyed = "slides.gpkg"'}, "no polygon"),
        ({"path": "far.gpkg"}, "far.gpkg does not overlap the area"),
        ({"path": "dem.tif"}, "cannot be read as a vector file"),
    ],
)
def test_mistakes_get_a_message_and_status_2(folder, parts, message):
    write_vector(folder / "far.gpkg", [shapely.Point(1e5, 1e5)])
    done = command("run", write_study(folder, **parts), "--out", folder / "out")
    assert done.exit_code == 2
    assert message in done.stderr


def test_markup_in_names_stays_text(folder):
    write_study(folder, rest='[factors]\n"<script>地質" = { path = "dem.tif", kind = "number" }')
    page = (headscarp.run(folder, folder / "out").folder / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;地質" in page
    assert "<script>地質" not in page


def test_help_loads_no_heavy_library():
    code = "import sys, headscarp.cli; print({'numpy', 'pandas', 'numba', 'dask'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


@needs_data
@pytest.mark.parametrize(("name", "landslides"), [("czech", 149), ("ecuador", 175), ("balakot", 3813)])
def test_the_examples_beat_slope_alone(tmp_path, name, landslides):
    result = headscarp.run(example(name, tmp_path), tmp_path / "out")
    assert result.metrics["samples"]["landslides"] == landslides
    assert result.metrics["verification"]["space"]["gain"]["low"] > 0
