import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST, hills, steep_points, write_study, write_vector
from helpers.samples import tiled_samples_of

from headscarp.core.notes import Notes
from headscarp.models import SusceptibilityModel
from headscarp.pipeline.training.learner import Learner
from headscarp.pipeline.verification.cross_validation import cross_validate
from headscarp.pipeline.verification.splits import run_schemes


def cross_validated(samples, trees):
    learner = Learner(lambda _: SusceptibilityModel(trees, random_state=0))
    return cross_validate(learner, samples, *run_schemes(samples, None, False, Notes()))


def test_storms_are_left_out_in_turn_and_in_order(storm_run):
    tests = storm_run.metrics["verification"]
    assert [(fold["name"], fold["trained_on"]) for fold in tests["storm"]["folds"]] == [
        ("Ann", 200),
        ("Bob", 170),
        ("Cat", 50),
    ]
    assert [(fold["name"], fold["trained_on"]) for fold in tests["time"]["folds"]] == [("Cat", 50)]


def test_clustered_noise_earns_no_skill(folder):
    """Big landslides at random places: a random split of their cells would score far above chance."""
    centres = np.random.default_rng(0).uniform(0, 2000, (40, 2)) * [1, -0.8] + [WEST, NORTH]
    write_vector(folder / "slides.gpkg", shapely.buffer(shapely.points(centres), 60))
    found = cross_validated(tiled_samples_of(write_study(folder, inventory="sources = true")), 30)["space"].summary
    assert found.model.auc.low < 0.5
    assert found.model.confusion.hits + found.model.confusion.misses == pytest.approx(40)


def test_a_scar_mapped_twice_earns_no_skill_in_time(folder):
    points = steep_points(hills(), 60)
    write_vector(folder / "slides.gpkg", [*points[:40], *points], year=[2010] * 40 + [2011] * 60)
    samples = tiled_samples_of(write_study(folder, inventory='date = "year"'))
    assert cross_validated(samples, 5)["time"].summary.landslides == 20
