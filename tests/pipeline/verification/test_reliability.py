import numpy as np
import pytest
from helpers.known import CHANCE


def test_expected_and_observed_agree_on_unseen_ground(known):
    found = known.metrics["reliability"]
    assert found["expected"] == pytest.approx(found["observed"], rel=0.15)
    assert found["brier"] < found["brier_of_base_rate"]
    assert found["brier"] == pytest.approx(np.mean(CHANCE * (1 - CHANCE)), rel=0.15)
