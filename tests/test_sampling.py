"""Choices of rows and columns that only unusual samples call for."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import make_grid

from headscarp.factors import Factor, Layer, Stack
from headscarp.inventory import Period
from headscarp.sampling import Samples
from headscarp.study import Recipe
from headscarp.verification import Learner
from headscarp.verification.importance import related_groups
from headscarp.workflows.compare import _columns
from headscarp.workflows.reuse import _matched


def samples_of(factors, values, landslides):
    rows = np.arange(len(values))
    landslide = np.where(rows < landslides, rows, -1)
    return Samples(tuple(factors), (Period("undated"),), values, rows, rows * 0, landslide, rows * 0 + 1.0, rows, rows)


def test_a_fold_with_only_gentle_landslides_or_just_one_still_has_rows():
    samples = samples_of([Factor("slope")], np.array([[4.0], [6]] + [[30]] * 10), 2)
    assert samples.at_ratio(1, 10, 0).is_landslide.tolist() == [True, True, False, False]
    assert samples.at_ratio(1, 5, 0).column("slope").tolist() == [6, 30]
    for half in Learner(None, 1, period=0).halves(samples.where(slice(1, None))):
        assert half.is_landslide.tolist() == [True, False]


def test_rain_is_one_group_and_joins_no_ground_however_alike():
    height, other = np.random.default_rng(0).random((2, 500))
    factors = [Factor("elevation"), Factor("total_idw", "rain"), Factor("imax_idw", "rain")]
    groups = related_groups(samples_of(factors, np.column_stack([height, height, other]), 100))
    assert sorted(map(sorted, groups)) == [[0], [1, 2]]


def test_the_default_in_a_comparison_gets_only_its_own_factors():
    factors = [Factor(name, origin="recipe") for name in ("slope", "aspect", "stream_distance")]
    factors += [Factor(name, origin="history") for name in ("new_1y_before", "imax_1y_before")]
    samples = samples_of([*factors, Factor("geology", "category")], np.zeros((2, 6)), 1)
    assert _columns(samples, Recipe()) == ["slope", "new_1y_before", "geology"]
    assert _columns(samples, replace(Recipe(), history=False, maps="soil")) == ["slope"]


@pytest.mark.parametrize(("classes", "share"), [(3, 0), (12, np.nan)])
def test_a_class_without_a_share_is_absent_unless_it_may_only_be_rare(classes, share):
    own = tuple(Factor(f"rock_share_{code}", of="rock") for code in range(classes))
    stack = _matched(Stack([Layer(own, lambda _, out: out.fill(1))]), [own[0], Factor("rock_share_99", of="rock")], [])
    np.testing.assert_array_equal(stack.read(make_grid(1, 1)).ravel(), [1, share])
