"""Large areas are cut a few basins at a time, and it must not show."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio.features
import shapely
from helpers import make_grid
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from headscarp.core.notes import Notes
from headscarp.core.shapes import outlines_of
from headscarp.core.store import Workspace
from headscarp.demo.watershed import make_watershed
from headscarp.hydrology import stream_lines
from headscarp.units import delineate
from headscarp.units.basins import BasinUnits
from headscarp.workflows.units import Delineation

GRID, SIDE, AREA_M2 = make_grid(600, 600), 200, 16_000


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


@pytest.fixture(scope="module")
def ground(tmp_path_factory):
    """A synthetic watershed with a plain, a lake of no data, and a square that is all sea."""
    heights = make_watershed(np.random.default_rng(3), GRID.shape, 20).land.height_m.astype("float32")
    heights = np.maximum(heights, np.quantile(heights, 0.08))
    heights[:280, :280] = heights[380:420, 390:410] = np.nan
    workspace = Workspace(tmp_path_factory.mktemp("basins"))
    return heights, workspace.compute("DEM", GRID, lambda tile: heights[tile.slices_in(GRID)]), workspace


def test_squares_leave_no_seam(ground):
    heights, dem, workspace = ground
    found, whole = BasinUnits.of(dem, workspace, AREA_M2, 0.1, SIDE), delineate(heights, GRID, AREA_M2)
    labels = found.labels(GRID)
    assert len(found.pieces) == 9
    assert ((labels == -1) == np.isnan(heights)).all()
    assert ((labels == 0) == (whole.labels == 0)).mean() > 0.995
    assert (found.count, found.variance) == pytest.approx((whole.count, whole.variance), rel=0.02)
    for ours, theirs in ((labels, whole.labels), (labels.T, whole.labels.T)):
        borders = [(np.diff(values, axis=0) != 0).mean(axis=1) for values in (ours, theirs)]
        assert np.abs(borders[0] - borders[1]).max() < 0.04  # a seam would make a whole row a border
    pairs = np.unique(np.column_stack([labels.ravel(), whole.labels.ravel()]), axis=0, return_counts=True)
    assert ndimage.maximum(pairs[1], pairs[0][:, 0], np.unique(labels)).sum() > 0.96 * GRID.size


def test_each_unit_and_each_plain_is_one_polygon_across_squares(ground, tmp_path):
    heights, dem, workspace = ground
    found = Delineation(BasinUnits.of(dem, workspace, AREA_M2, 0.1, SIDE), workspace, Notes(), [])
    for _ in range(2):  # a file written in parts is still known as ours
        found.write(tmp_path / "units.gpkg")
    polygons = found.polygons()
    for name in ("units.json", "units.gml", "units.shp"):
        found.write(tmp_path / name)
    assert {len(gpd.read_file(tmp_path / f"units.{kind}")) for kind in ("gpkg", "json", "gml", "shp")} == {
        len(polygons)
    }
    assert polygons["unit"][~polygons["plain"]].tolist() == list(range(1, found.units.count + 1))
    assert polygons["plain"].sum() == ndimage.label(found.labels() == 0)[1] > 0
    assert polygons.is_valid.all()
    assert polygons.area.sum() == polygons.union_all().area == np.isfinite(heights).sum() * 400


def test_streams_run_on_across_squares(ground):
    parts, whole = (set(shapely.to_wkb(stream_lines(*ground[1:], 200_000, side))) for side in (SIDE, 1000))
    assert len(parts & whole) > 0.97 * len(parts | whole)
