import numpy as np
import pytest
from helpers.models import SLID, TABLE, TEST, TRAIN
from sklearn.datasets import make_classification
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier

from headscarp.models import CostSensitive, Logistic


def test_the_threshold_form_leaves_the_scores():
    plain, costly = (CostSensitive(Logistic(), cost, form="threshold").fit(TABLE, SLID) for cost in (1, 3))
    np.testing.assert_array_equal(plain.predict_proba(TABLE), costly.predict_proba(TABLE))
    np.testing.assert_array_equal(costly.predict(TABLE), plain.predict_proba(TABLE)[:, 1] >= 0.25)
    assert CostSensitive(Logistic(), 3).fit(TABLE, SLID).threshold_ == 0.5


@pytest.mark.parametrize("form", ["reweight", "threshold"])
def test_an_automatic_cost_meets_its_aim_on_new_data(form):
    table, is_landslide = make_classification(
        20_000, 6, weights=[10 / 11], flip_y=0, class_sep=0.5, n_clusters_per_class=1, random_state=1
    )
    balanced, catching = (
        CostSensitive(Logistic(), "auto", form=form, aim=aim).fit(table[::2], is_landslide[::2])
        for aim in ("balanced", 0.95)
    )
    np.testing.assert_allclose(
        *recall_score(is_landslide[1::2], balanced.predict(table[1::2]), average=None), atol=0.07
    )
    assert 0.94 < recall_score(is_landslide[1::2], catching.predict(table[1::2])) < 0.995


def test_any_classifier_can_be_made_cost_sensitive():
    table = np.where(TABLE > 3, np.nan, TABLE)
    plain, costly = (
        CostSensitive(KNeighborsClassifier(), cost).fit(table[TRAIN], SLID[TRAIN]).predict(table[TEST])
        for cost in (1, 20)
    )
    assert costly.mean() > plain.mean() + 0.3
