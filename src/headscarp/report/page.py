"""Fill in the page. Everything is escaped, so markup in a user's names stays text."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_MEASURES = {
    "total": "in all",
    "wettest_day": "in the wettest 24 hours",
    "wettest_3_days": "in the wettest 72 hours",
    "imax": "in the wettest hour",
    "rte": "of effective rain",
}


def breaks_of(metrics: dict[str, Any]) -> list[float]:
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
    environment.globals["verbatim"] = lambda name: Markup(
        loader.get_source(environment, name)[0]
    )  # the package's own files
    path.write_text(environment.get_template(template).render(**values), encoding="utf-8")
