"""The experiments of Lai and Tsai (2019): models x ratios x costs x splits, beside the default recipe and slope alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.core.tasks import run_tasks
from headscarp.models.base import Classifier
from headscarp.pipeline.preparation.data import TrainingData
from headscarp.pipeline.preparation.plan import Plan, plan
from headscarp.pipeline.sampling.lattice import Lattice
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.study import Study
from headscarp.pipeline.study.recipes import DEFAULT_ALGORITHM, RECIPES
from headscarp.pipeline.training.classes import FIXED_BREAKS
from headscarp.pipeline.training.learner import Learner, scores_of
from headscarp.pipeline.verification.accuracy import Accuracy
from headscarp.pipeline.verification.splits import Scheme, Split, is_optimistic

DEFAULT, SLOPE_ALONE = "default", "slope alone"  # the baselines' names
Row = dict[str, Any]  # plain values, so that a finished part can be cached as JSON
_STEEPEST_DEG = 90


@dataclass(frozen=True)
class ComparisonPlans:
    """The plan of the recipe that is compared, that of the default recipe, and one whose samples serve both."""

    compared: Plan
    default: Plan
    covering: Plan

    @classmethod
    def of(cls, study: Study, largest_ratio: float) -> ComparisonPlans:
        """A study with the default recipe is compared under "cost-sensitive", with the study's own settings."""
        is_default = study.recipe.algorithm == DEFAULT_ALGORITHM
        compared = plan(study, study.recipe_named("cost-sensitive") if is_default else study.recipe)
        if not compared.units.tell_deposits:
            compared = plan(study, replace(compared.recipe, min_slope_deg=0))
        default = replace(RECIPES["default"], seed=compared.recipe.seed)
        return cls(compared, plan(study, default), plan(study, compared.recipe.covering(default, largest_ratio)))


@dataclass(frozen=True)
class Comparison:
    """The rows of comparison.csv; and small maps of some models, as a digit for each land pixel of the `light`."""

    table: pd.DataFrame
    maps: list[Row]
    light: Array | None


