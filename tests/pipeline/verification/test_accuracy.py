import numpy as np
import pytest
from helpers.models import SLID
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score, roc_auc_score

from headscarp.pipeline.verification.accuracy import Accuracy


def test_measures_equal_scikit_learns():
    score = (SLID * 0.2 + np.random.default_rng(0).random(6000) * 0.8).round(1)
    found, flagged = Accuracy.of(score, SLID == 1, 0.5).columns(), score >= 0.5
    assert found["auc"] == pytest.approx(roc_auc_score(SLID, score))
    assert found["kappa"] == pytest.approx(cohen_kappa_score(SLID, flagged))
    for name, label in (("landslide", 1), ("other", 0)):
        assert found[f"users_accuracy_{name}"] == pytest.approx(precision_score(SLID, flagged, pos_label=label))
        assert found[f"producers_accuracy_{name}"] == pytest.approx(recall_score(SLID, flagged, pos_label=label))
