import numpy as np
import rasterio.features
import shapely
from helpers import make_grid
from helpers.landslides import random_shapes
from hypothesis import given
from hypothesis import strategies as st

from headscarp.core.shapes import Spans, outlines_of


@given(st.integers(0, 10_000), st.integers(2, 4))
def test_outlines_are_those_of_gdal(seed, kinds):
    grid = make_grid(30, 40).window(3, 5, 25, 32)
    labels = np.random.default_rng(seed).integers(kinds, size=grid.shape, dtype="int32")
    polygons, numbers = outlines_of(labels, grid)
    theirs = rasterio.features.shapes(labels, labels > 0, transform=grid.transform)
    assert shapely.is_valid(polygons).all()
    assert sorted(zip(shapely.to_wkt(shapely.normalize(polygons)), numbers, strict=True)) == sorted(
        (shapely.geometry.shape(outline).normalize().wkt, number) for outline, number in theirs
    )


@given(st.integers(0, 10_000))
def test_painted_polygons_equal_those_of_gdal(seed):
    shapes, grid = shapely.buffer(random_shapes(np.random.default_rng(seed)), 45), make_grid(53, 70)
    values = np.arange(len(shapes))
    expected = rasterio.features.rasterize(
        zip(shapes, values, strict=True), grid.shape, np.nan, transform=grid.transform, dtype="float32"
    )
    np.testing.assert_array_equal(Spans.of(shapes, grid).paint(grid, values), expected)
