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
from headscarp.report.figures import data_uri
from headscarp.report.maps import small_map
from headscarp.report.page import save_pictures, write_report

TITLES = {
    "random": "Random split (optimistic)",
    "space": "Spatial blocks",
    "time": "Later periods, pooled",
    "event": "One event against another",
}
_COLOURS = ("#b2182b", "#e08214", "#2166ac", "#1b7837", "#762a83", "#8c510a")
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
    """Write a comparison's page, and its figures as files."""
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
    tests = list(means.groupby("verification", sort=False))
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, len(tests), sharey=True, squeeze=False)[0]
    for axes, (name, rows) in zip(panels, tests, strict=True):
        for index, (model, line) in enumerate(rows.groupby("model", sort=False)):
            style = {"color": _COLOURS[index % len(_COLOURS)], "marker": "os^Dv<"[index % 6]}
            baseline = {"color": "black", "linestyle": "-" if model == "default" else ":"}
            baseline |= {"marker": "*" if model == "default" else "x"}
            axes.plot(
                line["ratio"], line["auc"], label=model.replace("$", r"\$"), **style if line["cost"].all() else baseline
            )
        axes.set_xticks(ratios := sorted(set(rows["ratio"])), [f"1:{ratio:g}" for ratio in ratios])
        _tidy(axes, TITLES[name])
    panels[0].set_ylabel("AUC")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    return data_uri(figure, "svg")


def _by_cost(means: pd.DataFrame) -> str:
    ratios = list(means.groupby("ratio"))
    figure: Any = Figure(figsize=(10, 6), layout="constrained")
    panels = figure.subplots(2, len(ratios), sharex=True, squeeze=False)
    for row, series, place in zip(panels, (_COUNTS, _ACCURACIES), ("upper", "lower"), strict=True):
        for axes, (ratio, lines) in zip(row, ratios, strict=True):
            for (column, label), colour, marker in zip(series.items(), _COLOURS, "os^Dv", strict=False):
                axes.semilogx(lines["cost"], lines[column], color=colour, marker=marker, markersize=3, label=label)
            axes.xaxis.set_major_formatter("{x:,g}")
            axes.xaxis.set_minor_formatter("{x:g}" if lines["cost"].max() <= 10 else "")
            axes.set_ylim(0, 1.02 if series is _ACCURACIES else None)
            axes.set_xlabel("Cost" if series is _ACCURACIES else "")
            _tidy(axes, f"1:{ratio:g}" if series is _COUNTS else "")
        figure.legend(*row[0].get_legend_handles_labels(), loc=f"outside {place} center", ncols=5, frameon=False)
    return data_uri(figure, "svg")


def _tidy(axes: Any, title: str) -> None:
    axes.set_title(title, size=10)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
