import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine
from helpers import DATA, command, hills, make_grid, needs_data, read_raster, write_raster

import headscarp
from headscarp.core.grid import Grid
from headscarp.rain import Variogram


def test_elevation_drift_through_the_command(tmp_path):
    dem, (rows, columns) = hills(), np.random.default_rng(0).integers(0, 80, (2, 20))
    x, y = make_grid().centres(rows, columns)
    pd.DataFrame({"x": x, "y": y, "mm": np.r_[-9999, dem[rows, columns][1:] / 5]}).to_csv(tmp_path / "gauges.csv")
    words = [
        "rain",
        "grid",
        tmp_path / "gauges.csv",
        "--value",
        "mm",
        "--like",
        write_raster(tmp_path / "dem.tif", dem),
    ]
    done = command(
        *words, "--drift", "elevation", "--out", tmp_path / "rain.tif", "--variance", tmp_path / "variance.tif"
    )
    assert "1 point without an amount" in done.stderr
    assert "Leave-one-out RMSE" in done.stdout
    np.testing.assert_allclose(read_raster(tmp_path / "rain.tif"), dem / 5, rtol=1e-4)
    assert read_raster(tmp_path / "variance.tif").min() >= 0


def test_a_grid_in_degrees_uses_true_distances(tmp_path):
    like = write_raster(
        tmp_path / "like.tif",
        np.zeros((41, 41), "uint8"),
        Grid("EPSG:4326", Affine(0.01, 0, 9.795, 0, -0.01, 60.205), (41, 41)),
    )
    (tmp_path / "gauges.csv").write_text("lon,lat,mm\n10.2,60,0\n10,60.1,100\n")  # both 11 km from the centre
    assert headscarp.rain_grid(tmp_path / "gauges.csv", "mm", like, method="idw").values()[20, 20] == pytest.approx(
        50, abs=0.5
    )


@needs_data
@pytest.mark.parametrize(("answer", "drift"), [("test1_answer.asc", None), ("test2_answer.asc", "linear")])
def test_the_kt3d_grids(answer, drift):
    folder = DATA / "interpolation/kt3d-kriging"
    fitted = headscarp.rain_grid(
        folder / "test_data.txt", "3", folder / answer, variogram=Variogram("exponential", 500, 3000), drift=drift
    )
    np.testing.assert_allclose(fitted.values(), read_raster(folder / answer).clip(0), atol=0.01)


@needs_data
def test_sic97_needs_no_parameter(tmp_path):
    folder = DATA / "interpolation/sic97"
    done = command(
        "rain",
        "grid",
        folder / "train_100.csv",
        "--value",
        "rainfall",
        "--like",
        folder / "demstd.tif",
        "--out",
        tmp_path / "rain.tif",
    )
    unseen = pd.read_csv(folder / "validation_367.csv")
    with rasterio.open(tmp_path / "rain.tif") as dataset:
        errors = np.concatenate(list(dataset.sample(unseen[["X", "Y"]].to_numpy()))) - unseen["rainfall"]
    assert "share one plane" in done.stderr
    assert np.sqrt(np.mean(errors**2)) <= 57
