"""The metrics of `apply`, `compare` and `model_table`."""

from dataclasses import dataclass
from typing import Any

from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.runs.metrics.common import AreaSummary, ClassSummary, SamplesSummary
from headscarp.pipeline.verification.cross_validation import Verification


@dataclass(frozen=True)
class AppliedMetrics:
    """The figures of a model's map of another area, named after that area's DEM."""

    name: str
    trained_on: str | None
    area: AreaSummary
    classes: list[ClassSummary]
    expected_landslides: float
    unlike_training_share: float


@dataclass(frozen=True)
class ComparisonMetrics:
    """What a comparison was made on and with. Its figures are the `rows` of comparison.csv."""

    name: str | None
    area: AreaSummary
    samples: SamplesSummary
    factors: list[str]
    rows: int
    settings: dict[str, Any]


@dataclass(frozen=True)
class TableMetrics:
    """The figures of the model of a ready table: its units, how many of them failed, its factors and its tests."""

    name: str
    units: int
    failed: int
    factors: tuple[Factor, ...]
    verification: dict[str, Verification]
