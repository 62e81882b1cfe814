import json
import subprocess
import sys

import numpy as np
import rasterio
from helpers import command, hills, make_grid, write_raster, write_study


def test_the_command_writes_a_verified_map(folder):
    dem = hills()
    dem[:10, :10] = -9999
    write_raster(folder / "dem.tif", dem, nodata=-9999)
    done = command("run", write_study(folder, inventory='date = "year"'), "--out", folder / "out")
    assert done.exit_code == 0
    assert "Verified in time" in done.stdout
    with rasterio.open(folder / "out/susceptibility.tif") as dataset:
        assert (dataset.transform, dataset.crs.to_epsg()) == (make_grid().transform, 32633)
        assert dataset.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        scores = dataset.read(1, masked=True)
    assert (scores.mask == (dem == -9999)).all()
    assert 0 < scores.min() < scores.max() < 1
    metrics = json.loads((folder / "out/metrics.json").read_text(encoding="utf-8"))
    with rasterio.open(folder / "out/classes.tif") as dataset:
        counts = np.bincount(dataset.read(1).ravel())
        assert dataset.colormap(1)[5][:3] == (0x67, 0x00, 0x1F)
    assert counts[0] == 100
    np.testing.assert_allclose(counts[1:] / 7900, [row["land_share"] for row in metrics["classes"]])
    unseen = [row["unseen_landslide_share"] for row in metrics["classes"]]
    np.testing.assert_allclose(unseen, [0.02, 0.08, 0.15, 0.25, 0.5], atol=0.02)
    assert metrics["verification"]["space"]["model"]["auc"]["low"] > 0.7
    assert [fold["name"] for fold in metrics["verification"]["time"]["folds"]] == ["2012", "2015"]


def test_help_loads_no_heavy_library():
    code = "import sys, headscarp.cli; print({'numpy', 'pandas', 'numba', 'dask'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
