import shutil
import subprocess

import numpy as np
import pytest
import rasterio.features
import shapely
from helpers import NORTH, WEST, hills, make_grid, read_raster, write_raster
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from headscarp import terrain
from headscarp.core.shapes import Spans
from headscarp.core.store import Workspace
from headscarp.factors import Stack, terrain_layers
from headscarp.factors.terrain import LOCAL_FACTORS


def factors_of(dem, size, scales_m, folder, tile_size=512):
    grid, workspace = make_grid(*dem.shape, size), Workspace(folder, tile_size)
    stored = workspace.compute("DEM", grid, lambda tile: dem[tile.slices_in(grid)].astype("float32"))
    stack = Stack(terrain_layers(stored, workspace, LOCAL_FACTORS, scales_m))
    return dict(zip(stack.names, workspace.compute("All", grid, stack.read).read(grid), strict=True))


@pytest.mark.skipif(not shutil.which("gdaldem"), reason="needs GDAL's gdaldem")
def test_slope_aspect_and_hillshade_agree_with_gdaldem(tmp_path):
    dem, found = hills(), {}
    for job in ("slope", "aspect", "hillshade"):
        subprocess.run(
            ["gdaldem", job, "-q", write_raster(tmp_path / "dem.tif", dem), tmp_path / "out.tif"], check=True
        )
        found[job] = read_raster(tmp_path / "out.tif")[1:-1, 1:-1]
    np.testing.assert_allclose(terrain.slope(dem, 20)[1:-1, 1:-1], found["slope"], atol=1e-3)
    assert np.abs((terrain.aspect(dem, 20)[1:-1, 1:-1] - found["aspect"] + 180) % 360 - 180).max() < 0.1
    np.testing.assert_allclose(1 + 254 * terrain.hillshade(dem, 20).clip(0)[1:-1, 1:-1], found["hillshade"], atol=1)


@given(st.floats(1, 75), st.floats(1, 359), st.floats(5, 50), st.floats(5, 50))
def test_a_plane_keeps_its_slope_at_edges_and_holes(angle, facing, width, height):
    rows, columns = np.indices((7, 9))
    dem = -np.tan(np.radians(angle)) * (
        columns * width * np.sin(np.radians(facing)) - rows * height * np.cos(np.radians(facing))
    )
    dem[3, 4] = np.nan
    np.testing.assert_allclose(terrain.slope(dem, (width, height)), dem * 0 + angle, atol=0.01)
    np.testing.assert_allclose(terrain.aspect(dem, (width, height)), dem * 0 + facing, atol=0.01)


def test_flat_ground_faces_nowhere():
    assert np.isnan(terrain.aspect(np.ones((3, 3)), 10)).all()


def test_curvatures_of_a_dome(tmp_path):
    y, x = (np.indices((201, 201)) - 100) * 10.0
    bend = 4e-4
    dem = 500 - bend * (x**2 + y**2) / 2
    found, place = factors_of(dem, 10, (15, 45, 135), tmp_path), (70, 140)  # 500 m from the top
    gradient = bend * 500
    assert found["curvature"][place] == pytest.approx(200 * bend, rel=0.01)
    assert found["facing_east"][place] == pytest.approx(np.sin(np.arctan(gradient)) * 0.8, rel=1e-3)
    assert found["facing_north"][place] == pytest.approx(np.sin(np.arctan(gradient)) * 0.6, rel=1e-3)
    for sigma in (15, 45, 135):
        assert found[f"slope_{sigma}m"][place] == pytest.approx(np.degrees(np.arctan(gradient)), rel=0.005)
        assert found[f"plan_curvature_{sigma}m"][place] == pytest.approx(
            100 * bend / (1 + gradient**2) ** 0.5, rel=0.005
        )
        assert found[f"profile_curvature_{sigma}m"][place] == pytest.approx(
            100 * bend / (1 + gradient**2) ** 1.5, rel=0.005
        )
        assert found[f"height_above_{sigma}m"][place] == pytest.approx(bend * sigma**2, rel=0.08)


