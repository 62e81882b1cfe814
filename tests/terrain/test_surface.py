import shutil
import subprocess

import numpy as np
import pytest
from helpers import hills, read_raster, write_raster
from hypothesis import given
from hypothesis import strategies as st

from headscarp import terrain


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
