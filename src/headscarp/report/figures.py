"""Draw the report's pictures. Users' own words stay out of them and go in the page, where any script shows."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import PercentFormatter

from headscarp.arrays import Array

INK, _MODEL, _BASELINE = "#1f2428", "#b2182b", "#4a6b8a"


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
    return data_uri(figure, "svg", metadata={"Date": None})


def decay_picture(years: list[dict[str, Any]]) -> str:
    """Skill against years since training, with and without history."""
    figure = Figure(figsize=(9.6, 3.4), layout="constrained")
    for axes, measure, label in zip(figure.subplots(1, 2), ("auc", "kappa"), ("AUC", "Kappa at 1:1"), strict=True):
        for model, colour, style in (("history", _MODEL, "o-"), ("baseline", _BASELINE, "s--")):
            rows = [row for row in years if row["model"] == model and row["balance"] == "1:1"]
            name = f"{'With' if model == 'history' else 'Without'} history ({rows[0]['factors']} factors)"
            axes.plot(
                [row["years_since"] for row in rows], [row[measure] for row in rows], style, color=colour, label=name
            )
        axes.set(xlabel="Years since training", ylabel=label)
        axes.locator_params("x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    return data_uri(figure, "svg", metadata={"Date": None})


def replay_picture(days: list[dict[str, Any]]) -> str:
    """The land flagged each day, over that day's incidents."""
    figure = Figure(figsize=(9.6, 3.8), layout="constrained")
    land, incidents = figure.subplots(2, sharex=True)
    dates = np.array([day["day"][:10] for day in days], "datetime64[D]")
    shares, hits, misses = (np.array([day[key] for day in days], float) for key in ("flagged_share", "hits", "misses"))
    land.bar(dates, shares, color=_MODEL)
    land.bar(dates[np.isnan(shares)], np.nanmax(shares, initial=0.01), color="#dddddd", label="Rain unknown")
    land.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    incidents.bar(dates, hits, color=_BASELINE, label="On flagged ground")
    incidents.bar(dates, misses, bottom=hits, color="#fe9929", label="Elsewhere")
    incidents.xaxis.set_major_formatter(ConciseDateFormatter(incidents.xaxis.get_major_locator()))
    for axes, label in ((land, "Land flagged"), (incidents, "Incidents")):
        axes.set_ylabel(label)
        axes.spines[["top", "right"]].set_visible(False)
        if axes is incidents or np.isnan(shares).any():
            axes.legend(frameon=False)
    return data_uri(figure, "svg", metadata={"Date": None})


def data_uri(figure: Figure, kind: str, **options: Any) -> str:
    figure.savefig(buffer := io.BytesIO(), format=kind, **options)
    return _uri(buffer, kind)


def image_uri(pixels: Array, kind: str) -> str:
    imsave(buffer := io.BytesIO(), pixels, format=kind, pil_kwargs={"quality": 88} if kind == "jpeg" else None)
    return _uri(buffer, kind)


def _uri(buffer: io.BytesIO, kind: str) -> str:
    return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
