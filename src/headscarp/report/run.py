"""The pages of a run, of a model applied elsewhere and of a ready table. Their figures are also saved as files."""

import base64
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.store import TiledArray
from headscarp.report import figures
from headscarp.report.maps import OUTCOMES, Backdrop
from headscarp.report.page import breaks_of, write_page
from headscarp.report.webmap import ramp_layer, web_map


def write_run_report(
    folder: Path,
    metrics: dict[str, Any],
    backdrop: Backdrop,
    scores: TiledArray,
    uncertainty: TiledArray | None,
    landslides: Array,
    outcomes: dict[str, str],
) -> None:
    more = (
        [ramp_layer("Uncertainty", uncertainty.band(uncertainty.grid), 0.4, "Purples", uncertainty.grid, "±{:.2f}")]
        if uncertainty
        else []
    )
    web = web_map(backdrop, scores, breaks_of(metrics), landslides, "Inventory", more)
    pictures = _curves(metrics) | {
        "map": backdrop.classes(scores, breaks_of(metrics), np.reshape(web["dots"], (-1, 2))[:, ::-1])
    }
    if metrics["reliability"]:
        pictures |= {
            "reliability": figures.reliability_picture(metrics["reliability"]),
            "importance": figures.importance_picture(metrics["importance"]),
        }
    if metrics["responses"]:
        pictures["responses"] = figures.response_picture(metrics["responses"])
    if metrics["years"]:
        pictures["decay"] = figures.decay_picture(metrics["years"])
    save_pictures(folder, pictures)
    write_page(
        folder / "report.html",
        "run.html",
        **metrics,
        web=web,
        pictures=pictures,
        outcomes=outcomes,
        outcome_colours=OUTCOMES,
    )


def write_applied_report(folder: Path, metrics: dict[str, Any], backdrop: Backdrop, scores: TiledArray) -> None:
    web, picture = (
        web_map(backdrop, scores, breaks_of(metrics), np.empty(0, object), ""),
        backdrop.classes(scores, breaks_of(metrics), np.empty((0, 2))),
    )
    write_page(folder / "report.html", "applied.html", **metrics, web=web, pictures={"map": picture})


def write_table_report(folder: Path, metrics: dict[str, Any]) -> None:
    save_pictures(folder, pictures := _curves(metrics))
    write_page(folder / "report.html", "table.html", **metrics, pictures=pictures)


def save_pictures(folder: Path, pictures: dict[str, str]) -> None:
    for name, uri in pictures.items():
        kind, _, content = uri.partition(",")
        (folder / f"figure-{name}.{'svg' if 'svg' in kind else 'jpg'}").write_bytes(base64.b64decode(content))


def _curves(metrics: dict[str, Any]) -> dict[str, str]:
    return {f"success-{name}": figures.success_picture(test) for name, test in metrics["verification"].items()}
