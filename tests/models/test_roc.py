import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from headscarp.models.roc import Ranking


@given(st.integers(0, 10_000))
def test_auc_and_curve_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    is_landslide, weight = np.arange(400) < 60, rng.uniform(0.1, 1, 400)
    score = (rng.normal(size=400) + is_landslide).round(seed % 3)
    ranking = Ranking(score, is_landslide, weight, np.zeros(400))
    assert ranking.auc == pytest.approx(roc_auc_score(is_landslide, score, sample_weight=weight))
    assert np.trapezoid(ranking.success_curve(), dx=0.01) == pytest.approx(ranking.auc, abs=0.005)


def test_the_interval_covers_the_truth_when_blocks_are_alike_inside():
    rng, covered = np.random.default_rng(0), []
    block, is_landslide = np.repeat(np.arange(40), 50), np.tile(np.arange(50) < 10, 40)
    truth = 0.7182  # the chance that N(1, 1.5) exceeds N(0, 1.5)
    for _ in range(400):
        score = is_landslide + rng.normal(size=2000) + rng.normal(0, 0.5**0.5, 80)[2 * block + is_landslide]
        estimate = Ranking(score, is_landslide, np.ones(2000), np.zeros(2000)).estimate(block)
        covered.append(estimate.low < truth < estimate.high)
    assert 0.92 < np.mean(covered) < 0.98
