from dataclasses import replace

import numpy as np
import pytest
from helpers.samples import tiled_samples_of
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

import headscarp
from headscarp.models import SusceptibilityModel


def test_the_surface_is_the_sum_of_its_kernels_and_finds_a_ring():
    table = np.random.default_rng(0).uniform(-1, 1, (3000, 3)).astype("float32")
    is_landslide = np.hypot(table[:, 0], table[:, 1]) < 0.6
    model = SusceptibilityModel(random_state=0).fit(table[:2000], is_landslide[:2000])
    surface, forest = model.surface_, headscarp.Forest()
    vars(forest).update({name: getattr(model, name) for name in ("bins_", "trees_", "classes_", "n_features_in_")})
    ranks = np.take_along_axis(surface.ranks, model.bins_.encode(table[2000:].T), axis=1).T
    odds = rbf_kernel(ranks.astype(float), surface.centres, np.log(2)) @ surface.heights + surface.offsets[0, 0]
    expected = (forest.predict_proba(table[2000:])[:, 1] + 2 * expit(odds)) / 3
    np.testing.assert_allclose(model.predict_proba(table[2000:])[:, 1], expected, atol=2e-3)
    assert roc_auc_score(is_landslide[2000:], odds) > 0.99


def test_unknown_ground_is_not_learned_as_safe(folder):
    samples = tiled_samples_of(folder / "study.toml")
    layer = np.where(
        ~samples.is_landslide & (samples.unit % 2 == 0), np.nan, samples.unit % 7
    )  # no landslide where it has gaps
    samples = replace(samples, values=np.column_stack([samples.values, layer]))
    model = SusceptibilityModel(random_state=0).fit(samples.values, samples.is_landslide, samples.weight)
    known = samples.values[~np.isnan(layer)]
    unknown = np.column_stack([known[:, :-1], np.full(len(known), np.nan)])
    assert model.predict_proba(unknown)[:, 1].mean() == pytest.approx(model.predict_proba(known)[:, 1].mean(), abs=0.02)