@pytest.mark.parametrize("sigma", [15, 45, 135, 405])
def test_wide_scales_match_full_resolution_gaussians(tmp_path, sigma):
    dem = hills((300, 320)).astype(float) + 3 * hills((15, 16), 1).repeat(20, 0).repeat(20, 1)
    dem = ndimage.gaussian_filter(dem, 3)
    dem[100:130, 50:90] = np.nan
    known, found = ~np.isnan(dem), factors_of(dem, 10, [sigma], tmp_path)

    def mean(values):
        top, bottom = (
            ndimage.gaussian_filter(part, sigma / 10, mode="constant") for part in (np.nan_to_num(values), known * 1.0)
        )
        return np.where(known, top / np.maximum(bottom, 1e-12), np.nan)

    slope = terrain.slope(dem, 10).astype(float)
    expected = {
        "height_above": dem - mean(dem),
        "relief": np.sqrt(mean(dem**2) - mean(dem) ** 2),
        "slope_spread": np.sqrt(mean(slope**2) - mean(slope) ** 2),
    }
    for name, values in expected.items():
        error = (found[f"{name}_{sigma}m"] - values)[known]
        assert np.sqrt(np.mean(error**2)) < 0.04 * np.sqrt(np.mean(values[known] ** 2)), name


def test_the_coast_does_not_flatten_a_wide_slope(tmp_path):
    dem = np.indices((90, 90))[1] * 10.0
    dem[:, :30] = np.nan
    np.testing.assert_allclose(factors_of(dem, 10, [135], tmp_path)["slope_135m"][:, 30:], 45, atol=0.01)


def test_scales_under_half_a_cell_are_skipped(tmp_path):
    assert [name for name in factors_of(hills(), 80, (15, 45), tmp_path) if "relief" in name] == ["relief_45m"]


def test_tiles_leave_no_trace(tmp_path):
    dem = hills((150, 131))
    dem[40:60, :20] = np.nan
    whole, tiled = (factors_of(dem, 10, (15, 45, 135, 405), tmp_path, size) for size in (512, 37))
    for name, values in whole.items():
        np.testing.assert_array_equal(values, tiled[name], name)


def random_shapes(rng):
    def walk(steps):
        return [WEST + 600, NORTH - 500] + rng.normal(0, 900, 2) + rng.normal(0, 90, (steps, 2)).cumsum(axis=0)

    lines = [shapely.LineString(walk(30)) for _ in range(rng.integers(1, 5))]
    ring = shapely.Point(walk(1)[0]).buffer(400).difference(shapely.Point(walk(1)[0]).buffer(200))
    return np.array([*lines, shapely.MultiPoint(walk(3)), shapely.GeometryCollection([ring, lines[0]])])


@given(st.integers(0, 10_000))
def test_distances_equal_those_of_geos(seed):
    shapes, grid = random_shapes(np.random.default_rng(seed)), make_grid(53, 70)
    cells = shapely.points(*grid.centres(*np.indices(grid.shape)))
    expected = shapely.distance(cells[..., None], shapes).min(axis=-1)
    distance, tile = terrain.Distance(shapes, grid), grid.window(11, 20, 12, 63)
    np.testing.assert_allclose(distance.on(grid), expected, atol=1e-3)
    np.testing.assert_array_equal(distance.on(tile), distance.on(grid)[tile.slices_in(grid)])


@given(st.integers(0, 10_000))
def test_painted_polygons_equal_those_of_gdal(seed):
    shapes, grid = shapely.buffer(random_shapes(np.random.default_rng(seed)), 45), make_grid(53, 70)
    values = np.arange(len(shapes))
    expected = rasterio.features.rasterize(
        zip(shapes, values, strict=True), grid.shape, np.nan, transform=grid.transform, dtype="float32"
    )
    np.testing.assert_array_equal(Spans.of(shapes, grid).paint(grid, values), expected)
