"""The page of a comparison, with the tables and figures of Lai and Tsai (2019)."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from headscarp.pipeline.runs.job import Record
from headscarp.pipeline.runs.metrics.others import ComparisonMetrics
from headscarp.pipeline.training.classes import LEGEND
from headscarp.pipeline.verification.comparison import Comparison
from headscarp.pipeline.verification.digest import Digest
from headscarp.report.embedding import data_uri
from headscarp.report.maps import small_map
from headscarp.report.page import save_pictures, write_report

#: The heading of each way of verifying.
TITLES = {
    "random": "Random split (optimistic)",
    "space": "Spatial regions",
    "time": "Later periods, pooled",
    "event": "One event against another",
}
_COLOURS = ("#b2182b", "#e08214", "#2166ac", "#1b7837", "#762a83", "#8c510a")
_MARKERS = ("o", "s", "^", "D", "v", "<")
_DEFAULT_RECIPE_STYLE = {"color": "black", "linestyle": "-", "marker": "*"}
_SLOPE_ALONE_STYLE = {"color": "black", "linestyle": ":", "marker": "x"}
_COUNTS = {
    "true_positives": "Hits",
    "false_negatives": "Misses",
    "false_positives": "False alarms",
    "true_negatives": "Correct rejections",
}
_ACCURACIES = {
    "producers_accuracy_landslide": "Producer's, landslide",
    "users_accuracy_landslide": "User's, landslide",
    "producers_accuracy_other": "Producer's, other",
    "users_accuracy_other": "User's, other",
    "auc": "AUC",
}


def write_comparison_report(folder: Path, record: Record[ComparisonMetrics], comparison: Comparison) -> None:
    """Write a comparison's page, and its figures as files.

    Parameters
    ----------
    folder : Path
        The job's folder.
    record : Record of ComparisonMetrics
        The area, samples and settings that the page reports.
    comparison : Comparison
        The rows of comparison.csv, and the small maps.
    """
    digest = Digest.of(comparison.table)
    means, light = digest.means, comparison.light
    detailed = means[(means["verification"] == digest.main) & (means["model"] == digest.first_model)]
    pictures = {"ratios": _by_ratio(digest.without_cost), "costs": _by_cost(detailed)}
    save_pictures(folder, pictures)
    maps = [] if light is None else [row | {"picture": small_map(row["classes"], light)} for row in comparison.maps]
    write_report(
        folder, "compare.html", record, digest=digest, legend=LEGEND, titles=TITLES, pictures=pictures, maps=maps
    )


def _by_ratio(means: pd.DataFrame) -> str:
    """AUC against the sample ratio, with a panel for each verification and a line for each model."""
    verifications = list(means.groupby("verification", sort=False))
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, len(verifications), sharey=True, squeeze=False)[0]
    for axes, (verification, rows) in zip(panels, verifications, strict=True):
        for index, (model, line) in enumerate(rows.groupby("model", sort=False)):
            is_baseline = not line["cost"].all()  # a baseline's cost is listed as 0
            label = model.replace("$", r"\$")  # or Matplotlib would read it as mathematics
            axes.plot(line["ratio"], line["auc"], label=label, **_line_style(model, index, is_baseline))
        ratios = sorted(set(rows["ratio"]))
        axes.set_xticks(ratios, [f"1:{ratio:g}" for ratio in ratios])
        _tidy(axes, TITLES[verification])
    panels[0].set_ylabel("AUC")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    return data_uri(figure, "svg")


def _line_style(model: str, index: int, is_baseline: bool) -> dict[str, str]:
    if is_baseline:
        return _DEFAULT_RECIPE_STYLE if model == "default" else _SLOPE_ALONE_STYLE
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def _by_cost(means: pd.DataFrame) -> str:
    """One model's confusion counts, over its accuracies, against the cost of a miss; a column for each ratio."""
    ratios = list(means.groupby("ratio"))
    figure: Any = Figure(figsize=(10, 6), layout="constrained")
    count_panels, accuracy_panels = figure.subplots(2, len(ratios), sharex=True, squeeze=False)
    for axes, (ratio, rows) in zip(count_panels, ratios, strict=True):
        _draw_against_cost(axes, rows, _COUNTS)
        axes.set_ylim(0, None)
        _tidy(axes, f"1:{ratio:g}")
    for axes, (_, rows) in zip(accuracy_panels, ratios, strict=True):
        _draw_against_cost(axes, rows, _ACCURACIES)
        axes.set_ylim(0, 1.02)
        axes.set_xlabel("Cost")
        _tidy(axes, "")
    for panels, place in ((count_panels, "outside upper center"), (accuracy_panels, "outside lower center")):
        figure.legend(*panels[0].get_legend_handles_labels(), loc=place, ncols=5, frameon=False)
    return data_uri(figure, "svg")


def _draw_against_cost(axes: Any, rows: pd.DataFrame, labels: dict[str, str]) -> None:
    """A line for each of the columns that `labels` names."""
    for (column, label), colour, marker in zip(labels.items(), _COLOURS, _MARKERS, strict=False):
        axes.semilogx(rows["cost"], rows[column], color=colour, marker=marker, markersize=3, label=label)
    has_room_for_minor_labels = rows["cost"].max() <= 10
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter("{x:g}" if has_room_for_minor_labels else "")


def _tidy(axes: Any, title: str) -> None:
    axes.set_title(title, size=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
