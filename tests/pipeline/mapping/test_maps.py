"""What the maps claim: chances, classes and uncertainty."""

import numpy as np
import pytest
from helpers import hills, read_raster, steep_points, write_study, write_vector
from helpers.known import CHANCE

import headscarp


def test_chances_match_the_true_ones(known):
    chance = read_raster(known.folder / "probability.tif")
    for part in np.array_split(chance.argsort(axis=None)[chance.size // 2 :], 3):
        assert chance.flat[part].sum() == pytest.approx(CHANCE.flat[part].sum(), rel=0.3)


def test_each_class_holds_what_it_claims(known):
    classes = read_raster(known.folder / "classes.tif")
    for code, claim in enumerate(known.metrics["classes"], 1):
        assert claim["land_share"] == pytest.approx(np.mean(classes == code), abs=0.002)
        assert claim["unseen_landslide_share"] == pytest.approx(CHANCE[classes == code].sum() / CHANCE.sum(), abs=0.07)


@pytest.mark.usefixtures("without_report")
def test_fewer_landslides_leave_more_uncertainty(folder):
    spread = []
    for count in (25, 1000):
        write_vector(folder / "slides.gpkg", steep_points(hills(), count))
        headscarp.run(folder / "study.toml", folder / "out")
        spread.append(np.nanmean(read_raster(folder / "out" / "uncertainty.tif")))
    assert spread[0] > 1.25 * spread[1] > 0  # leaning on slope steadies the first


@pytest.mark.usefixtures("without_report")
def test_the_top_tenth_survives_a_change_of_seed(folder):
    tops = []
    for seed in (0, 1):
        headscarp.run(write_study(folder, rest=f"[model]\nseed = {seed}"), folder / "out")
        scores = read_raster(folder / "out" / "susceptibility.tif")
        tops.append(scores >= np.quantile(scores, 0.9))
    assert 0.9 <= tops[1][tops[0]].mean() < 1
