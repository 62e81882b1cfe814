import numpy as np
from helpers.samples import made_up_samples

from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.verification.importance import related_groups


def test_importance_finds_the_cause_and_groups_its_twin(known):
    first, *rest = known.metrics["importance"]
    assert sorted(first["factors"]) == ["clay", "twin"]
    assert first["loss"] > 0.2 > 0.03 > max(row["loss"] for row in rest)
    curve = known.metrics["responses"][0]
    assert np.diff(curve["score"]).min() > -0.01
    assert curve["rate"][-1] > 4 > 0.3 > curve["rate"][0]


def test_rain_is_one_group_and_joins_no_ground_however_alike():
    height, other = np.random.default_rng(0).random((2, 500))
    factors = [Factor("elevation"), Factor("total_idw", "rain"), Factor("imax_idw", "rain")]
    groups = related_groups(made_up_samples(factors, np.column_stack([height, height, other]), 100))
    assert sorted(map(sorted, groups)) == [[0], [1, 2]]
