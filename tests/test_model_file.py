import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import command
from hypothesis import given, settings
from hypothesis import strategies as st

from headscarp import load_model
from headscarp.core.errors import DataError
from headscarp.models import SusceptibilityModel
from headscarp.models.file import SavedModel
from headscarp.workflows.saved import About

TABLE = np.random.default_rng(0).integers(0, 9, (200, 3)).astype(float)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    model = SusceptibilityModel(4, categorical_features=[2], random_state=0).fit(
        TABLE, TABLE[:, 0] + TABLE[:, 2] % 3 > 6
    )
    SavedModel(model, {}).save(path := tmp_path_factory.mktemp("model") / "model.headscarp")
    return path


def altered(path, change):
    """A copy of the file, after `change` has had its members."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path.with_name("altered.headscarp"), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path.with_name("altered.headscarp")


@settings(max_examples=300)
@given(st.randoms(use_true_random=False))
def test_a_damaged_file_is_refused_or_still_safe(path, random):
    def damage(members):
        name = random.choice(sorted(members))
        content = bytearray(members[name])
        for _ in range(random.randint(1, 3)):
            content[random.randrange(len(content))] = random.randrange(256)
        members[name] = bytes(content)

    try:
        model = load_model(altered(path, damage)).estimator
    except DataError:
        return
    assert model.predict_proba(TABLE).shape == (200, 2)


def test_a_tree_with_a_loop_is_refused(path):
    def loop(members):
        name = "estimator.trees_.nodes.npy"
        nodes = np.load(io.BytesIO(members[name]))
        nodes[0] = (0, 3, 0, 0)
        np.save(buffer := io.BytesIO(), nodes)
        members[name] = buffer.getvalue()

    with pytest.raises(DataError, match="do not fit together"):
        load_model(altered(path, loop))


def test_a_pickle_is_refused(path):
    np.save(buffer := io.BytesIO(), np.array([{}], object))
    with pytest.raises(DataError, match="allow_pickle"):
        load_model(altered(path, lambda members: members.update({"estimator.surface_.ranks.npy": buffer.getvalue()})))


def test_one_array_named_many_times_is_refused(path):
    def repeat(members):
        header = json.loads(members["model.json"])
        header["estimator"]["fitted"] |= {
            f"copy{number}_": {"array": "estimator.trees_.nodes.npy"} for number in range(9)
        }
        members["model.json"] = json.dumps(header)

    with pytest.raises(DataError, match="damaged"):
        load_model(altered(path, repeat))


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


def test_a_newer_format_is_refused(path):
    with pytest.raises(DataError, match="newer Headscarp"):
        load_model(altered(path, lambda members: members.update({"model.json": json.dumps({"format": 99})})))


def test_a_file_of_format_1_still_opens_and_scores_as_it_did():
    """Never regenerate these two files: they stand for users' models. The model is of a synthetic watershed."""
    data = Path(__file__).parent / "data"
    saved = load_model(data / "format-1.headscarp")
    rows = np.array(About.model_validate(saved.about).ordinary, float)
    expected = np.loadtxt(data / "format-1-scores.txt")
    np.testing.assert_allclose(saved.estimator.predict_proba(rows)[:, 1], expected, atol=1e-4)
