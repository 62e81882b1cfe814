"""Draw the report's pictures. Users' own words stay out of them and go in the page, where any script shows."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from headscarp.arrays import Array
from headscarp.report.classes import LEGEND, classify
from headscarp.store import TiledArray
from headscarp.terrain import hillshade

_MAP_PIXELS = 1400
_NO_DATA = "#c9d6e0"
_INK, _MODEL, _BASELINE = "#1f2428", "#b2182b", "#4a6b8a"


def map_picture(dem: TiledArray, scores: TiledArray, breaks: Sequence[float], x: Array, y: Array) -> str:
    """The classes over a hillshade, with dots at some places."""
    grid, step = dem.grid, -(-max(dem.grid.shape) // _MAP_PIXELS)
    light = np.nan_to_num(hillshade(dem.overview(step), grid.coarser(step).cell_size), nan=0.7).clip(0, 1)
    palette = np.array([to_rgb(colour) for colour in (_NO_DATA, *(colour for _, colour in LEGEND))], np.float32)
    colours = palette[classify(scores.overview(step), breaks)] * (0.5 + 0.62 * light)[..., None]
    west, south, east, north = grid.coarser(step).bounds
    inches = np.maximum(np.array([east - west, north - south]) / max(east - west, north - south) * 10, 1)
    figure = Figure(figsize=tuple(inches), dpi=_MAP_PIXELS / 10)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow((colours.clip(0, 1) * 255).astype(np.uint8), extent=(west, east, south, north), interpolation="nearest")
    size = float(np.clip(22 / max(x.size, 1) ** 0.27, 1.2, 5))
    axes.plot(x, y, "o", markersize=size, color="#0b2fd6", markeredgecolor="white", markeredgewidth=size / 8)
    _scale_bar(axes, west, south, east - west, north - south)
    axes.set(xlim=(west, east), ylim=(south, north))
    axes.set_axis_off()
    return _data_uri(figure, "jpeg", pil_kwargs={"quality": 88, "subsampling": 0})


def _scale_bar(axes: Any, west: float, south: float, width: float, height: float) -> None:
    power = 10 ** np.floor(np.log10(width / 4))
    length = max(digit * power for digit in (1, 2, 5) if digit * power <= width / 4)
    left, level = west + width * 0.04, south + height * 0.03
    for colour, thickness in (("white", 7), (_INK, 3.5)):
        axes.plot([left, left + length], [level, level], color=colour, linewidth=thickness, solid_capstyle="projecting")
    text = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2}
    axes.annotate(text, (left + length / 2, level), (0, 9), textcoords="offset points", ha="center", size=13, bbox=box)


def success_picture(test: dict[str, Any]) -> str:
    """The success-rate curves of a model and of slope alone."""
    figure = Figure(figsize=(4.8, 4.2))
    axes = figure.add_axes((0.15, 0.13, 0.8, 0.83))
    axes.plot([0, 1], [0, 1], color="#999999", linewidth=1, linestyle=":", label="Chance")
    for key, name, colour, style in (
        ("slope_alone", "Slope alone", _BASELINE, "--"),
        ("model", "This model", _MODEL, "-"),
    ):
        curve, label = test[key]["success_curve"], f"{name} (AUC {test[key]['auc']['value']:.2f})"
        axes.plot(np.linspace(0, 1, len(curve)), curve, color=colour, linestyle=style, linewidth=2, label=label)
    axes.set(
        xlim=(0, 1), ylim=(0, 1.005), xlabel="Land flagged, highest scores first", ylabel="Unseen landslides caught"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    axes.legend(loc="lower right", frameon=False, reverse=True)
    return _data_uri(figure, "svg", metadata={"Date": None})


def _data_uri(figure: Figure, kind: str, **options: Any) -> str:
    figure.savefig(buffer := io.BytesIO(), format=kind, **options)
    return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
