"""Fill in the page. Everything is escaped, so markup in a user's names stays text."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from headscarp.arrays import Array
from headscarp.report.figures import decay_picture, replay_picture, success_picture
from headscarp.report.maps import OUTCOMES, Backdrop
from headscarp.sampling import Samples
from headscarp.store import TiledArray

_MEASURES = {
    "total": "in all",
    "wettest_day": "in the wettest 24 hours",
    "wettest_3_days": "in the wettest 72 hours",
    "imax": "in the wettest hour",
    "rte": "of effective rain",
}


def write_run_report(
    path: Path,
    metrics: dict[str, Any],
    backdrop: Backdrop,
    scores: TiledArray,
    samples: Samples,
    outcomes: dict[str, str],
) -> None:
    landslide = np.unique(samples.landslide[samples.slid], return_inverse=True)[1]
    dots = np.column_stack(
        [np.bincount(landslide, (axis * samples.weight)[samples.slid]) for axis in (samples.x, samples.y)]
    )
    years = {
        "decay": decay_picture(metrics["years"]) if metrics["years"] else None,
        "outcomes": outcomes,
        "outcome_colours": OUTCOMES,
    }
    write_page(
        path,
        "run.html",
        **metrics,
        map=backdrop.classes(scores, _breaks(metrics), dots),
        curves=_curves(metrics),
        **years,
    )


def write_forecast_report(
    path: Path, metrics: dict[str, Any], backdrop: Backdrop, scores: TiledArray, rain_mm: Array, far: Array | None
) -> None:
    """`rain_mm` and `far`, the ground far from any gauge, are on the backdrop's grid."""

    def places(rows: list[dict[str, Any]]) -> Array:
        return np.array([(row["x"], row["y"]) for row in rows]).reshape(-1, 2)

    gauges = ([row for row in metrics["gauges"] if row["used"] == used] for used in (True, False))
    incidents = places(metrics["incidents"]["each"] if metrics["incidents"] else [])
    pictures = {
        "map": backdrop.classes(scores, _breaks(metrics), incidents, far),
        "rain_map": backdrop.rain(rain_mm, *map(places, gauges)),
    }
    write_page(path, "forecast.html", **metrics, **pictures)


def write_replay_report(path: Path, metrics: dict[str, Any]) -> None:
    write_page(path, "replay.html", **metrics, picture=replay_picture(metrics["days"]))


def write_table_report(path: Path, metrics: dict[str, Any]) -> None:
    write_page(path, "table.html", **metrics, curves=_curves(metrics))


def _curves(metrics: dict[str, Any]) -> dict[str, str]:
    return {name: success_picture(test) for name, test in metrics["verification"].items()}


def _breaks(metrics: dict[str, Any]) -> list[float]:
    return [row["from_score"] for row in metrics["classes"][1:]]


def write_page(path: Path, template: str, **values: Any) -> None:
    loader = PackageLoader("headscarp.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "whole": lambda number: f"{number:,.0f}",
        "percent": lambda share: (
            "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"
        ),
        "rough": lambda number: (
            f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 0.1 else f"{number:.2f}"
        ),
        "share": lambda value: "" if value is None or np.isnan(value) else f"{value:.2f}",
        "level": lambda alert: (
            f"“{alert['class'].lower()}” or above" if alert["class"] else f"scoring {alert['score']:.3g} or more"
        ),
        "measure": lambda factor: _MEASURES[factor.rpartition("_")[0]],
        "score": lambda value: f"{value:.3f}",
    }
    path.write_text(environment.get_template(template).render(**values), encoding="utf-8")
