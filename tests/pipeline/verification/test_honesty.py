"""What a verification may claim, on synthetic sites whose truth is known."""

import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST, hills, make_grid, steep_points, write_vector
from helpers.samples import samples_of
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

import headscarp
from headscarp.folds.regions import clustering_range_m, compact_regions
from headscarp.pipeline.verification.chance import chance_variance, shifted_folds
from headscarp.pipeline.verification.spatial import region_folds


def clustered_points(seed, count=150):
    rng = np.random.default_rng(100 + seed)  # the hills are smoothed noise too, of seed 0
    field = gaussian_filter(rng.normal(size=(80, 100)), 6, mode="wrap")
    chance = np.exp(1.8 * field / field.std()).ravel()
    cells = rng.choice(chance.size, count, replace=False, p=chance / chance.sum())
    return shapely.points(*make_grid(80, 100).centres(*np.divmod(cells, 100)))


def test_regions_share_the_landslides_evenly_and_every_place_lies_in_one():
    rng = np.random.default_rng(0)
    landslides, anywhere = rng.exponential(1000, (100, 2)), rng.uniform(-9000, 9000, (500, 2))
    regions = compact_regions(landslides, 5)
    assert [region.holds(landslides).sum() for region in regions] == [20] * 5
    assert (sum(region.holds(anywhere) for region in regions) == 1).all()


@pytest.mark.parametrize("radius_m", [100, 300])
def test_the_range_of_clustering_follows_the_size_of_the_clusters(radius_m):
    rng = np.random.default_rng(0)
    land = rng.uniform(0, 20_000, (3000, 2))
    clustered = np.repeat(land[:60], 10, axis=0) + rng.uniform(-radius_m, radius_m, (600, 2))
    assert 1.5 * radius_m <= clustering_range_m(clustered, land, 1500) < 1500
    assert clustering_range_m(rng.uniform(0, 20_000, (1000, 2)), land, 3000) <= 500


def test_no_training_row_lies_within_the_buffer_of_a_tested_one(folder):
    write_vector(folder / "slides.gpkg", clustered_points(0))
    samples = samples_of(folder / "study.toml")
    found, places = region_folds(samples, 5), np.column_stack([samples.x, samples.y])
    assert found.buffer_m > 100
    for train, test in found.folds:
        assert cdist(places[train][::3], places[test]).min() > found.buffer_m


def test_one_tight_cluster_is_as_lucky_as_one_landslide():
    """Wherever it is moved, all its landslides share one rank, which is uniform and so has a variance of 1/12."""
    land = np.random.default_rng(0).uniform(0, 1000, (3000, 2))
    places, is_landslide = np.vstack([land, np.full((50, 2), 500.0)]), np.arange(3050) >= 3000
    folds = shifted_folds(places, is_landslide, np.ones(3050), np.zeros(3050, int))
    assert chance_variance(places[:, 0] / 1000, folds) == pytest.approx(1 / 12, rel=0.3)
    places[3000:] = land[:50]
    folds = shifted_folds(places, is_landslide, np.ones(3050), np.zeros(3050, int))
    assert chance_variance(places[:, 0] / 1000, folds) < 0.005


@pytest.mark.usefixtures("without_report")
@pytest.mark.parametrize("seed", range(3))
def test_clusters_that_ignore_the_terrain_earn_no_skill_and_little_land_is_called_safe(folder, seed):
    write_vector(folder / "slides.gpkg", clustered_points(seed))
    metrics = headscarp.run(folder, folder / "out").metrics
    assert metrics["verification"]["space"]["verdict"] == "no skill"
    assert metrics["classes"][0]["land_share"] < 0.03
    assert "no better than chance" in [finding["check"] for finding in metrics["audit"] if finding["is_fault"]]


def test_eight_landslides_give_no_figure_and_their_model_says_so(folder):
    write_vector(folder / "slides.gpkg", steep_points(hills(), 8))
    result = headscarp.run(folder, folder / "out")
    assert result.metrics["verification"] == {}
    assert "fewer than 10 landslides" in (folder / "out/report.html").read_text(encoding="utf-8")
    assert "not verified" in headscarp.explain(result.folder, WEST + 500, NORTH - 500).attrs["notes"][0]["text"]
    with pytest.raises(headscarp.HeadscarpError, match="fewer than 10 landslides"):
        headscarp.compare(folder, folder / "compared")
