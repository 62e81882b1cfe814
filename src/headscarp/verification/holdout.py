"""Refit a model without some ground or some periods, and test it there, beside slope alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from headscarp.arrays import Array
from headscarp.folds import BlockFolds, ForwardFolds, spatial_blocks
from headscarp.notes import Notes
from headscarp.sampling import Samples
from headscarp.tasks import run_tasks
from headscarp.verification.metrics import Confusion, Estimate, Ranking

THRESHOLD = 0.5  # fixed beforehand: models are trained with both classes equally heavy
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
    auc: float
    slope_auc: float


@dataclass(frozen=True)
class Verification:
    method: str
    landslides: int
    model: Skill
    slope_alone: Skill  # flags as much land as the model does
    gain: Estimate
    threshold: float
    folds: list[Fold]


def verify(model: Any, samples: Samples, notes: Notes, seed: int) -> dict[str, Verification]:
    """Verify in `space`, and in `time` where the inventory has landslides in more than one period."""
    block, side_m = spatial_blocks(samples.x, samples.y, samples.landslide, samples.unit)
    found = {}
    if splits := list(BlockFolds(random_state=seed).split(None, samples.slid, block)):
        names = [f"Fold {number}" for number in range(1, len(splits) + 1)]
        method = f"{len(splits)} folds of blocks {side_m:,.0f} m wide, each tested on a model of the others"
        found["space"] = _hold_out(model, samples, splits, names, block, method)
    else:
        notes.add(
            "warning", "verification", "the landslides all overlap, so none could be held out: the map is unverified"
        )
    if splits := list(ForwardFolds().split(None, samples.slid, samples.period)):
        names = [_span(samples, test) for _, test in splits]
        found["time"] = _hold_out(
            model, samples, splits, names, block, "each period tested on a model of the earlier ones"
        )
    elif samples.periods[0].start:
        notes.add("warning", "verification", "all landslides fell in one period, so there is no test forward in time")
    return found


def fit(model: Any, samples: Samples, rows: Array | slice = slice(None)) -> Any:
    return clone(model).fit(samples.values[rows], samples.slid[rows], sample_weight=samples.weight[rows])


def _span(samples: Samples, rows: Array) -> str:
    first, last = (samples.periods[period].name for period in (samples.period[rows].min(), samples.period[rows].max()))
    return first if first == last else f"{first} to {last}"


def _hold_out(
    model: Any, samples: Samples, splits: Sequence[Split], names: Sequence[str], block: Array, method: str
) -> Verification:
    def score(split: Split) -> Array:
        return np.asarray(fit(model, samples, split[0]).predict_proba(samples.values[split[1]])[:, 1])

    scores = np.concatenate(run_tasks(score, splits, "Verifying"))
    rows = np.concatenate([test for _, test in splits])
    fold = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
    slid, weight, block = samples.slid[rows], samples.weight[rows], block[rows]
    ours, slope = (Ranking(values, slid, weight, fold) for values in (scores, samples.column("slope")[rows]))
    flagged = (scores >= THRESHOLD).astype(float)

    def skill(ranking: Ranking, flags: Array) -> Skill:
        return Skill(ranking.estimate(block), ranking.success_curve(), Confusion.of(flags, slid, weight))

    def landslides(among: Array) -> int:
        return round(float(samples.weight[among] @ samples.slid[among]))

    return Verification(
        method,
        landslides(rows),
        skill(ours, flagged),
        skill(slope, slope.flagged(flagged[~slid].mean())),
        ours.gain_over(slope, block),
        THRESHOLD,
        [
            Fold(name, landslides(train), landslides(test), ours.auc_of(fold == number), slope.auc_of(fold == number))
            for number, (name, (train, test)) in enumerate(zip(names, splits, strict=True))
        ],
    )
