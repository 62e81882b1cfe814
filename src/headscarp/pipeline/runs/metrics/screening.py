"""The metrics of a `run` without an inventory."""

from dataclasses import dataclass

from headscarp.pipeline.runs.metrics.common import AreaSummary, ClassSummary


@dataclass(frozen=True)
class ScreeningMetrics:
    """The figures of a screening map from slope alone. It has no tests, no model and no probabilities.

    Attributes
    ----------
    name : str or None
        The study's name, if it has one.
    area : AreaSummary
        The grid and the land.
    classes : list of ClassSummary
        The five classes, from very low up.
    class_breaks_deg : tuple of float
        The slopes in degrees at which the classes 2 to 5 start.
    verified : bool
        Always False. Other runs have no such key.
    """

    name: str | None
    area: AreaSummary
    classes: list[ClassSummary]
    class_breaks_deg: tuple[float, ...]
    verified: bool = False
