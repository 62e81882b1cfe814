"""Fill in the page. Everything is escaped, so markup in a user's names stays text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from headscarp.factors import Area
from headscarp.report.figures import map_picture, success_picture
from headscarp.sampling import Samples
from headscarp.store import TiledArray


def write_run_report(
    path: Path, metrics: dict[str, Any], area: Area, scores: TiledArray, breaks: Sequence[float], samples: Samples
) -> None:
    landslide = np.unique(samples.landslide[samples.slid], return_inverse=True)[1]
    x, y = (np.bincount(landslide, (axis * samples.weight)[samples.slid]) for axis in (samples.x, samples.y))
    curves = {name: success_picture(test) for name, test in metrics["verification"].items()}
    _write(path, "run.html", **metrics, map=map_picture(area.dem, scores, breaks, x, y), curves=curves)


def _write(path: Path, template: str, **values: Any) -> None:
    loader = PackageLoader("headscarp.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "whole": lambda number: f"{number:,.0f}",
        "percent": lambda share: f"{share:.0%}",
        "score": lambda value: f"{value:.3f}",
    }
    path.write_text(environment.get_template(template).render(**values), encoding="utf-8")
