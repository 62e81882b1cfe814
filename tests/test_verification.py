from dataclasses import replace

import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST, hills, steep_points, write_study, write_vector
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from headscarp import load_study
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.folds import BlockFolds, ForwardFolds, spatial_blocks
from headscarp.models import SusceptibilityModel
from headscarp.models.roc import Ranking
from headscarp.verification import Learner, verify
from headscarp.workflows.prepare import prepare


def samples_of(study):
    return prepare(load_study(study), Workspace(study.parent, 32), Notes()).samples


@given(st.integers(0, 10_000), st.integers(5, 300), st.sampled_from([30, 1000]))
def test_folds_keep_landslides_whole_and_all_get_some(seed, count, reach):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, count)
    corners = (
        np.repeat(
            np.divmod(rng.choice((reach // 2) ** 2, min(count, 225), replace=False), reach // 2), sizes[:225], axis=1
        )
        * 2
    )
    landslide = np.r_[np.repeat(np.arange(min(count, 225)), sizes[:225]), np.full(3000, -1)]
    x, y = np.hstack([corners + rng.integers(0, 2, corners.shape), rng.integers(0, 1000, (2, 3000))])
    unit = y * 1001 + x
    splits = list(BlockFolds().split(None, landslide >= 0, spatial_blocks(x * 10.0, y * 10.0, landslide, unit)[0]))
    assert len(splits) == 5
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(landslide.size))
    for train, test in splits:
        assert set(landslide[train]) & set(landslide[test]) == {-1}
        assert not set(unit[train]) & set(unit[test])


def test_forward_folds_never_train_on_the_future():
    period, is_landslide = np.repeat(np.arange(12), 10), np.tile([True, False], 60)
    splits = list(ForwardFolds().split(None, is_landslide, period))
    assert len(splits) == 5
    assert all(period[train].max() < period[test].min() for train, test in splits)
    assert not list(ForwardFolds().split(None, is_landslide, period * 0))


def test_scikit_learn_accepts_the_splitters():
    table = np.random.default_rng(0).normal(size=(200, 2))
    for splitter in (BlockFolds(), ForwardFolds()):
        assert (
            cross_val_score(
                LogisticRegression(), table, table[:, 0] > 0, groups=np.arange(200) // 20, cv=splitter
            ).min()
            > 0.8
        )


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


def test_clustered_noise_earns_no_skill(folder):
    """Big landslides at random places: a random split of their cells would score far above chance."""
    centres = np.random.default_rng(0).uniform(0, 2000, (40, 2)) * [1, -0.8] + [WEST, NORTH]
    write_vector(folder / "slides.gpkg", shapely.buffer(shapely.points(centres), 60))
    found = verify(Learner(SusceptibilityModel(30, random_state=0)), samples_of(folder / "study.toml"), Notes(), 0)[
        "space"
    ].summary
    assert found.model.auc.low < 0.5
    assert found.model.confusion.hits + found.model.confusion.misses == pytest.approx(40)


def test_samples_come_only_from_surveyed_ground_and_weigh_it_truly(folder):
    write_vector(folder / "seen.gpkg", [shapely.box(WEST, NORTH - 1600, WEST + 1000, NORTH)])
    samples = samples_of(write_study(folder, 'surveyed = "seen.gpkg"', rest="[model]\nbackground = 500"))
    inside = (shapely.get_x(steep_points(hills())) < WEST + 1000).sum()
    assert samples.x.max() < WEST + 1000
    assert samples.weight[samples.is_landslide].sum() == inside
    assert samples.weight[~samples.is_landslide].sum() == pytest.approx(4000 - inside, rel=0.02)
    assert not set(samples.unit[samples.is_landslide]) & set(samples.unit[~samples.is_landslide])
    np.testing.assert_array_equal(samples.column("elevation"), hills().ravel()[samples.unit])


def test_later_landslides_change_no_earlier_row(folder):
    study, rows = write_study(folder, inventory='date = "year"'), []
    for seed in (1, 2):
        shapes = [*steep_points(hills(), 50), *steep_points(hills(), 30 * seed, seed)]
        write_vector(folder / "slides.gpkg", shapes, year=[2010] * 50 + [2011] * 30 * seed)
        samples = samples_of(study)
        rows.append(np.column_stack([samples.values, samples.unit, samples.weight])[samples.period == 0])
    np.testing.assert_array_equal(*rows)


def test_unknown_ground_is_not_learned_as_safe(folder):
    samples = samples_of(folder / "study.toml")
    layer = np.where(
        ~samples.is_landslide & (samples.unit % 2 == 0), np.nan, samples.unit % 7
    )  # no landslide where it has gaps
    samples = replace(samples, values=np.column_stack([samples.values, layer]))
    model = SusceptibilityModel(random_state=0).fit(samples.values, samples.is_landslide, samples.weight)
    known = samples.values[~np.isnan(layer)]
    unknown = np.column_stack([known[:, :-1], np.full(len(known), np.nan)])
    assert model.predict_proba(unknown)[:, 1].mean() == pytest.approx(model.predict_proba(known)[:, 1].mean(), abs=0.02)


def test_a_scar_mapped_twice_earns_no_skill_in_time(folder):
    points = steep_points(hills(), 60)
    write_vector(folder / "slides.gpkg", [*points[:40], *points], year=[2010] * 40 + [2011] * 60)
    samples = samples_of(write_study(folder, inventory='date = "year"'))
    assert verify(Learner(SusceptibilityModel(5, random_state=0)), samples, Notes(), 0)["time"].summary.landslides == 20
