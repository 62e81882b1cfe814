"""Make any classifier mind a missed landslide more than a false alarm."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from headscarp.core.arrays import Array
from headscarp.folds import BlockFolds
from headscarp.models.base import Classifier

LADDER = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 70_000)
Form = Literal["reweight", "threshold"]
Aim = Literal["balanced"] | float


class CostSensitive(Classifier):
    """`cost` is what a miss costs over what a false alarm costs. It acts in one of two forms, never both.

    "reweight" makes landslides that much heavier in training, which moves the scores, and cuts at 0.5. "threshold"
    leaves the scores and cuts at 1 / (1 + cost).

    With `cost="auto"`, it is picked from `ladder` by holding out thirds of the training `groups`. The `aim` is
    "balanced", for equal rates of misses and false alarms, or the share of landslides to catch.
    """

    def __init__(
        self,
        estimator: Any,
        cost: float | Literal["auto"] = 1,
        *,
        form: Form = "reweight",
        aim: Aim = "balanced",
        ladder: Sequence[float] = LADDER,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.cost = cost
        self.form = form
        self.aim = aim
        self.ladder = ladder
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if self.form not in {"reweight", "threshold"}:
            raise ValueError(f'form must be "reweight" or "threshold", not {self.form!r}.')
        table, is_landslide, _ = self._training(X, y)
        if not get_tags(self.estimator).input_tags.allow_nan:
            self.fill_ = np.nansum(table, axis=0) / np.maximum(np.isfinite(table).sum(axis=0), 1)
            table = self._filled(table)
        self.cost_ = (
            self._chosen(table, is_landslide, np.arange(len(table)) if groups is None else groups)
            if self.cost == "auto"
            else float(self.cost)
        )
        self.estimator_, self.threshold_ = self._fitted(table, is_landslide, self.cost_), self.threshold_for(self.cost_)
        return self

    def predict(self, X: Any) -> Array:
        flagged = self.predict_proba(X)[:, -1] >= self.threshold_
        return np.asarray(self.classes_[flagged.astype(int)])

    def chosen_threshold(self) -> float:
        return self.threshold_

    def miss_cost(self) -> float:
        return self.cost_

    def threshold_for(self, cost: float) -> float:
        return 1 / (1 + cost) if self.form == "threshold" else 0.5

    def is_sound(self) -> bool:
        return bool(self.estimator_.n_features_in_ == self.n_features_in_ and self.estimator_.is_sound())

    def _share(self, table: Array) -> Array:
        return np.asarray(self.estimator_.predict_proba(self._filled(table))[:, -1])

    def _share_map(self, layers: Array, wanted: Array) -> Array:
        own = isinstance(self.estimator_, Classifier)
        return np.asarray(self.estimator_.predict_map(layers, wanted)) if own else super()._share_map(layers, wanted)

    def _filled(self, table: Array) -> Array:
        return np.where(np.isnan(table), self.fill_, table) if hasattr(self, "fill_") else table

    def _fitted(self, table: Array, is_landslide: Array, cost: float) -> Any:
        if self.form == "threshold" or cost == 1:
            return clone(self.estimator).fit(table, is_landslide)
        weight = np.where(is_landslide, cost, 1.0)
        if has_fit_parameter(self.estimator, "sample_weight"):
            return clone(self.estimator).fit(table, is_landslide, sample_weight=weight / weight.mean())
        rows = np.random.default_rng(self.random_state).choice(len(table), len(table), p=weight / weight.sum())
        rows[0] = is_landslide.argmin()  # a huge cost could leave no other ground at all
        return clone(self.estimator).fit(table[rows], is_landslide[rows])

    def _chosen(self, table: Array, is_landslide: Array, groups: Array) -> float:
        """More cost catches more and flags more, so the ladder can be searched by halves."""
        splits, ladder = list(BlockFolds(3, self.random_state).split(None, is_landslide, groups)), sorted(self.ladder)
        if not splits:
            return 1.0
        truth = np.concatenate([is_landslide[test] for _, test in splits])

        @cache
        def scores(cost: float) -> Array:
            return np.concatenate(
                [
                    self._fitted(table[train], is_landslide[train], cost).predict_proba(table[test])[:, -1]
                    for train, test in splits
                ]
            )

        def surplus(cost: float) -> float:
            flagged = scores(cost if self.form == "reweight" else 1) >= self.threshold_for(cost)
            return float(flagged[truth].mean() - (1 - flagged[~truth].mean() if self.aim == "balanced" else self.aim))

        first = min(bisect_left(ladder, 0.0, key=surplus), len(ladder) - 1)
        nearest = ladder[max(first - 1, 0) : first + 1] if self.aim == "balanced" else [ladder[first]]
        return float(min(nearest, key=lambda cost: abs(surplus(cost))))
