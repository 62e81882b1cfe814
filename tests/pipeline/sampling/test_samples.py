"""Which rows a study samples, and how they are weighted."""

import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST, hills, steep_points, texts, write_study, write_vector
from helpers.landslides import strip
from helpers.samples import made_up_samples, prepared, samples_of, tiled_samples_of

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.training.learner import Learner


def test_from_outlines_only_new_ground_is_a_landslide(folder):
    write_vector(
        folder / "slides.gpkg", [strip(0, 4), strip(0, 6), strip(20, 21), strip(30, 31)], year=[2001, 2002, 2002, 2002]
    )
    samples = samples_of(write_study(folder, inventory='date = "year"\noutlines = true\nsources = true'))
    assert samples.unit[samples.is_landslide].tolist() == [4, 5, 20, 30]


def test_a_huge_inventory_gives_fewer_cells_of_every_landslide(folder, monkeypatch):
    write_vector(folder / "slides.gpkg", shapely.buffer(steep_points(hills()), 60))
    monkeypatch.setattr("headscarp.pipeline.sampling.cells._MOST_LANDSLIDE_ROWS", 650)
    samples = prepared(headscarp.load_study(folder), Workspace(folder), notes := Notes()).samples
    assert np.bincount(samples.landslide[samples.is_landslide]).tolist() == [5] * 120
    assert "at most 5 cells" in texts(notes)


def test_a_fold_with_only_gentle_landslides_or_just_one_still_has_rows():
    samples = made_up_samples([Factor("slope")], np.array([[4.0], [6]] + [[30]] * 10), 2)
    assert samples.at_ratio(1, 10, 0).is_landslide.tolist() == [True, True, False, False]
    assert samples.at_ratio(1, 5, 0).column("slope").tolist() == [6, 30]
    for half in Learner(None, 1, period=0).halves(samples.where(slice(1, None))):
        assert half.is_landslide.tolist() == [True, False]


def test_samples_come_only_from_surveyed_ground_and_weigh_it_truly(folder):
    write_vector(folder / "seen.gpkg", [shapely.box(WEST, NORTH - 1600, WEST + 1000, NORTH)])
    samples = tiled_samples_of(write_study(folder, 'surveyed = "seen.gpkg"', rest="[model]\nbackground = 500"))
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
        samples = tiled_samples_of(study)
        rows.append(np.column_stack([samples.values, samples.unit, samples.weight])[samples.period == 0])
    np.testing.assert_array_equal(*rows)
