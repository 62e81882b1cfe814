"""Draw the report's pictures."""

import base64
import io
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import PercentFormatter

from headscarp.core.arrays import Array
from headscarp.pipeline.impact.replay import ReplayDay
from headscarp.pipeline.verification.cross_validation import Verification
from headscarp.pipeline.verification.importance import Importance, Response
from headscarp.pipeline.verification.reliability import Reliability
from headscarp.pipeline.verification.years import YearSkill

INK, _MODEL, _BASELINE = "#1f2428", "#b2182b", "#4a6b8a"


def success_picture(test: Verification) -> str:
    """The success-rate curves of a model and of slope alone."""
    figure = Figure(figsize=(4.8, 4.2))
    axes = figure.add_axes((0.15, 0.13, 0.8, 0.83))
    axes.plot([0, 1], [0, 1], color="#999999", linewidth=1, linestyle=":", label="Chance")
    for skill, name, colour, style in (
        (test.slope_alone, "Slope alone", _BASELINE, "--"),
        (test.model, "This model", _MODEL, "-"),
    ):
        curve, label = skill.success_curve, f"{name} (AUC {skill.auc.value:.2f})"
        axes.plot(np.linspace(0, 1, len(curve)), curve, color=colour, linestyle=style, linewidth=2, label=label)
    axes.set(
        xlim=(0, 1), ylim=(0, 1.005), xlabel="Land flagged, highest scores first", ylabel="Unseen landslides caught"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    axes.legend(loc="lower right", frameon=False, reverse=True)
    return data_uri(figure, "svg")


def reliability_picture(found: Reliability) -> str:
    figure = Figure(figsize=(4.8, 4.2))
    axes = figure.add_axes((0.17, 0.13, 0.78, 0.8))
    chances, rates = np.transpose(found.bins) * 1000
    top = 1.08 * max(chances.max(), rates.max())
    axes.plot([0, top], [0, top], color="#999999", linewidth=1, linestyle=":")
    axes.plot(chances, rates, "o-", color=_MODEL)
    axes.set(
        xlim=(0, top), ylim=(0, top), xlabel="Landslides expected per 1,000 units", ylabel="Observed in held-out blocks"
    )
    axes.spines[["top", "right"]].set_visible(False)
    return data_uri(figure, "svg")


def importance_picture(groups: list[Importance]) -> str:
    groups, figure = groups[9::-1], Figure(figsize=(5.6, 4.2))
    axes = figure.add_axes((0.45, 0.13, 0.51, 0.84))
    axes.barh(range(len(groups)), [row.loss for row in groups], xerr=[row.spread for row in groups], color=_BASELINE)
    names = [_words(row.factors[0]) + f" +{len(row.factors) - 1}" * (len(row.factors) > 1) for row in groups]
    axes.set_yticks(range(len(groups)), names)
    axes.locator_params("x", nbins=4)
    axes.set_xlabel("AUC lost when shuffled")
    axes.spines[["top", "right"]].set_visible(False)
    return data_uri(figure, "svg")


def response_picture(responses: list[Response]) -> str:
    """How the score, and the landslides themselves, follow each leading factor."""
    rows = -(-len(responses) // 3)
    figure = Figure(figsize=(10, 3 * rows))
    for index, found in enumerate(responses):
        axes = figure.add_axes((0.06 + index % 3 * 0.325, 1 - (index // 3 + 0.72) / rows, 0.22, 0.6 / rows))
        is_classes = any(isinstance(value, str) for value in found.values)
        places, rate_axes = range(len(found.values)) if is_classes else found.values, axes.twinx()
        axes.plot(places, found.score, "o" if is_classes else "-", color=_MODEL, linewidth=2)
        rate_axes.plot(places, found.rate, "x", color=_BASELINE)
        axes.set(title=_words(found.factor), ylim=(0, 1), ylabel="Mean score" * (index % 3 == 0))
        rate_axes.set(ylim=(0, None), ylabel="Landslide rate, times average" * (index % 3 == 2))
        for part, colour in ((axes, _MODEL), (rate_axes, _BASELINE)):
            part.tick_params("y", colors=colour)
            part.locator_params(nbins=4)
        if is_classes:
            axes.set_xticks(places, [_words(str(value), 12) for value in found.values], rotation=45, ha="right", size=8)
    return data_uri(figure, "svg")


def _words(text: str, most: int = 26) -> str:
    """A user's name, cut short and kept from being read as mathematics."""
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def decay_picture(years: list[YearSkill]) -> str:
    """Skill against years since training, with and without history."""
    figure = Figure(figsize=(9.6, 3.4), layout="constrained")
    for axes, measure, label in zip(figure.subplots(1, 2), ("auc", "kappa"), ("AUC", "Kappa at 1:1"), strict=True):
        for model, colour, style in (("history", _MODEL, "o-"), ("baseline", _BASELINE, "s--")):
            rows = [row for row in years if row.model == model and row.balance == "1:1"]
            name = f"{'With' if model == 'history' else 'Without'} history ({rows[0].factors} factors)"
            axes.plot(
                [row.years_since for row in rows],
                [getattr(row, measure) for row in rows],
                style,
                color=colour,
                label=name,
            )
        axes.set(xlabel="Years since training", ylabel=label)
        axes.locator_params("x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    return data_uri(figure, "svg")


def replay_picture(days: list[ReplayDay]) -> str:
    """The land flagged each day, over that day's incidents."""
    figure = Figure(figsize=(9.6, 3.8), layout="constrained")
    land, incidents = figure.subplots(2, sharex=True)
    dates = np.array([day.day.date() for day in days], "datetime64[D]")
    shares, hits, misses = (
        np.array([getattr(day, key) for day in days], float) for key in ("flagged_share", "hits", "misses")
    )
    land.bar(dates, shares, color=_MODEL)
    land.bar(dates[np.isnan(shares)], np.nanmax(shares, initial=0.01), color="#dddddd", label="Rain unknown")
    land.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    incidents.bar(dates, hits, color=_BASELINE, label="On flagged land")
    incidents.bar(dates, misses, bottom=hits, color="#fe9929", label="Elsewhere")
    incidents.xaxis.set_major_formatter(ConciseDateFormatter(incidents.xaxis.get_major_locator()))
    for axes, label in ((land, "Land flagged"), (incidents, "Incidents")):
        axes.set_ylabel(label)
        axes.spines[["top", "right"]].set_visible(False)
        if axes is incidents or np.isnan(shares).any():
            axes.legend(frameon=False)
    return data_uri(figure, "svg")


def data_uri(figure: Figure, kind: str, **options: Any) -> str:
    """In SVG, words stay text, so the reader's own fonts show any script."""
    options |= {"metadata": {"Date": None}} if kind == "svg" else {}
    with (
        rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        figure.savefig(buffer := io.BytesIO(), format=kind, **options)
    return _uri(buffer, kind)


def image_uri(pixels: Array, kind: str) -> str:
    imsave(buffer := io.BytesIO(), pixels, format=kind, pil_kwargs={"quality": 88} if kind == "jpeg" else None)
    return _uri(buffer, kind)


def _uri(buffer: io.BytesIO, kind: str) -> str:
    return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
