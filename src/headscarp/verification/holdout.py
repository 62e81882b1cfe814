"""Refit a model without some ground or some periods, and test it there, beside slope alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from headscarp.core.arrays import Array, among
from headscarp.core.notes import Notes
from headscarp.core.tasks import run_tasks
from headscarp.folds import BlockFolds, ForwardFolds, LaterFolds, PeriodFolds, spatial_blocks
from headscarp.models.calibration import Calibration
from headscarp.models.roc import Confusion, Estimate, Ranking
from headscarp.sampling import Samples
from headscarp.verification.learner import Learner

_LEVEL_ROWS = 8000  # of training background, to set how many landslides a fold's model expects
Split = tuple[Array, Array]
_Outcome = tuple[Array, float, float, Any]  # a fold's scores, the landslides that it expects, its threshold, its model


@dataclass(frozen=True)
class Skill:
    auc: Estimate
    success_curve: list[float]
    confusion: Confusion


@dataclass(frozen=True)
class Fold:
    name: str
    trained_on: int  # landslides
    tested_on: int
    expected: float  # the number of landslides that the model foresaw in the test
    auc: float
    slope_auc: float


@dataclass(frozen=True)
class Verification:
    method: str
    landslides: int
    model: Skill
    slope_alone: Skill  # flags as much land as the model does
    slope_times_rain: Skill | None
    gain: Estimate
    threshold: float
    folds: list[Fold]


@dataclass(frozen=True)
class HeldOut:
    """A verification, and the score that each tested row got from a model that had not seen it."""

    summary: Verification
    rows: Array
    scores: Array
    fold: Array
    block: Array
    models: Sequence[Any]  # one for each fold, if its plan keeps them


@dataclass(frozen=True)
class Plan:
    """One way of holding rows out, in words and as splits."""

    method: str
    splits: Sequence[Split]
    names: Sequence[str] = ()
    keeps_models: bool = False


def verify(learner: Learner, samples: Samples, notes: Notes, seed: int, cells: bool = True) -> dict[str, HeldOut]:
    """Verify in `space`; in `time` if landslides fell in several periods; and, with rain, `storm` by storm."""
    block, side_m = spatial_blocks(samples.x, samples.y, samples.landslide, samples.unit)
    plans = {}
    own = np.flatnonzero(samples.period == learner.period) if learner.period is not None else np.arange(block.size)
    by_block = BlockFolds(random_state=seed).split(None, samples.is_landslide[own], block[own])
    if splits := [(own[train], own[test]) for train, test in by_block]:
        method = f"{len(splits)} folds of blocks {side_m:,.0f} m wide, each tested on a model of the others"
        plans["space"] = Plan(method, splits, keeps_models=True)
    else:
        notes.add("warning", "verification", "the landslides all overlap, so none could be held out in space")
    by_period: dict[str, tuple[Any, str]] = {"time": (ForwardFolds(), "the earlier ones")}
    if learner.period is not None:
        by_period["time"] = LaterFolds(learner.period), f"{samples.periods[learner.period].name} alone"
    elif samples.rain_columns:
        by_period["storm"] = PeriodFolds(), "all the others"
    for name, (splitter, others) in by_period.items():
        unseen = (
            _without_old_scars(samples, *split) if cells else split
            for split in splitter.split(None, samples.is_landslide, samples.period)
        )
        if splits := [(train, test) for train, test in unseen if samples.is_landslide[test].any()]:
            names = [span_name(samples, test) for _, test in splits]
            plans[name] = Plan(f"each period tested on a model of {others}", splits, names)
    if samples.periods[0].start and "time" not in plans:
        notes.add("warning", "verification", "all landslides fell in one period, so there is no test forward in time")
    return hold_out(learner, samples, plans, block)


def threshold_of(fitted: Any) -> float:
    """Fixed before any test: 0.5, unless a cost has moved it."""
    return float(getattr(fitted, "threshold_", 0.5))


def _without_old_scars(samples: Samples, train: Array, test: Array) -> Split:
    """An inventory may map one scar again and again, and finding it where it was learned is no skill."""
    learned = among(samples.unit[test], samples.unit[train[samples.is_landslide[train]]])
    return train, test[~learned]


def span_name(samples: Samples, rows: Array) -> str:
    first, last = (samples.periods[period].name for period in (samples.period[rows].min(), samples.period[rows].max()))
    return first if first == last else f"{first} to {last}"


def hold_out(learner: Learner, samples: Samples, plans: dict[str, Plan], block: Array) -> dict[str, HeldOut]:
    """The folds of all plans are fitted together, so that no core waits for the last fold of one."""
    splits = [(split, plan.keeps_models) for plan in plans.values() for split in plan.splits]
    folds = iter(run_tasks(partial(_fit_and_test, learner, samples), splits, "Verifying", anywhere=True))
    done = {name: (plan, list(islice(folds, len(plan.splits)))) for name, plan in plans.items()}
    judged = run_tasks(lambda name: _judge(samples, block, *done[name]), list(done), "Measuring skill")
    return dict(zip(done, judged, strict=True))


def _fit_and_test(learner: Learner, samples: Samples, task: tuple[Split, bool]) -> _Outcome:
    split, keeps_model = task
    train, tested = (samples.where(rows) for rows in split)
    fitted = learner.fit(train)
    ground = train.where(np.flatnonzero(~train.is_landslide)[:: -(-(~train.is_landslide).sum() // _LEVEL_ROWS)])
    seen, unseen = (fitted.predict_proba(part.values)[:, 1] for part in (ground, tested))
    area = ground.weight * train.weight[~train.is_landslide].sum() / ground.weight.sum()
    chance = Calibration(1, 0).summing_to(float(train.weight @ train.is_landslide), seen, area).chance(unseen)
    return (
        unseen,
        float(chance[~tested.is_landslide] @ tested.weight[~tested.is_landslide]),
        threshold_of(fitted),
        fitted if keeps_model else None,
    )


def _judge(samples: Samples, block: Array, plan: Plan, outcomes: Sequence[_Outcome]) -> HeldOut:
    splits, (parts, expected, thresholds, models) = plan.splits, zip(*outcomes, strict=True)
    names = plan.names or [f"Fold {number}" for number in range(1, len(splits) + 1)]
    scores, rows = np.concatenate(parts), np.concatenate([tested for _, tested in splits])
    fold = np.repeat(np.arange(len(splits)), [len(part) for part in parts])
    is_landslide, weight, block, slope_deg = (
        samples.is_landslide[rows],
        samples.weight[rows],
        block[rows],
        samples.column("slope")[rows],
    )
    ours, slope = (Ranking(values, is_landslide, weight, fold) for values in (scores, slope_deg))
    flagged = (scores >= np.array(thresholds)[fold]).astype(float)

    def skill(ranking: Ranking) -> Skill:
        flags = (
            flagged
            if ranking is ours
            else ranking.flagged(np.average(flagged[~is_landslide], weights=weight[~is_landslide]))
        )
        return Skill(ranking.estimate(block), ranking.success_curve(), Confusion.of(flags, is_landslide, weight))

    def landslides(among: Array) -> int:
        return round(float(samples.weight[among] @ samples.is_landslide[among]))

    rain = samples.rain_columns
    wet_slope = (
        skill(Ranking(slope_deg * samples.values[rows, -rain:].mean(axis=1), is_landslide, weight, fold))
        if rain
        else None
    )
    folds = [
        Fold(
            name, landslides(train), landslides(tested), count, ours.auc_of(fold == index), slope.auc_of(fold == index)
        )
        for index, (name, (train, tested), count) in enumerate(zip(names, splits, expected, strict=True))
    ]
    summary = Verification(
        plan.method,
        landslides(rows),
        skill(ours),
        skill(slope),
        wet_slope,
        ours.gain_over(slope, block),
        float(np.median(thresholds)),
        folds,
    )
    return HeldOut(summary, rows, scores, fold, block, models)
