"""Lai and Tsai's study as a script of gdaldem, SciPy, PyKrige and scikit-learn: `python -m ... FOLDER OUT`.

It makes the same 14 factors and the same held-out fits as Headscarp, and maps one uniform storm. It kriges only at
its samples, corrects no image, and writes no report.
"""

import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
from pykrige import OrdinaryKriging
from rasterio.features import rasterize
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut

COST = 5
SLOPE = 1  # its column


def read(path):
    with rasterio.open(path) as dataset:
        return dataset.read().squeeze()


def burn(features, values, like):
    return rasterize(zip(features.geometry, values, strict=True), like.shape, transform=like.transform)


def static_factors(folder, out, like):
    for name in ("slope", "aspect"):
        subprocess.run(["gdaldem", name, "-q", "-compute_edges", folder / "dem.tif", out / f"{name}.tif"], check=True)
    dem, geology = read(folder / "dem.tif"), gpd.read_file(folder / "geology.gpkg")
    layers = [dem, read(out / "slope.tif"), read(out / "aspect.tif"), ndimage.laplace(dem)]
    layers += [burn(geology, pd.factorize(geology["rock"])[0], like), read(folder / "soil.tif")]
    layers.append(read(folder / "land_cover.tif"))
    for name in ("faults", "rivers", "roads"):
        lines = gpd.read_file(folder / f"{name}.gpkg")
        layers.append(ndimage.distance_transform_edt(burn(lines, [1] * len(lines), like) == 0, like.res))
    return np.stack(layers, axis=-1, dtype="float32").reshape(dem.size, -1)


def ndvi(red, nir):
    return (nir.astype("float32") - red) / (nir.astype("float32") + red)


def rain_at(x, y, hours, gauges):
    weights = 1 / (np.hypot(x[:, None] - gauges.x.values, y[:, None] - gauges.y.values) ** 2 + 1)
    kriged = OrdinaryKriging(gauges.x, gauges.y, hours.sum(), "spherical").execute("points", x, y, backend="C")[0]
    return [weights @ values.fillna(0).values / weights.sum(axis=1) for values in (hours.sum(), hours.max())] + [kriged]


def samples(folder, like, static):
    rng, parts, images = np.random.default_rng(0), [], sorted(folder.glob("image_*.tif"))
    rain, stations = (
        pd.read_csv(folder / "rain.csv", index_col=0, parse_dates=True),
        pd.read_csv(folder / "stations.csv"),
    )
    gauges = gpd.GeoSeries.from_xy(stations["lon"], stations["lat"], crs=4326).to_crs(like.crs)
    for storm, (day, slides) in enumerate(gpd.read_file(folder / "first.gpkg").groupby("date")):
        is_landslide = np.flatnonzero(burn(slides, [1] * len(slides), like))
        is_landslide = is_landslide[static[is_landslide, SLOPE] > 10]
        cells = np.concatenate([is_landslide, rng.integers(len(static), size=is_landslide.size)])
        x, y = like.transform @ np.divmod(cells, like.width)[::-1]
        hours = rain.loc[pd.Timestamp(day) - pd.Timedelta(days=2) : pd.Timestamp(day) + pd.Timedelta(days=2)]
        image = read([path for path in images if path.stem[-10:] < str(day)][-1]).reshape(2, -1)[:, cells]
        labels = [x // 4000 * 1e4 + y // 4000, np.full(cells.size, storm), np.arange(cells.size) < is_landslide.size]
        parts.append(np.column_stack([static[cells], ndvi(*image), *rain_at(x, y, hours, gauges), *labels]))
    table = np.vstack(parts)
    return table[:, :-3], *table[:, -3:].T


def fit(table, is_landslide):
    forest = RandomForestClassifier(100, criterion="entropy", max_features=4, n_jobs=-1)
    return forest.fit(table, is_landslide, sample_weight=np.where(is_landslide, COST, 1))


def main(folder, out):
    out.mkdir()
    with rasterio.open(folder / "dem.tif") as like:
        static = static_factors(folder, out, like)
        table, block, storm, is_landslide = samples(folder, like, static)
        splits = [
            *GroupKFold(5).split(table, is_landslide, block),
            *LeaveOneGroupOut().split(table, is_landslide, storm),
        ]
        splits += [(storm < later[0], np.isin(storm, later)) for later in np.array_split(np.unique(storm)[2:], 5)]
        for train, test in splits:
            print(
                roc_auc_score(
                    is_landslide[test], fit(table[train], is_landslide[train]).predict_proba(table[test])[:, 1]
                )
            )
        green = ndvi(*read(max(folder.glob("image_*.tif")))).ravel()
        cells = np.column_stack([static, green, np.tile(table[:, -3:].mean(axis=0).astype("float32"), (green.size, 1))])
        scores = fit(table, is_landslide).predict_proba(cells)[:, 1].reshape(like.shape)
        for name, values in (("susceptibility", scores), ("classes", np.digitize(scores, [0.2, 0.4, 0.6, 0.8]))):
            with rasterio.open(out / f"{name}.tif", "w", **like.profile) as raster:
                raster.write(values.astype("float32"), 1)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
