"""The first paper's ways of verifying, and the measures that it reports."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.notes import Notes
from headscarp.folds import BlockFolds, spatial_blocks
from headscarp.models.roc import auc
from headscarp.sampling import Samples
from headscarp.verification.holdout import span_name

POOLED, OWN_THIRD = "all later", "own third"
_LEAST_TESTED = 0.2  # of the landslides, in the later periods


@dataclass(frozen=True)
class Trial:
    """Rows to train on, and named sets of rows to test on. `period` is the one whose map it shows."""

    verification: str
    name: str
    train: Array
    tests: dict[str, Array]
    period: int | None = None

    def is_optimistic(self, test: str) -> bool:
        """Whether cells of one landslide fall on both sides."""
        return self.verification == "random" or test == OWN_THIRD


def plan_trials(
    samples: Samples, wanted: tuple[str, ...], test_from: datetime | None, seed: int, notes: Notes
) -> list[Trial]:
    counts, is_landslide = samples.landslides_per_period(), samples.is_landslide
    third, largest = np.random.default_rng(seed).random(is_landslide.size) < 1 / 3, int(counts.argmax())
    events = [period for period in np.argsort(-counts, kind="stable")[:3].tolist() if counts[period] >= 10]
    block = spatial_blocks(samples.x, samples.y, samples.landslide, samples.unit)[0]
    blocks = [
        np.bincount(test, minlength=is_landslide.size) > 0
        for _, test in BlockFolds(3, seed).split(None, is_landslide, block)
    ]
    later = samples.period >= _first_tested(samples, counts, test_from)
    trials = [Trial("random", "two thirds", ~third, {"one third": third}, largest)]
    trials += [
        Trial("space", f"all but fold {number}", ~test, {f"fold {number}": test})
        for number, test in enumerate(blocks, 1)
    ]
    if (is_landslide & later).any() and (is_landslide & ~later).any():
        each = {
            samples.periods[period].name: samples.period == period
            for period in np.unique(samples.period[is_landslide & later])
        }
        shown = int(np.bincount(samples.period[is_landslide & later]).argmax())
        trials.append(Trial("time", span_name(samples, np.flatnonzero(~later)), ~later, {POOLED: later} | each, shown))
    for period in events if len(events) > 1 else ():
        own, others = (
            samples.period == period,
            {samples.periods[other].name: samples.period == other for other in events if other != period},
        )
        trials.append(
            Trial("event", samples.periods[period].name, own & ~third, {OWN_THIRD: own & third} | others, period)
        )
    reasons = {
        "space": "the landslides all overlap",
        "time": "it needs landslides both before and after some date",
        "event": "it needs two periods with ten landslides or more",
    }
    for name in wanted:
        if not any(trial.verification == name for trial in trials):
            notes.add("left out", "verification", f"the {name} test: {reasons[name]}")
    return [trial for trial in trials if trial.verification in wanted]


def _first_tested(samples: Samples, counts: Array, test_from: datetime | None) -> int:
    if test_from:
        return sum(period.start is not None and period.start < test_from for period in samples.periods)
    from_each_on = np.cumsum(counts[::-1])[::-1] / counts.sum()
    return max(int(np.flatnonzero(from_each_on >= _LEAST_TESTED)[-1]), int(np.flatnonzero(counts)[0]) + 1)


def measures(score: Array, is_landslide: Array, threshold: float) -> dict[str, float]:
    """Cell by cell. User's accuracy is precision, and producer's accuracy is recall. What is undefined is NaN."""
    rejections, alarms, misses, hits = np.bincount(2 * is_landslide + (score >= threshold), minlength=4).tolist()

    def share(part: float, rest: float) -> float:
        return part / (part + rest) if part + rest else np.nan

    overall = (hits + rejections) / is_landslide.size
    chance = ((hits + alarms) * (hits + misses) + (rejections + misses) * (rejections + alarms)) / is_landslide.size**2
    classes = np.bincount(np.digitize(score[is_landslide], [0.2, 0.4, 0.6, 0.8]), minlength=5) / is_landslide.sum()
    return {
        "auc": auc(score, is_landslide),
        "true_positives": hits,
        "false_negatives": misses,
        "false_positives": alarms,
        "true_negatives": rejections,
        "overall_accuracy": overall,
        "users_accuracy_landslide": share(hits, alarms),
        "producers_accuracy_landslide": share(hits, misses),
        "users_accuracy_other": share(rejections, misses),
        "producers_accuracy_other": share(rejections, alarms),
        "kappa": (overall - chance) / (1 - chance) if chance < 1 else np.nan,
        **{f"landslides_in_class_{number}": float(part) for number, part in enumerate(classes, 1)},
    }
