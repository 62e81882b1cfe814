"""Refit a model without some ground or some periods, and test it there, beside slope alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from headscarp.arrays import Array
from headscarp.folds import BlockFolds, ForwardFolds, LaterFolds, PeriodFolds, spatial_blocks
from headscarp.models.calibration import Calibration
from headscarp.notes import Notes
from headscarp.sampling import Samples
from headscarp.tasks import run_tasks
from headscarp.verification.learner import Learner
from headscarp.verification.metrics import Confusion, Estimate, Ranking

_LEVEL_ROWS = 8000  # of training background, to set how many landslides a fold's model expects
Split = tuple[Array, Array]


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
    models: Sequence[Any]  # one for each fold


def verify(learner: Learner, samples: Samples, notes: Notes, seed: int, cells: bool = True) -> dict[str, HeldOut]:
    """Verify in `space`; in `time` if landslides fell in several periods; and, with rain, `storm` by storm."""
    block, side_m = spatial_blocks(samples.x, samples.y, samples.landslide, samples.unit)
    found = {}
    own = np.flatnonzero(samples.period == learner.period) if learner.period is not None else np.arange(block.size)
    if splits := [
        (own[train], own[test])
        for train, test in BlockFolds(random_state=seed).split(None, samples.slid[own], block[own])
    ]:
        method = f"{len(splits)} folds of blocks {side_m:,.0f} m wide, each tested on a model of the others"
        found["space"] = hold_out(learner, samples, splits, block, method)
    else:
        notes.add("warning", "verification", "the landslides all overlap, so none could be held out in space")
    by_period: dict[str, tuple[Any, str]] = {"time": (ForwardFolds(), "the earlier ones")} | (
        {"storm": (PeriodFolds(), "all the others")} if samples.rain_columns else {}
    )
    if learner.period is not None:
        by_period = {"time": (LaterFolds(learner.period), f"{samples.periods[learner.period].name} alone")}
    for name, (splitter, others) in by_period.items():
        unseen = (
            _without_old_scars(samples, *split) if cells else split
            for split in splitter.split(None, samples.slid, samples.period)
        )
        if splits := [(train, test) for train, test in unseen if samples.slid[test].any()]:
            names = [span_name(samples, test) for _, test in splits]
            found[name] = hold_out(learner, samples, splits, block, f"each period tested on a model of {others}", names)
    if samples.periods[0].start and "time" not in found:
        notes.add("warning", "verification", "all landslides fell in one period, so there is no test forward in time")
    return found


def threshold_of(fitted: Any) -> float:
    """Fixed before any test: 0.5, unless a cost has moved it."""
    return float(getattr(fitted, "threshold_", 0.5))


def _without_old_scars(samples: Samples, train: Array, test: Array) -> Split:
    """An inventory may map one scar again and again, and finding it where it was learned is no skill."""
    learned = np.isin(samples.unit[test], samples.unit[train[samples.slid[train]]])
    return train, test[~learned]


def span_name(samples: Samples, rows: Array) -> str:
    first, last = (samples.periods[period].name for period in (samples.period[rows].min(), samples.period[rows].max()))
    return first if first == last else f"{first} to {last}"


def hold_out(
    learner: Learner, samples: Samples, splits: Sequence[Split], block: Array, method: str, names: Sequence[str] = ()
) -> HeldOut:
    names = names or [f"Fold {number}" for number in range(1, len(splits) + 1)]

    def test(split: Split) -> tuple[Array, float, Any]:
        train, tested = (samples.where(rows) for rows in split)
        fitted = learner.fit(train)
        ground = train.where(np.flatnonzero(~train.slid)[:: -(-(~train.slid).sum() // _LEVEL_ROWS)])
        seen, unseen = (fitted.predict_proba(part.values)[:, 1] for part in (ground, tested))
        area = ground.weight * train.weight[~train.slid].sum() / ground.weight.sum()
        chance = Calibration(1, 0).summing_to(float(train.weight @ train.slid), seen, area).chance(unseen)
        return unseen, float(chance[~tested.slid] @ tested.weight[~tested.slid]), fitted

    parts, expected, models = zip(*run_tasks(test, splits, "Verifying"), strict=True)
    thresholds = list(map(threshold_of, models))
    scores, rows = np.concatenate(parts), np.concatenate([tested for _, tested in splits])
    fold = np.repeat(np.arange(len(splits)), [len(part) for part in parts])
    slid, weight, block, slope_deg = (
        samples.slid[rows],
        samples.weight[rows],
        block[rows],
        samples.column("slope")[rows],
    )
    ours, slope = (Ranking(values, slid, weight, fold) for values in (scores, slope_deg))
    flagged = (scores >= np.array(thresholds)[fold]).astype(float)

    def skill(ranking: Ranking) -> Skill:
        flags = flagged if ranking is ours else ranking.flagged(np.average(flagged[~slid], weights=weight[~slid]))
        return Skill(ranking.estimate(block), ranking.success_curve(), Confusion.of(flags, slid, weight))

    def landslides(among: Array) -> int:
        return round(float(samples.weight[among] @ samples.slid[among]))

    rain = samples.rain_columns
    wet_slope = (
        skill(Ranking(slope_deg * samples.values[rows, -rain:].mean(axis=1), slid, weight, fold)) if rain else None
    )
    folds = [
        Fold(
            name, landslides(train), landslides(tested), count, ours.auc_of(fold == index), slope.auc_of(fold == index)
        )
        for index, (name, (train, tested), count) in enumerate(zip(names, splits, expected, strict=True))
    ]
    summary = Verification(
        method,
        landslides(rows),
        skill(ours),
        skill(slope),
        wet_slope,
        ours.gain_over(slope, block),
        float(np.median(thresholds)),
        folds,
    )
    return HeldOut(summary, rows, scores, fold, block, models)
