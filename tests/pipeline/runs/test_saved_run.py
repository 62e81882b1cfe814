import json
import shutil

import numpy as np
import pytest
import rasterio
from helpers import NORTH, WEST, command
from helpers.caching import change_a_mosaic_tile_but_not_its_date
from helpers.models import altered
from helpers.samples import prepared
from hypothesis import given, settings
from hypothesis import strategies as st

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace


@pytest.mark.usefixtures("without_report")
def test_a_model_knows_when_a_tile_of_its_mosaic_has_changed(mosaic_study):
    result = headscarp.run(mosaic_study, mosaic_study.parent / "out")
    assert any(name.endswith("tile.tif") for name in result.metrics["inputs"])
    with rasterio.open(mosaic_study.with_name("clay.vrt"), "r+") as mosaic:
        mosaic.build_overviews([2])
    assert len(headscarp.explain(result.folder, WEST + 500, NORTH - 500))
    change_a_mosaic_tile_but_not_its_date(mosaic_study.parent)
    with pytest.raises(headscarp.HeadscarpError, match="have changed"):
        headscarp.explain(result.folder, WEST + 500, NORTH - 500)


@settings(max_examples=100)
@given(st.randoms(use_true_random=False), st.sampled_from([None, -1, 0, 10**12, 1e308, "x", [], {}, [[-9]], [0.5]]))
def test_any_value_in_the_header_gives_a_forecast_or_a_message(demo, tmp_path_factory, random, value):
    def change(members):
        header = json.loads(members["model.json"])
        parent, key = header, random.choice(["about", "about", "estimator"])
        while isinstance(parent[key], dict | list) and parent[key] and random.random() < 0.9:
            parent = parent[key]
            key = random.choice(sorted(parent) if isinstance(parent, dict) else range(len(parent)))
        parent[key] = value
        members["model.json"] = json.dumps(header)

    run = shutil.copytree(demo[1].folder, tmp_path_factory.mktemp("run") / "run", ignore=shutil.ignore_patterns(".*"))
    altered(run / "model.headscarp", change).replace(run / "model.headscarp")
    done = command("forecast", run, "--total", 300, "--no-report", "--out", run.with_name("storm"))
    assert done.exit_code == (2 if "Error: " in done.stderr else 0)


def test_the_saved_model_gives_the_map_again(folder, plain_run):
    data = prepared(headscarp.load_study(folder), Workspace(folder), Notes())
    saved = headscarp.load_model(plain_run.folder)
    table = data.table.stack.read(data.table.grid).reshape(len(saved.about["factors"]), -1).T
    np.testing.assert_allclose(saved.estimator.predict_proba(table)[:, 1], plain_run.read().ravel(), atol=1e-7)
