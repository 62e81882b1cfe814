"""The metrics of `run`."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from headscarp.models.calibration import Calibration
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.mapping.rasters import MapTotals
from headscarp.pipeline.mapping.scores import ScoreDistribution
from headscarp.pipeline.preparation.data import TrainingData
from headscarp.pipeline.runs.metrics.common import Alert, AreaSummary, ClassSummary, SamplesSummary, summarise_classes
from headscarp.pipeline.study import Study
from headscarp.pipeline.training.model import TrainedModel
from headscarp.pipeline.verification.audit import Finding
from headscarp.pipeline.verification.cross_validation import Verification
from headscarp.pipeline.verification.importance import Importance, Response
from headscarp.pipeline.verification.reliability import Reliability
from headscarp.pipeline.verification.verify import Verified
from headscarp.pipeline.verification.years import YearByYear, YearSkill


@dataclass(frozen=True)
class VerifiedClass(ClassSummary):
    """A class with its share of the held-out landslides."""

    unseen_landslide_share: float


@dataclass(frozen=True)
class RunMetrics:
    """Every figure of a run. `units` is 0 for grid cells; `cost` is that of a miss, for a model that has one."""

    name: str | None
    area: AreaSummary
    units: int
    samples: SamplesSummary
    factors: tuple[Factor, ...]
    verification: dict[str, Verification]
    audit: list[Finding]
    reliability: Reliability | None
    importance: list[Importance]
    responses: list[Response]
    years: list[YearSkill]
    classes: list[ClassSummary]
    alert: Alert
    calibration: Calibration
    cost: float | None
    reference_storm_mm: dict[str, float]
    expected_landslides: float
    unlike_training_share: float
    settings: dict[str, Any]

    @classmethod
    def of(
        cls,
        study: Study,
        data: TrainingData,
        model: TrainedModel,
        verified: Verified,
        years: YearByYear,
        distribution: ScoreDistribution,
        totals: MapTotals,
    ) -> RunMetrics:
        """Gather the figures of a finished run."""
        area = data.factors.area
        classes = summarise_classes(model.breaks, distribution.shares_of_scored(model.breaks))
        settings = study.model_dump(mode="json", exclude_none=True)
        settings["model"] |= asdict(study.recipe)
        return cls(
            name=study.name,
            area=AreaSummary.of(area.grid, area.land_cells),
            units=data.factors.units.count,
            samples=SamplesSummary.of(data.samples),
            factors=model.factors,
            verification={name: test.summary for name, test in verified.tests.items()},
            audit=verified.audit,
            reliability=verified.reliability,
            importance=verified.importance,
            responses=verified.responses,
            years=years.skill,
            classes=_with_unseen_shares(classes, verified.space.summary) if verified.space else classes,
            alert=Alert.of(model),
            calibration=model.calibration,
            cost=model.estimator.miss_cost(),
            reference_storm_mm=dict(model.reference_mm),
            expected_landslides=totals.expected_landslides,
            unlike_training_share=totals.unlike_training_share,
            settings=settings,
        )


def _with_unseen_shares(classes: list[ClassSummary], space: Verification) -> list[ClassSummary]:
    """Each class's share of unseen landslides is read off the success-rate curve, at its share of the land."""
    curve = space.model.success_curve
    land_above = 1 - np.cumsum([0, *(summary.land_share for summary in classes)])
    caught_above = np.interp(land_above, np.linspace(0, 1, len(curve)), curve)
    shares = np.abs(np.diff(caught_above)).tolist()
    return [
        VerifiedClass(**asdict(summary), unseen_landslide_share=share)
        for summary, share in zip(classes, shares, strict=True)
    ]
