import geopandas as gpd
import numpy as np
from helpers import hills, make_grid
from helpers.terrain import awkward
from hypothesis import given
from hypothesis import strategies as st

from headscarp.core.shapes import outlines_of
from headscarp.units import Drainage, delineate

ROWS, COLUMNS = np.indices((80, 100))


def test_a_valley_has_two_sides():
    labels = delineate(np.abs(COLUMNS - 50) * 8.0 - ROWS * 2.0, make_grid(), 200_000).labels
    assert len(np.unique(labels[1:, :49])) == len(np.unique(labels[1:, 52:])) == 1
    assert labels.max() == 2


@given(st.integers(0, 1000), st.sampled_from([8000, 40_000]))
def test_units_tile_the_land_with_valid_polygons(seed, area):
    dem = awkward(seed)
    found = delineate(dem, make_grid(), area)
    shapes, numbers = outlines_of(found.labels, make_grid(), -1)
    polygons = gpd.GeoDataFrame({"unit": numbers}, geometry=shapes)
    sloping = polygons[polygons["unit"] > 0]
    assert ((found.labels == -1) == np.isnan(dem)).all()
    assert sorted(sloping["unit"]) == list(range(1, found.count + 1))
    assert polygons.is_valid.all()
    assert polygons.area.sum() == polygons.union_all().area == np.isfinite(dem).sum() * 400
    assert (sloping.area >= area).mean() > 0.9
    assert (2 * sloping.area / sloping.length > np.sqrt(area) / 10).mean() > 0.95


def test_plains_are_marked_and_a_hill_on_one_is_not():
    dem = np.maximum(0, 100 - 8 * np.hypot(ROWS - 40, COLUMNS - 50))
    labels = delineate(dem, make_grid(), 20_000).labels
    assert (labels[dem > 0] > 0).all()
    assert not labels[:20].any()
    assert not delineate(dem * 0, make_grid()).labels.any()


def test_a_masked_dem_gives_the_units_of_one_with_gaps():
    dem = hills().round()
    dem[30:40, 20:35] = np.nan
    masked = np.ma.masked_equal(np.nan_to_num(dem, nan=-9999).astype("int16"), -9999)
    found, expected = (delineate(heights, make_grid(), 20_000).labels for heights in (masked, dem))
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(*(Drainage.of(heights, (20, 20)).direction for heights in (masked, dem)))
