"""One of a result's rasters on Matplotlib axes."""

from pathlib import Path
from typing import Any

from matplotlib import pyplot
from matplotlib.colors import ListedColormap

from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.pipeline.training.classes import APPLICABILITY_LEGEND, LEGEND

_PIXELS = 1500


def plot_raster(path: Path, hillshade: Path, axes: Any = None) -> Any:
    axes, legend = (
        axes or pyplot.subplots(figsize=(8, 7))[1],
        {"classes": LEGEND, "applicability": APPLICABILITY_LEGEND}.get(path.stem),
    )
    style = (
        {"cmap": ListedColormap([colour for _, colour in legend]), "vmin": 0.5, "vmax": len(legend) + 0.5}
        if legend
        else {"cmap": "YlOrRd"}
    )
    for file, options in [(hillshade, {"cmap": "gray"})] * hillshade.exists() + [(path, style | {"alpha": 0.75})]:
        raster = Raster.open(Source(file))
        grid = raster.grid.coarser(-(-max(raster.grid.shape) // _PIXELS))
        west, south, east, north = grid.bounds
        picture = axes.imshow(raster.read(grid, "nearest")[0], extent=(west, east, south, north), **options)
    bar = axes.figure.colorbar(picture, ax=axes, shrink=0.7, label=path.stem)
    if legend:
        bar.set_ticks(range(1, len(legend) + 1), labels=[name for name, _ in legend])
    return axes
