"""An estimator together with the way that its training rows and columns are chosen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import StudyError
from headscarp.core.notes import Notes
from headscarp.folds import spatial_blocks
from headscarp.models.base import Classifier
from headscarp.models.cost import LADDER
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.study import Recipe
from headscarp.pipeline.study.recipes import DEFAULT_ALGORITHM
from headscarp.pipeline.training.algorithms import cost_sensitive_estimator, default_estimator
from headscarp.pipeline.training.history import history_helps, training_period

_MOST_ROWS = 10_000  # of one period, to fit and to check (Huang and Lu, 2021)
_FEWEST_PERIODS = 3  # to choose a cost across them


@dataclass(frozen=True)
class Learner:
    """Without a `ratio`, it learns from all rows by their weights. With one, from plain rows at that ratio.

    If it `chooses_cost`, that is tested on whole periods if `across_periods` and there are three; else on blocks.
    Given a `period`, it learns from half of that one's rows alone. If it `tries_history`, it uses that only on proof.
    """

    make_estimator: Callable[[Sequence[Factor]], Classifier]
    ratio: float | None = None
    min_slope_deg: float = 0
    chooses_cost: bool = False
    across_periods: bool = False
    seed: int = 0
    period: int | None = None
    tries_history: bool = False

    @classmethod
    def of(
        cls,
        recipe: Recipe,
        estimator: Any = None,
        *,
        period: int | None = None,
        across_periods: bool = False,
        ladder: Sequence[float] = LADDER,
    ) -> Learner:
        """The learner that a recipe names. `estimator` is any scikit-learn classifier, to stand in for its algorithm."""
        tries_history = recipe.history == "auto"
        if estimator is None and recipe.algorithm == DEFAULT_ALGORITHM:
            return cls(partial(default_estimator, recipe), seed=recipe.seed, tries_history=tries_history)
        if estimator is not None and not hasattr(estimator, "predict_proba"):
            raise StudyError(f"{type(estimator).__name__} has no predict_proba, so it cannot score susceptibility.")
        return cls(
            partial(cost_sensitive_estimator, recipe, own=estimator, ladder=ladder),
            ratio=recipe.ratio or 1,
            min_slope_deg=recipe.min_slope_deg,
            chooses_cost=recipe.cost == "auto",
            across_periods=across_periods,
            seed=recipe.seed,
            period=period,
            tries_history=tries_history,
        )

    @classmethod
    def for_run(cls, recipe: Recipe, samples: Samples, estimator: Any, notes: Notes) -> Learner:
        """The learner of a run. Where there are storms, a cost is chosen across them, since that is how it will be used."""
        period = training_period(samples, notes) if recipe.training == "first year" else None
        return cls.of(recipe, estimator, period=period, across_periods=bool(samples.rain_names))

    def fit(self, samples: Samples) -> Classifier:
        """A new estimator, fitted to the samples. Every choice that it makes is made inside them."""
        is_history = [factor.is_history for factor in samples.factors]
        if self.tries_history and any(is_history) and not history_helps(samples):
            samples = replace(samples, values=np.where(is_history, np.float32(0), samples.values))
        estimator = self.make_estimator(samples.factors)
        if self.ratio is None:
            estimator.fit(samples.values, samples.is_landslide, sample_weight=samples.weight)
            return estimator
        if self.period is None:
            rows = samples.at_ratio(self.ratio, self.min_slope_deg, self.seed)
        else:
            rows, _ = self.halves(samples)
        estimator.fit(rows.values, rows.is_landslide, groups=self._groups(rows))
        return estimator

    def halves(self, samples: Samples) -> tuple[Samples, Samples]:
        """Its period's rows at its ratio: half to fit, and half to check."""
        rows = samples.where(samples.period == self.period).at_ratio(self.ratio or 1, self.min_slope_deg, self.seed)
        if min(rows.is_landslide.sum(), (~rows.is_landslide).sum()) < 2:  # a fold may leave too few to halve
            return rows, rows
        shuffled = np.random.default_rng(self.seed).permutation(rows.is_landslide.size)[:_MOST_ROWS]
        landslides_first = shuffled[np.argsort(~rows.is_landslide[shuffled], kind="stable")]
        return rows.where(landslides_first[::2]), rows.where(landslides_first[1::2])

    def _groups(self, rows: Samples) -> Array | None:
        """What is held out whole while a cost is chosen."""
        if not self.chooses_cost:
            return None
        if self.across_periods and np.unique(rows.period).size >= _FEWEST_PERIODS:
            return rows.period
        return spatial_blocks(rows.x, rows.y, rows.landslide, rows.unit)[0]


def scores_of(estimator: Classifier, values: Array) -> Array:
    """A fitted estimator's score, from 0 to 1, for rows x factors."""
    return estimator.predict_proba(values)[:, 1]


def threshold_of(estimator: Classifier) -> float:
    """The score from which a test counts a row as flagged. It is fixed before any test: 0.5, unless a cost moved it."""
    chosen = estimator.chosen_threshold()
    return 0.5 if chosen is None else float(chosen)
