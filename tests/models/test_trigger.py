import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headscarp.models import SusceptibilityModel, TriggerModel


@given(st.integers(0, 10_000), st.sampled_from([-3, 0, 3]))
def test_more_rain_never_lowers_a_score_whatever_the_data_say(seed, effect):
    rng = np.random.default_rng(seed)
    table = np.column_stack([rng.normal(size=300), rng.uniform(0, 500, (300, 2))])
    model = TriggerModel(SusceptibilityModel(3, random_state=0), 2).fit(
        table, table[:, 0] + effect * (table[:, 1] / 500 - 0.5) > 0.5
    )
    wetter = table + np.c_[np.zeros(300), rng.uniform(1, 2000, (300, 2)) * np.eye(2)[seed % 2]]
    assert (model.predict_proba(wetter)[:, 1] > model.predict_proba(table)[:, 1]).all()


def test_the_ground_score_does_not_learn_where_it_rained():
    rng = np.random.default_rng(0)
    east, storm = rng.random(60_000), rng.choice([100, 300], 60_000)
    rain = storm * (0.5 + east)
    is_landslide = rng.random(60_000) < 0.05 * (rain / 300) ** 2
    table, rows = np.c_[east, rain], np.r_[np.flatnonzero(is_landslide), np.arange(20_000)]
    model = TriggerModel(SusceptibilityModel(random_state=0)).fit(
        table[rows], np.arange(rows.size) < is_landslide.sum()
    )
    west, east = (
        model.susceptibility_.predict_proba(np.linspace(start, start + 0.3)[:, None])[:, 1].mean() for start in (0, 0.7)
    )
    assert model.powers_[0] == pytest.approx(2, abs=0.25)
    assert east == pytest.approx(west, abs=0.07)
