import numpy as np
import pytest
from scipy.stats import spearmanr

from headscarp.models import SusceptibilityModel


def likeness_to_slope(landslides, slope_feature):
    """Landslides that follow the second factor alone, while the first is slope."""
    table = np.random.default_rng(0).normal(size=(3000, 3))
    is_landslide = np.arange(3000) < landslides
    table[is_landslide, 1] += 2
    model = SusceptibilityModel(30, slope_feature=slope_feature, random_state=0).fit(table, is_landslide)
    return spearmanr(model.predict_proba(table[landslides:])[:, 1], table[landslides:, 0]).statistic


def test_few_landslides_lean_on_slope_and_many_overrule_it():
    assert likeness_to_slope(4, 0) > 0.75 > likeness_to_slope(4, None)
    assert likeness_to_slope(1000, 0) == pytest.approx(likeness_to_slope(1000, None), abs=0.03)
