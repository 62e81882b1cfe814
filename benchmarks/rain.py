"""Rain fields beside PyKrige and NumPy, and a forecast beside copying one raster."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from pykrige import OrdinaryKriging
from scipy.spatial.distance import cdist

import headscarp
from benchmarks.areas import SHAPES, real_studies, synthetic
from benchmarks.timing import HEADSCARP, command, header, row, seconds, versus
from headscarp.rain import Variogram

GAUGES = 73


def strips(grid, rows=100):
    """Peers get the grid in strips, since they hold every distance at once."""
    return (tile.axes() for tile in grid.tiles((rows, grid.shape[1])))


def pykrige(table, grid, shape, backend, most=None):
    settings = {"psill": shape.sill, "range": shape.range, "nugget": shape.nugget}
    fitted = OrdinaryKriging(table.x, table.y, table.mm, shape.model, settings)
    for x, y in list(strips(grid))[:most]:
        fitted.execute("grid", x, y, backend=backend)


def numpy_idw(table, grid):
    for x, y in strips(grid, 10):
        weights = 1 / cdist(np.dstack(np.meshgrid(x, y)).reshape(-1, 2), table[["x", "y"]], "sqeuclidean")
        yield weights @ table.mm.to_numpy() / weights.sum(axis=1)


def fields(folder):
    rng = np.random.default_rng(0)
    for size in SHAPES:
        dem = synthetic(size).parent / "dem.tif"
        with rasterio.open(dem) as dataset:
            west, south, east, north = dataset.bounds
        table = pd.DataFrame({"x": rng.uniform(west, east, GAUGES), "y": rng.uniform(south, north, GAUGES)})
        table["mm"] = 400 + 200 * np.sin((table.x + table.y) / (east - west) * 4) + rng.normal(0, 20, GAUGES)
        table.to_csv(points := folder / "gauges.csv", index=False)
        for model in ("spherical", "exponential"):
            shape = Variogram(model, 2e4, east - west)
            fitted = headscarp.rain_grid(points, "mm", dem, variogram=shape)
            grid, ours_s = fitted.like.grid, seconds(fitted.values, repeats=7)
            backend = min(("C", "vectorized"), key=lambda name: seconds(partial(pykrige, table, grid, shape, name, 1)))
            peer_s = seconds(partial(pykrige, table, grid, shape, backend))
            row(f"kriging, {model}", f"{grid.size:,}", f"{ours_s:.3g} s", f"PyKrige, {backend}", versus(peer_s, ours_s))
        ours_s = seconds(headscarp.rain_grid(points, "mm", dem, method="idw").values, repeats=7)
        peer_s = seconds(lambda table=table, grid=grid: list(numpy_idw(table, grid)))
        row("IDW", f"{grid.size:,}", f"{ours_s:.3g} s", "NumPy", versus(peer_s, ours_s))
        whole_s = command(
            *HEADSCARP, "rain", "grid", points, "--value", "mm", "--like", dem, "--out", folder / "rain.tif"
        )[0]
        row("`rain grid`, with its fit and its file", f"{grid.size:,}", f"{whole_s:.3g} s", "", "")


def copy_cog(source, target):
    with rasterio.open(source) as dataset:
        values, place = dataset.read(), dataset.meta
    with rasterio.open(target, "w", **place | {"driver": "COG", "compress": "deflate"}) as dataset:
        dataset.write(values)


def forecasts(folder):
    studies = {"synthetic": (synthetic("small"), 3)} | {
        name: (study, 1) for name, study in real_studies(folder) if "Taiwan" in name
    }
    for name, (study, storm) in studies.items():
        run = headscarp.run(study, folder / "run")
        window = {key: run.metrics["samples"]["periods"][storm][key] for key in ("start", "end")}
        cells = f"{run.metrics['area']['rows'] * run.metrics['area']['columns']:,}"
        ours_s = seconds(partial(headscarp.forecast, run.folder, folder / "storm", report=False, **window))
        copy_s = seconds(partial(copy_cog, folder / "storm/susceptibility.tif", folder / "copy.tif"))
        row(
            f"forecast without its report: {name}",
            cells,
            f"{ours_s:.3g} s",
            "rasterio, copying one COG",
            versus(copy_s, ours_s),
        )
        whole_s = command(
            *HEADSCARP,
            "forecast",
            run.folder,
            "--start",
            window["start"],
            "--end",
            window["end"],
            "--out",
            folder / "storm",
        )[0]
        row(f"`forecast`, with start-up and report: {name}", cells, f"{whole_s:.3g} s", "", "")


def main():
    header("job", "cells", "Headscarp", "peer", "its time")
    with tempfile.TemporaryDirectory() as scratch:
        fields(Path(scratch))
        forecasts(Path(scratch))
