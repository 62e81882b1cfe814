"""Ways to hold samples out: those of every run, those of a ready table, and those of Lai and Tsai (2019)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sklearn.model_selection import StratifiedKFold

from headscarp.core.arrays import Array, among
from headscarp.core.notes import Notes
from headscarp.folds import BlockFolds, ForwardFolds, LaterFolds, PeriodFolds, spatial_blocks
from headscarp.folds.splitter import Splitter
from headscarp.pipeline.sampling.samples import Samples

POOLED, OWN_THIRD = "all later", "own third"  # names of tests
_LEAST_TESTED = 0.2  # of the landslides, in the later periods
_MOST_EVENTS, _FEWEST_IN_EVENT = 3, 10
_MOST_RANDOM_FOLDS = 10


@dataclass(frozen=True)
class Split:
    """Row numbers to train on, and named sets of them to test on. A comparison maps its model in `mapped_period`."""

    train: Array
    tests: dict[str, Array]
    trained_on: str = ""
    mapped_period: int | None = None

    @property
    def test_name(self) -> str:
        """The name of its first test, which is its only one in a cross-validation."""
        return next(iter(self.tests))

    @property
    def test(self) -> Array:
        """The rows of its first test."""
        return self.tests[self.test_name]


@dataclass(frozen=True)
class Scheme:
    """One way of holding rows out: its key in the results, its method in words, and its splits."""

    name: str
    method: str
    splits: Sequence[Split]
    keeps_models: bool = False


def run_schemes(
    samples: Samples, period: int | None, can_fail_again: bool, seed: int, notes: Notes
) -> tuple[list[Scheme], Array]:
    """Cross-validation in `space`; in `time` if there are several periods; with rain, by `storm`. And each row's block.

    A model that trains on one `period` is tested in space within it, and in time on each later one.
    """
    block, side_m = spatial_blocks(samples.x, samples.y, samples.landslide, samples.unit)
    own = np.arange(block.size) if period is None else np.flatnonzero(samples.period == period)
    by_block = BlockFolds(random_state=seed).split(None, samples.is_landslide[own], block[own])
    splits = _numbered((own[train], own[test]) for train, test in by_block)
    if not splits:
        notes.add("warning", "verification", "the landslides all overlap, so none could be held out in space")
    method = f"{len(splits)} folds of blocks {side_m:,.0f} m wide, each tested on a model of the others"
    space = Scheme("space", method, splits, keeps_models=True)

    def by_period(name: str, splitter: Splitter, trained_on: str) -> Scheme:
        splits = _period_splits(samples, splitter, can_fail_again)
        return Scheme(name, f"each period tested on a model of {trained_on}", splits)

    if period is None:
        time = by_period("time", ForwardFolds(), "the earlier ones")
    else:
        time = by_period("time", LaterFolds(period), f"{samples.periods[period].name} alone")
    if samples.periods[0].start and not time.splits:
        notes.add("warning", "verification", "all landslides fell in one period, so there is no test forward in time")
    schemes = [space, time]
    if period is None and samples.rain_names:
        schemes.append(by_period("storm", PeriodFolds(), "all the others"))
    return [scheme for scheme in schemes if scheme.splits], block


def table_schemes(
    samples: Samples, groups: Array | None, group_name: str | None, notes: Notes
) -> tuple[list[Scheme], Array]:
    """Cross-validation of a ready table on whole groups or blocks, if it has either, and at random. And each row's block."""
    block = groups
    if block is None and np.isfinite(samples.x).all():
        block, _ = spatial_blocks(samples.x, samples.y, samples.landslide, samples.unit)
    is_landslide = samples.is_landslide
    splits = [] if block is None else _numbered(BlockFolds().split(None, is_landslide, block))
    schemes = []
    if splits:
        held_out = f"values of {group_name}" if group_name else "blocks"
        method = f"{len(splits)} folds of whole {held_out}, each tested on a model of the others"
        schemes.append(Scheme("space", method, splits))
    else:
        text = "there are no places or groups to hold out, so the only score is an optimistic one"
        notes.add("warning", "verification", text)
    fold_count = int(min(_MOST_RANDOM_FOLDS, is_landslide.sum(), (~is_landslide).sum()))
    at_random = StratifiedKFold(fold_count, shuffle=True, random_state=0).split(samples.values, is_landslide)
    schemes.append(Scheme("random", "random folds, in which neighbours help each other", _numbered(at_random)))
    return schemes, samples.unit if block is None else block


