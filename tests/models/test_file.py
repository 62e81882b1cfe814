import io
import json

import numpy as np
import pytest
from helpers.models import SLID, TABLE, altered
from hypothesis import given, settings
from hypothesis import strategies as st

import headscarp
from headscarp import load_model
from headscarp.core.errors import DataError
from headscarp.models import BayesNetwork, CostSensitive, Forest, Logistic, SusceptibilityModel, Tree
from headscarp.models.file import SavedModel

CODES = np.random.default_rng(0).integers(0, 9, (200, 3)).astype(float)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    model = SusceptibilityModel(4, categorical_features=[2], random_state=0).fit(
        CODES, CODES[:, 0] + CODES[:, 2] % 3 > 6
    )
    SavedModel(model, {}).save(path := tmp_path_factory.mktemp("model") / "model.headscarp")
    return path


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
    assert model.predict_proba(CODES).shape == (200, 2)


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


def test_a_newer_format_is_refused(path):
    with pytest.raises(DataError, match="newer Headscarp"):
        load_model(altered(path, lambda members: members.update({"model.json": json.dumps({"format": 99})})))


@pytest.mark.parametrize("model", [Forest(5), Tree(), BayesNetwork(max_parents=2), Logistic()])
def test_each_is_saved_and_maps_like_its_rows(tmp_path, model):
    table = np.c_[np.digitize(TABLE[:, 0], [-1, 0, 1]), np.where(TABLE[:, 1:] > 3, np.nan, TABLE[:, 1:])]
    fitted = CostSensitive(model.set_params(categorical_features=[0]), 5).fit(table, SLID)
    SavedModel(fitted, {}).save(tmp_path / "model.headscarp")
    scores = headscarp.load_model(tmp_path).estimator.predict_map(table.T.reshape(8, 60, 100).astype("f4"))
    np.testing.assert_allclose(scores.ravel(), fitted.predict_proba(table)[:, 1], atol=1e-6)
