import numpy as np
import pytest
from helpers import hills, make_grid, write_study
from helpers.landslides import yearly
from helpers.samples import samples_of
from scipy import ndimage

from headscarp import terrain
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.pipeline.factors.spec import FactorInputs
from headscarp.pipeline.factors.stack import FactorStack
from headscarp.pipeline.factors.terrain import LocalTerrainSpec, MultiscaleTerrainSpec
from headscarp.pipeline.inputs.area import Area
from headscarp.terrain.local import LOCAL_FACTORS


def test_rivers_come_from_the_dem_where_no_map_has_them(folder):
    yearly(folder, {2001: 1, 2002: 2})
    samples = samples_of(write_study(folder, inventory='date = "year"', rest='[model]\nrecipe = "antecedent"'))
    assert np.corrcoef(samples.column("stream_distance"), samples.column("elevation"))[0, 1] > 0.2


def factors_of(dem, size, scales_m, folder, tile_size=512):
    grid, workspace = make_grid(*dem.shape, size), Workspace(folder, tile_size)
    stored = workspace.compute("DEM", grid, lambda tile: dem[tile.slices_in(grid)].astype("float32"))
    specs = LocalTerrainSpec(LOCAL_FACTORS), MultiscaleTerrainSpec(scales_m)
    stack = FactorStack.joined(spec.build(FactorInputs(Area(stored), workspace, Notes())) for spec in specs)
    return dict(zip(stack.names, workspace.compute("All", grid, stack.read).read(grid), strict=True))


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
