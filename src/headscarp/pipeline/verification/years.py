"""The test of Huang and Lu (2021): train on one year, then predict each later one without refitting."""

import math
from dataclasses import dataclass, field

import numpy as np

from headscarp.core.arrays import Array
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.training.learner import Learner, scores_of, threshold_of
from headscarp.pipeline.verification.accuracy import Accuracy

#: The two balances of classes that a year is tested at.
BALANCED, ALL_UNITS = "1:1", "all units"
#: The names of the codes 1 to 4 of `YearOutcomes`.
OUTCOMES = ("Rightly not flagged", "False alarm", "Miss", "Hit")


@dataclass(frozen=True)
class YearSkill:
    """How a model of one year does in one year's test. It is also a row of years.csv.

    Every tested mapping unit counts once, and is flagged from a score of 0.5 unless a cost moved that.

    Attributes
    ----------
    year : str
        The name of the tested period.
    years_since : int
        Years after the training year. At 0, the test is on the half of that year's samples that was not fitted.
    model : {"history", "baseline"}
        With all the factors, or without those that describe earlier years.
    factors : int
        The number of factors in that model.
    balance : {"1:1", "all units"}
        Whether the failed units were tested with as many stable ones drawn at random, or with all that were sampled.
        The training year has only "1:1", and is tested at the ratio that was used in training.
    units : int
        The number of mapping units tested.
    failed : int
        How many of them failed in that year.
    accuracy : float
        The share of the units that were classed rightly, from 0 to 1.
    precision : float or None
        The share of the flagged units that failed. None if none was flagged.
    recall : float or None
        The share of the failed units that were flagged. None if it is undefined.
    kappa : float or None
        Cohen's kappa: 0 for the agreement that chance would give, and 1 for perfect agreement. None if it is undefined.
    auc : float
        The area under the ROC curve.
    """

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
    """What became of each mapping unit in one year, for a map of hits and misses.

    Attributes
    ----------
    units : Samples
        The year's units, without their factors.
    codes : ndarray of uint8, shape (rows,)
        The outcome of each: 1 rightly not flagged, 2 false alarm, 3 miss, 4 hit.
    """

    units: Samples
    codes: Array


@dataclass(frozen=True)
class YearByYear:
    """The tests of a model of one year in each later year.

    Attributes
    ----------
    skill : list of YearSkill
        One for each model, year and balance of classes.
    outcomes : dict of str to YearOutcomes
        By the name of each later year, the outcomes of the model with history.
    """

    skill: list[YearSkill] = field(default_factory=list)
    outcomes: dict[str, YearOutcomes] = field(default_factory=dict)


def year_by_year(learner: Learner, samples: Samples) -> YearByYear:
    """Fit a model to one year, with history and without, and test both in each later year.

    Parameters
    ----------
    learner : Learner
        Its `period` is the training year.
    samples : Samples
        Those of all years.

    Returns
    -------
    YearByYear
        Empty for a learner of all years. A test that lacks either failed or stable units is left out.

    References
    ----------
    Huang, Y.-M. and Lu, S.-W. (2021). Water 13(23), 3348. doi:10.3390/w13233348
    """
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