def comparison_schemes(
    samples: Samples, wanted: Sequence[str], test_from: datetime | None, seed: int, notes: Notes
) -> list[Scheme]:
    """Those wanted of the `random`, `time` and `event` tests of Lai and Tsai (2019), and of a test in `space`."""
    in_test_third = np.random.default_rng(seed).random(samples.period.size) < 1 / 3
    largest = int(samples.landslides_per_period().argmax())
    at_random = Split(
        np.flatnonzero(~in_test_third), {"one third": np.flatnonzero(in_test_third)}, "two thirds", largest
    )
    schemes = [
        Scheme("random", "a random third of the rows", [at_random]),
        Scheme("space", "three folds of blocks", _block_splits(samples, seed)),
        Scheme("time", "later periods, pooled and one by one", _later_splits(samples, test_from)),
        Scheme("event", "each of the largest events against the others", _event_splits(samples, in_test_third)),
    ]
    why_not = {
        "space": "the landslides all overlap",
        "time": "it needs landslides both before and after some date",
        "event": "it needs two periods with ten landslides or more",
    }
    possible = {scheme.name for scheme in schemes if scheme.splits}
    for name in wanted:
        if name not in possible:
            notes.add("left out", "verification", f"the {name} test: {why_not[name]}")
    return [scheme for scheme in schemes if scheme.splits and scheme.name in wanted]


def is_optimistic(scheme_name: str, test_name: str) -> bool:
    """Whether a test has cells of one landslide on both sides."""
    return scheme_name == "random" or test_name == OWN_THIRD


def _numbered(folds: Iterable[tuple[Array, Array]]) -> list[Split]:
    return [Split(train, {f"Fold {number}": test}) for number, (train, test) in enumerate(folds, 1)]


def _span_name(samples: Samples, rows: Array) -> str:
    first = samples.periods[samples.period[rows].min()].name
    last = samples.periods[samples.period[rows].max()].name
    return first if first == last else f"{first} to {last}"


def _period_splits(samples: Samples, splitter: Splitter, can_fail_again: bool) -> list[Split]:
    splits, is_landslide = [], samples.is_landslide
    for train, test in splitter.split(None, is_landslide, samples.period):
        if not can_fail_again:
            old_scars = samples.unit[train[is_landslide[train]]]
            test = test[~among(samples.unit[test], old_scars)]
        if is_landslide[test].any():
            splits.append(Split(train, {_span_name(samples, test): test}))
    return splits


def _block_splits(samples: Samples, seed: int) -> list[Split]:
    block, _ = spatial_blocks(samples.x, samples.y, samples.landslide, samples.unit)
    folds = BlockFolds(3, seed).split(None, samples.is_landslide, block)
    return [
        Split(train, {f"fold {number}": test}, f"all but fold {number}")
        for number, (train, test) in enumerate(folds, 1)
    ]


def _later_splits(samples: Samples, test_from: datetime | None) -> list[Split]:
    is_later = samples.period >= _first_tested_period(samples, test_from)
    later_slides = samples.period[samples.is_landslide & is_later]
    if not (later_slides.size and (samples.is_landslide & ~is_later).any()):
        return []
    tests = {POOLED: np.flatnonzero(is_later)}
    for period in np.unique(later_slides):
        tests[samples.periods[period].name] = np.flatnonzero(samples.period == period)
    train = np.flatnonzero(~is_later)
    return [Split(train, tests, _span_name(samples, train), int(np.bincount(later_slides).argmax()))]


def _first_tested_period(samples: Samples, test_from: datetime | None) -> int:
    if test_from:
        return sum(period.start is not None and period.start < test_from for period in samples.periods)
    counts = samples.landslides_per_period()
    share_from_each_on = np.cumsum(counts[::-1])[::-1] / counts.sum()
    latest_with_enough = int(np.flatnonzero(share_from_each_on >= _LEAST_TESTED)[-1])
    first_with_any = int(np.flatnonzero(counts)[0])
    return max(latest_with_enough, first_with_any + 1)


def _event_splits(samples: Samples, in_test_third: Array) -> list[Split]:
    counts = samples.landslides_per_period()
    largest = np.argsort(-counts, kind="stable")[:_MOST_EVENTS].tolist()
    events = [period for period in largest if counts[period] >= _FEWEST_IN_EVENT]
    if len(events) < 2:
        return []
    splits = []
    for event in events:
        is_own = samples.period == event
        tests = {OWN_THIRD: np.flatnonzero(is_own & in_test_third)}
        for other in events:
            if other != event:
                tests[samples.periods[other].name] = np.flatnonzero(samples.period == other)
        splits.append(Split(np.flatnonzero(is_own & ~in_test_third), tests, samples.periods[event].name, event))
    return splits
