"""One of a result's rasters on Matplotlib axes."""

import math
from pathlib import Path
from typing import Any

from matplotlib import pyplot
from matplotlib.colors import ListedColormap

from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.pipeline.training.classes import APPLICABILITY_LEGEND, LEGEND

_MOST_PIXELS = 1500  # along the longer side
_LEGENDS = {"classes": LEGEND, "applicability": APPLICABILITY_LEGEND}


def plot_raster(path: Path, hillshade: Path, axes: Any = None) -> Any:
    """Draw a raster of results in map coordinates, with a colour bar.

    Parameters
    ----------
    path : Path
        The raster. One that is named "classes" or "applicability" gets that legend.
    hillshade : Path
        A raster to draw under it, if that file exists.
    axes : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    if axes is None:
        _, axes = pyplot.subplots(figsize=(8, 7))
    legend = _LEGENDS.get(path.stem)
    style: dict[str, Any] = {"cmap": "YlOrRd"}
    if legend:
        colours = ListedColormap([colour for _, colour in legend])
        style = {"cmap": colours, "vmin": 0.5, "vmax": len(legend) + 0.5}  # each code in the middle of its colour
    if hillshade.exists():
        _show(hillshade, axes, cmap="gray")
    picture = _show(path, axes, alpha=0.75, **style)
    bar = axes.figure.colorbar(picture, ax=axes, shrink=0.7, label=path.stem)
    if legend:
        bar.set_ticks(range(1, len(legend) + 1), labels=[name for name, _ in legend])
    return axes


def _show(path: Path, axes: Any, **style: Any) -> Any:
    """Draw a raster in map coordinates, thinned to the size of a screen."""
    raster = Raster.open(Source(path))
    step = math.ceil(max(raster.grid.shape) / _MOST_PIXELS)
    grid = raster.grid.coarser(step)
    values = raster.read(grid, "nearest")[0]
    west, south, east, north = grid.bounds
    return axes.imshow(values, extent=(west, east, south, north), **style)
