"""Synthetic landslides placed without regard to real terrain: an honest verification finds no skill in them.

    python -m benchmarks.null [RUNS]

Each kind of inventory is drawn RUNS times (5 by default) over each public DEM, and run with the default settings.
"""

import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

import headscarp
from benchmarks.areas import real_studies
from benchmarks.timing import header, row

LANDSLIDES = 200
MOST_CELLS_ACROSS = 400  # of a larger DEM, the middle is used


def uniform(shape, rng):
    return np.ones(shape)


def patchy(shape, rng):
    """A smooth random field, as where a storm's cells happened to pass."""
    field = gaussian_filter(rng.normal(size=shape), 0.06 * np.sqrt(np.prod(shape)), mode="wrap")
    return np.exp(1.8 * field / field.std())


def clumps(shape, rng):
    """Twelve tight clusters, as where somebody happened to map."""
    centres = np.zeros(shape)
    centres.flat[rng.choice(centres.size, 12)] = 1
    return gaussian_filter(centres, 0.025 * np.sqrt(np.prod(shape)))


def write_middle(study, path):
    """Write the middle of a study's DEM, and return where it has heights and how it is placed."""
    with rasterio.open(headscarp.load_study(study).dem_source().path) as dem:
        rows, columns = np.minimum(dem.shape, MOST_CELLS_ACROSS)
        window = rasterio.windows.Window((dem.width - columns) // 2, (dem.height - rows) // 2, columns, rows)
        heights = dem.read(1, window=window, masked=True).astype("float32").filled(np.nan)
        place = {"crs": dem.crs, "transform": dem.window_transform(window)}
    with rasterio.open(path, "w", width=columns, height=rows, count=1, dtype="float32", nodata=np.nan, **place) as file:
        file.write(heights, 1)
    return np.isfinite(heights), place


def verify(folder, chance, place, rng):
    """The test in space of landslides drawn by that chance, or None where the run gives no figure."""
    cells = rng.choice(chance.size, LANDSLIDES, replace=False, p=(chance / chance.sum()).ravel())
    x, y = rasterio.transform.xy(place["transform"], *np.unravel_index(cells, chance.shape))
    gpd.GeoDataFrame(geometry=gpd.points_from_xy(x, y), crs=place["crs"]).to_file(folder / "slides.gpkg")
    study = headscarp.Study(area={"dem": folder / "dem.tif"}, inventory={"path": folder / "slides.gpkg"})
    return headscarp.run(study, folder / "results").metrics["verification"].get("space")


def main(sizes=(), runs=5):
    found = {kind: [] for kind in (uniform, patchy, clumps)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for area, (name, study) in enumerate(real_studies(folder / "studies")):
            if name.startswith("Taiwan"):  # its DEM is too coarse to be like the others
                continue
            is_land, place = write_middle(study, folder / "dem.tif")
            for number, (kind, tests) in enumerate(found.items()):
                for seed in range(runs):
                    rng = np.random.default_rng([area, number, seed])
                    tests.append(verify(folder, kind(is_land.shape, rng) * is_land, place, rng))
    header("synthetic inventory", "runs", "with a figure", "mean AUC", "claim skill", "interval covers 0.5")
    for kind, tests in found.items():
        if aucs := [test["model"]["auc"] for test in tests if test]:
            mean = np.mean([auc["value"] for auc in aucs])
            claims, covers = (
                sum(auc["low"] > 0.5 for auc in aucs),
                sum(auc["low"] <= 0.5 <= auc["high"] for auc in aucs),
            )
            row(kind.__name__, len(tests), len(aucs), f"{mean:.3f}", claims, covers)


if __name__ == "__main__":
    main(runs=int(sys.argv[1]) if sys.argv[1:] else 5)
