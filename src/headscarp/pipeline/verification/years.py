"""The test of Huang and Lu (2021): train on one year, then predict each later one without refitting."""

import math
from dataclasses import dataclass, field

import numpy as np

from headscarp.core.arrays import Array
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.training.learner import Learner, scores_of, threshold_of
from headscarp.pipeline.verification.accuracy import Accuracy

BALANCED, ALL_UNITS = "1:1", "all units"
OUTCOMES = ("Rightly not flagged", "False alarm", "Miss", "Hit")  # of the codes 1 to 4


@dataclass(frozen=True)
class YearSkill:
    """One year's test of the `model` "history" or "baseline", at a `balance` of classes. None is undefined."""

    year: str
    years_since: int
    model: str
    factors: int
    balance: str
    units: int
    failed: int
    accuracy: float
    precision: float | None
    recall: float | None
    kappa: float | None
    auc: float


@dataclass(frozen=True)
class YearOutcomes:
    """One year's units, without their factors, and the code of each one's outcome."""

    units: Samples
    codes: Array


@dataclass(frozen=True)
class YearByYear:
    """The skill in each year, and by the name of each later year what became of its units."""

    skill: list[YearSkill] = field(default_factory=list)
    outcomes: dict[str, YearOutcomes] = field(default_factory=dict)


def year_by_year(learner: Learner, samples: Samples) -> YearByYear:
    """Test a model of one year in each later one, with history and without. Empty for a model of all years."""
    found = YearByYear()
    if learner.period is None:
        return found
    training_year = samples.periods[learner.period].span[0].year
    for model_name, table in (("history", samples), ("baseline", samples.without_history())):
        model = learner.fit(table)
        for period, balance, test in _tests(learner, learner.period, table):
            is_landslide, year = test.is_landslide, samples.periods[period]
            if is_landslide.all() or not is_landslide.any():
                continue
            scores, threshold = scores_of(model, test.values), threshold_of(model)
            accuracy = Accuracy.of(scores, is_landslide, threshold)
            skill = YearSkill(
                year=year.name,
                years_since=year.span[0].year - training_year,
                model=model_name,
                factors=len(table.factors),
                balance=balance,
                units=is_landslide.size,
                failed=int(is_landslide.sum()),
                accuracy=accuracy.overall_accuracy,
                precision=_if_defined(accuracy.users_accuracy_landslide),
                recall=_if_defined(accuracy.producers_accuracy_landslide),
                kappa=_if_defined(accuracy.kappa),
                auc=accuracy.auc,
            )
            found.skill.append(skill)
            if model_name == "history" and balance == ALL_UNITS:
                codes = (1 + 2 * is_landslide + (scores >= threshold)).astype(np.uint8)
                found.outcomes[year.name] = YearOutcomes(test.with_factors(lambda _: False), codes)
    return found


def _tests(learner: Learner, trained_on: int, samples: Samples) -> list[tuple[int, str, Samples]]:
    """The other half of the training year; then each later year with landslides, at 1:1 and whole."""
    tests = [(trained_on, BALANCED, learner.halves(samples)[1])]
    for period in np.unique(samples.period[samples.is_landslide & (samples.period > trained_on)]).tolist():
        year = samples.where(samples.period == period)
        tests += [(period, BALANCED, year.at_ratio(1, 0, learner.seed)), (period, ALL_UNITS, year)]
    return tests


def _if_defined(value: float) -> float | None:
    return None if math.isnan(value) else value
