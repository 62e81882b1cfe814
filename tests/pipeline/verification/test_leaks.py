import numpy as np
import pytest
from scipy import ndimage, signal
from sklearn.ensemble import RandomForestClassifier

from headscarp.inventory import Period
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.verification.leaks import leaks

SIDE, CELL_M = 200, 20
ROW, COLUMN = np.indices((SIDE, SIDE))


def field(width, seed):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal((SIDE, SIDE)), width)
    return (values - values.mean()) / values.std()


TERRAIN = {"slope": field(3, 0), "curvature": field(1, 1), "relief": field(6, 2), "facing_east": field(2, 3)}


def slid(log_rate, count=300):
    lots = log_rate + np.random.default_rng(4).gumbel(size=log_rate.shape)
    return lots >= np.sort(lots, None)[-count]


SLID = slid(TERRAIN["slope"] + 0.7 * field(15, 5))


def finding(values, has_slid=SLID, kind="number", land=6000):
    slides = np.flatnonzero(has_slid)
    cells = np.append(slides, np.random.default_rng(6).choice(np.flatnonzero(~has_slid), land, replace=False))
    is_slide = np.arange(cells.size) < slides.size
    samples = Samples(
        factors=(Factor("layer", kind), *(Factor(name, origin="recipe") for name in TERRAIN)),
        periods=(Period("undated"),),
        values=np.column_stack([plane.ravel()[cells] for plane in (values, *TERRAIN.values())]).astype("float32"),
        unit=cells,
        period=np.zeros_like(cells),
        landslide=np.where(is_slide, np.arange(cells.size), -1),
        weight=np.where(is_slide, 1, SIDE**2 / land),
        x=500_000 + CELL_M * (cells % SIDE + 0.5),
        y=5_000_000 - CELL_M * (cells // SIDE + 0.5),
    )
    return next((found for found in leaks(samples) if found.check == "a factor is made from the inventory"), None)


def quartic_density(radius):
    kernel = (1 - (np.hypot(*np.mgrid[-radius : radius + 1, -radius : radius + 1]) / radius) ** 2).clip(0) ** 2
    return signal.fftconvolve(SLID, kernel, "same").round(6)


def classed(values):
    return np.array([3, 0, 4, 1, 2])[np.digitize(values, np.quantile(values, [0.3, 0.5, 0.7, 0.9]))]


def count_in(zone):
    return np.bincount(zone.ravel(), SLID.ravel())[zone]


def fitted_forest():
    table = np.column_stack([plane.ravel() for plane in TERRAIN.values()])
    rows = np.append(np.flatnonzero(SLID), np.random.default_rng(7).choice(SIDE**2, 600))
    forest = RandomForestClassifier(20, random_state=0).fit(table[rows], SLID.ravel()[rows])
    return forest.predict_proba(table)[:, 1]


UNEVEN = (ROW**1.5 // 300 * 20 + COLUMN**1.5 // 300).astype(int)
LEAKS = {
    "narrow density": lambda: quartic_density(5),
    "wide density, rescaled": lambda: -np.log1p(quartic_density(40)),
    "density with no data for none": lambda: np.where(quartic_density(8) > 0, quartic_density(8), np.nan),
    "distance": lambda: ndimage.distance_transform_edt(~SLID),
    "count in windows": lambda: count_in(ROW // 25 * 10 + COLUMN // 25),
    "density in polygons": lambda: count_in(UNEVEN) / np.bincount(UNEVEN.ravel())[UNEVEN],
    "another model": fitted_forest,
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_map_made_from_the_landslides_is_named(leak):
    found = finding(LEAKS[leak]())
    assert found.is_fault
    assert found.text.startswith("layer ")


def test_so_are_its_classes_in_any_order():
    assert finding(classed(quartic_density(15)), kind="category").is_fault


@pytest.mark.parametrize("width", [1, 5, 25])
@pytest.mark.parametrize("count", [30, 1000])
def test_a_strong_cause_is_not_accused(width, count):
    cause = field(width, 8)
    assert not finding(cause, slid(2.5 * cause, count)).is_fault
    assert not finding(classed(cause), slid(2.5 * cause, count), "category").is_fault


def test_nor_is_one_that_follows_the_terrain_or_sets_the_rate_exactly():
    depth = TERRAIN["slope"] + 0.7 * field(2, 9)
    assert not finding(depth, slid(2.5 * depth)).is_fault
    rate = np.random.default_rng(10).uniform(1, 20, UNEVEN.max() + 1)[UNEVEN]
    assert not finding(rate, slid(np.log(rate))).is_fault


@pytest.mark.parametrize("value", [1, np.nan])
def test_a_map_that_tells_nothing(value):
    assert not finding(np.full(SLID.shape, value)).is_fault


def test_too_little_land_gives_no_verdict():
    assert finding(quartic_density(5), land=50) is None