@dataclass(frozen=True)
class Contest:
    """What is compared. `models` has a user's classifier by its name, or None for one of the recipes' algorithms."""

    plans: ComparisonPlans
    schemes: Sequence[Scheme]
    models: Mapping[str, Any]
    ratios: Sequence[float]
    costs: Sequence[float]

    def hold(self, data: TrainingData, key: str, workspace: Workspace, notes: Notes) -> Comparison:
        """Fit and test every combination. Finished parts are cached under `key`, so an interrupted contest resumes."""
        splits = [(scheme.name, split) for scheme in self.schemes for split in scheme.splits]
        periods = list(dict.fromkeys(split.mapped_period for _, split in splits if split.mapped_period is not None))
        dem, assessed = data.factors.area.dem, data.factors.assessed
        lattice = Lattice.over(dem, assessed, data.table, periods) if periods else None
        entries = [_Entry(*pair, model, ratio) for pair in splits for model in self.models for ratio in self.ratios]
        entries += [_Entry(*pair, DEFAULT, None) for pair in splits]
        finished = sum(workspace.remembers((key, number)) for number in range(len(entries)))
        notes.tally("read", "an interrupted comparison", finished, "finished part")
        samples = data.samples

        def enter(number: int) -> dict[str, list[Row]]:
            entry = entries[number]
            if entry.ratio is None:
                return {"rows": self._baselines(samples, entry), "maps": []}
            return self._ladder(samples, entry, entry.ratio, lattice)

        def enter_once(number: int) -> Any:
            return workspace.remember(lambda: (key, number), lambda: enter(number), lasting=False)

        parts = run_tasks(enter_once, range(len(entries)), "Comparing", anywhere=True)
        table = pd.DataFrame([row for part in parts for row in part["rows"]])
        return Comparison(table, [row for part in parts for row in part["maps"]], lattice.light if lattice else None)

    def _at_ratio(self, samples: Samples, rows: Array, ratio: float) -> Samples:
        recipe = self.plans.compared.recipe
        return samples.where(rows).at_ratio(ratio, recipe.min_slope_deg, recipe.seed)

    def _tests(self, samples: Samples, split: Split, ratio: float) -> dict[str, Samples]:
        """The split's tests at a ratio, but for any that lacks one of the classes."""
        is_landslide = samples.is_landslide
        is_source = is_landslide & (samples.slope_deg > self.plans.compared.recipe.min_slope_deg)
        return {
            name: self._at_ratio(samples, rows, ratio)
            for name, rows in split.tests.items()
            if is_source[rows].any() and not is_landslide[rows].all()
        }

    def _ladder(self, samples: Samples, entry: _Entry, ratio: float, lattice: Lattice | None) -> dict[str, list[Row]]:
        """One model at one ratio and every cost."""
        samples = samples.with_factors(self.plans.compared.makes)
        train, tests = self._at_ratio(samples, entry.split.train, ratio), self._tests(samples, entry.split, ratio)
        own = self.models[entry.model]
        algorithm: Any = entry.model if own is None else "forest"  # a user's classifier stands in for the forest
        recipe = replace(self.plans.compared.recipe, algorithm=algorithm, ratio=ratio)
        costs = sorted({1.0, *self.costs})

        def fitted_with(cost: Any) -> Any:
            across_periods = entry.scheme == "time"
            return Learner.of(replace(recipe, cost=cost), own, across_periods=across_periods, ladder=costs).fit(train)

        chosen = fitted_with("auto")
        rows, maps = [], []
        for cost in costs:
            is_chosen = cost == chosen.miss_cost()
            model = chosen if is_chosen or recipe.cost_form == "threshold" else fitted_with(cost)
            for name, test in tests.items():
                accuracy = Accuracy.of(scores_of(model, test.values), test.is_landslide, chosen.threshold_for(cost))
                rows.append(entry.row(name, entry.model, ratio, cost, is_chosen) | accuracy.columns())
            period = entry.split.mapped_period
            if lattice and period is not None and (cost == 1 or is_chosen) and self._is_mapped(entry):
                digits = _class_digits(model, lattice.values(samples.factors, period))
                shown = samples.periods[period].name
                maps.append(entry.row(shown, entry.model, ratio, cost, is_chosen) | {"classes": digits})
        return {"rows": rows, "maps": maps}

    def _is_mapped(self, entry: _Entry) -> bool:
        """The first model: at every ratio forward in time (or else on the random split), and the outer ones for events."""
        if entry.model != next(iter(self.models)):
            return False
        if entry.scheme == "event":
            return entry.ratio in (min(self.ratios), max(self.ratios))
        has_time = any(scheme.name == "time" for scheme in self.schemes)
        return entry.scheme == ("time" if has_time else "random")

    def _baselines(self, samples: Samples, entry: _Entry) -> list[Row]:
        """The default recipe and slope alone, each fitted once and tested at every ratio."""
        samples = samples.with_factors(self.plans.default.makes)
        train = samples.where(entry.split.train)
        model = Learner.of(self.plans.default.recipe).fit(train)
        slope_threshold = _best_cut(train.slope_deg, train.is_landslide) / _STEEPEST_DEG
        rows = []
        for ratio in self.ratios:
            for name, test in self._tests(samples, entry.split, ratio).items():
                default = Accuracy.of(scores_of(model, test.values), test.is_landslide, 0.5)
                slope = Accuracy.of(test.slope_deg / _STEEPEST_DEG, test.is_landslide, slope_threshold)
                rows.append(entry.row(name, DEFAULT, ratio) | default.columns())
                rows.append(entry.row(name, SLOPE_ALONE, ratio) | slope.columns())
        return rows


@dataclass(frozen=True)
class _Entry:
    scheme: str
    split: Split
    model: str
    ratio: float | None  # None for the baselines

    def row(self, test: str, model: str, ratio: float, cost: float | None = None, is_chosen: bool = False) -> Row:
        return {
            "model": model,
            "ratio": ratio,
            "cost": cost,
            "verification": self.scheme,
            "train": self.split.trained_on,
            "test": test,
            "optimistic": is_optimistic(self.scheme, test),
            "cost_chosen_in_training": is_chosen,
        }


def _class_digits(model: Classifier, values: Array) -> str:
    classes = np.digitize(scores_of(model, values), FIXED_BREAKS)
    return bytes((classes + ord("1")).astype(np.uint8)).decode()


def _best_cut(values: Array, is_landslide: Array) -> float:
    """The value that best separates the classes in training, by Youden's index."""
    cuts = np.quantile(values, np.linspace(0, 1, 101))

    def share_below(rows: Array) -> Array:
        return np.asarray(np.searchsorted(np.sort(values[rows]), cuts) / rows.sum())

    return float(cuts[np.argmax(share_below(~is_landslide) - share_below(is_landslide))])
