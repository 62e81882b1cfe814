import numpy as np
import shapely
from helpers import make_grid
from helpers.landslides import random_shapes
from hypothesis import given
from hypothesis import strategies as st

from headscarp import terrain


@given(st.integers(0, 10_000))
def test_distances_equal_those_of_geos(seed):
    shapes, grid = random_shapes(np.random.default_rng(seed)), make_grid(53, 70)
    cells = shapely.points(*grid.centres(*np.indices(grid.shape)))
    expected = shapely.distance(cells[..., None], shapes).min(axis=-1)
    distance, tile = terrain.Distance(shapes, grid), grid.window(11, 20, 12, 63)
    np.testing.assert_allclose(distance.on(grid), expected, atol=1e-3)
    np.testing.assert_array_equal(distance.on(tile), distance.on(grid)[tile.slices_in(grid)])
