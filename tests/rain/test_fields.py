import numpy as np
import pytest
from helpers import NORTH, WEST
from hypothesis import given
from hypothesis import strategies as st
from pykrige import OrdinaryKriging, UniversalKriging
from scipy.spatial.distance import cdist

from headscarp.rain import Idw, Kriging, Variogram


def gauges(seed, count=25):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, 50_000, (2, count + 40))
    return (
        x[:count] + WEST,
        y[:count] + NORTH,
        500 + 200 * np.sin(x[:count] / 9000) + rng.normal(0, 20, count),
        x[count:] + WEST,
        y[count:] + NORTH,
    )


@given(st.integers(0, 10_000), st.sampled_from(["spherical", "exponential"]), st.sampled_from([0, 500]), st.booleans())
def test_kriging_equals_pykrige(seed, model, nugget, with_drift):
    x, y, mm, east, north = gauges(seed)
    settings, heights = {"psill": 9000, "range": 30_000, "nugget": nugget}, (np.cos(y / 7000), np.cos(north / 7000))
    if with_drift:
        theirs = UniversalKriging(x, y, mm, model, settings, drift_terms=["specified"], specified_drift=[heights[0]])
        expected, variance = theirs.execute("points", east, north, specified_drift_arrays=[heights[1]])
    else:
        expected, variance = OrdinaryKriging(x, y, mm, model, settings).execute("points", east, north)
    ours = Kriging(x, y, mm, Variogram(model, 9000, 30_000, nugget), heights[0] if with_drift else None)
    np.testing.assert_allclose(ours.at(east, north, heights[1]), expected, atol=0.02)
    np.testing.assert_allclose(ours.variance(east, north, heights[1]), variance, rtol=1e-4)


@given(st.integers(0, 10_000), st.sampled_from([1, 2, 2.5, 3, 8]))
def test_idw_equals_its_formula_and_honours_the_gauges(seed, power):
    x, y, mm, east, north = gauges(seed)
    weights = cdist(np.c_[east, north], np.c_[x, y]) ** -power
    np.testing.assert_allclose(Idw(x, y, mm, power).at(east, north), weights @ mm / weights.sum(axis=1), rtol=1e-4)
    np.testing.assert_allclose(Idw(x, y, mm, power).at(x, y), mm, rtol=1e-4)


@pytest.mark.parametrize("make", [Idw, lambda *data: Kriging(*data, Variogram("gaussian", 9000, 20_000, 300))])
def test_leave_one_out_equals_refitting(make):
    x, y, mm, *_ = gauges(0)
    refitted = [
        make(*(np.delete(values, gauge) for values in (x, y, mm))).at(x[[gauge]], y[[gauge]])[0] for gauge in range(25)
    ]
    np.testing.assert_allclose(make(x, y, mm).left_out(), refitted, rtol=1e-4)


def test_a_known_variogram_is_recovered():
    rng, truth, fits = np.random.default_rng(0), Variogram("exponential", 100, 30, 10), []
    for points in rng.uniform(0, 150, (8, 200, 2)):
        values = rng.multivariate_normal(np.full(200, 100), truth.covariance(cdist(points, points)) + 10 * np.eye(200))
        fitted = Variogram.fit(points, values, np.ones((200, 1)), ["exponential"])
        fits.append((fitted.sill + fitted.nugget, fitted.range))
    np.testing.assert_allclose(np.median(fits, axis=0), [110, 30], rtol=0.2)


@pytest.mark.parametrize("kind", [Idw, Kriging])
def test_awkward_networks(kind):
    x, y, mm, east, north = gauges(1)
    np.testing.assert_allclose(kind(x[:1], y[:1], [70]).at(east, north), 70, rtol=1e-5)
    np.testing.assert_allclose(kind(x, y, np.full(25, 70)).at(east, north), 70, rtol=1e-5)
    assert not kind(x, y, np.zeros(25)).at(east, north).any()
    twice = kind(np.r_[x, x], np.r_[y, y], np.r_[mm - 10, mm + 10])
    np.testing.assert_allclose(twice.at(east, north), kind(x, y, mm).at(east, north), rtol=1e-4)
    assert kind(x, y, np.where(mm == mm.max(), 300, 0)).at(east, north[:, None]).min() >= 0
