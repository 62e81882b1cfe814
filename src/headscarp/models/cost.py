"""Cost-sensitive learning: make any classifier mind a missed landslide more than a false alarm."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.folds import BlockFolds
from headscarp.models.base import Classifier

LADDER = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 70_000)
Form = Literal["reweight", "threshold"]
Aim = Literal["balanced"] | float


class CostSensitive(Classifier):
    """A classifier for which a missed landslide costs more than a false alarm, as in Lai and Tsai (2019).

    Parameters
    ----------
    estimator : scikit-learn classifier
        A clone of it is fitted. If it takes no missing values, they get their column's mean.
    cost : float or "auto", default 1
        What a miss costs over what a false alarm costs. With "auto" it is picked from `ladder`, by three-fold
        cross-validation on the training `groups`.
    form : {"reweight", "threshold"}, default "reweight"
        The cost acts in one of two forms, never both. "reweight" makes landslides that much heavier in training, which
        moves the scores, and cuts at 0.5. "threshold" leaves the scores and cuts at 1 / (1 + cost).
    aim : "balanced" or float, default "balanced"
        What "auto" aims for: equal rates of misses and false alarms, or this share of the landslides caught.
    ladder : sequence of float, optional
        The costs that "auto" picks from. By default they run from 1 to 70,000.
    random_state : int, default 0
        The seed of the folds, and of the resampling that stands in for weights if the estimator takes none.

    Attributes
    ----------
    estimator_ : scikit-learn classifier
        The fitted clone.
    cost_ : float
        The cost that was given or picked.
    threshold_ : float
        The score from which `predict` gives a landslide.
    fill_ : ndarray of shape (factors,)
        The columns' means. Only there if the estimator takes no missing values.

    References
    ----------
    Elkan, C. (2001). The foundations of cost-sensitive learning. Proceedings of the 17th International Joint
    Conference on Artificial Intelligence, 973-978.

    Lai, J.-S. and Tsai, F. (2019). Sensors 19(17), 3717. doi:10.3390/s19173717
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
        """Settle the cost, and fit the estimator with it.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            The factors. NaN is a missing value.
        y : array_like of shape (rows,)
            True or 1 for a landslide.
        groups : array_like of shape (rows,), optional
            Blocks or periods that "auto" holds out whole. By default each row is its own. If they allow no fold with
            both classes, "auto" gives a cost of 1.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If `form` is neither of the two.
        """
        if self.form not in {"reweight", "threshold"}:
            raise ValueError(f'`form=` must be "reweight" or "threshold", not {self.form!r}.')
        table, is_landslide, _ = self._training_data(X, y)
        if not get_tags(self.estimator).input_tags.allow_nan:
            self.fill_ = np.nansum(table, axis=0) / np.maximum(np.isfinite(table).sum(axis=0), 1)
            table = self._filled(table)
        if self.cost == "auto":
            groups = np.arange(len(table)) if groups is None else groups
            self.cost_ = self._cross_validated_cost(table, is_landslide, groups)
        else:
            self.cost_ = float(self.cost)
        self.estimator_ = self._fitted(table, is_landslide, self.cost_)
        self.threshold_ = self.threshold_for(self.cost_)
        return self

    @override
    def predict(self, X: Any) -> Array:
        flagged = self.predict_proba(X)[:, -1] >= self.threshold_
        return np.asarray(self.classes_[flagged.astype(int)])

    @override
    def chosen_threshold(self) -> float:
        return self.threshold_

    @override
    def miss_cost(self) -> float:
        return self.cost_

    def threshold_for(self, cost: float) -> float:
        """Give the score from which a row would be flagged at some cost, in this model's `form`.

        Parameters
        ----------
        cost : float
            What a miss costs over what a false alarm costs.

        Returns
        -------
        float

        Examples
        --------
        >>> from headscarp import Forest
        >>> CostSensitive(Forest(), form="threshold").threshold_for(4)
        0.2
        """
        return 1 / (1 + cost) if self.form == "threshold" else 0.5

    @override
    def is_sound(self) -> bool:
        return bool(self.estimator_.n_features_in_ == self.n_features_in_ and self.estimator_.is_sound())

    def _score_rows(self, table: Array) -> Array:
        return np.asarray(self.estimator_.predict_proba(self._filled(table))[:, -1])

    def _score_map(self, layers: Array, wanted: Array) -> Array:
        if isinstance(self.estimator_, Classifier):
            return np.asarray(self.estimator_.predict_map(layers, wanted))
        return super()._score_map(layers, wanted)

    def _filled(self, table: Array) -> Array:
        return np.where(np.isnan(table), self.fill_, table) if hasattr(self, "fill_") else table

    def _fitted(self, table: Array, is_landslide: Array, cost: float) -> Any:
        """A clone of the estimator, fitted at some cost."""
        if self.form == "threshold" or cost == 1:
            return clone(self.estimator).fit(table, is_landslide)
        weight = np.where(is_landslide, cost, 1.0)
        if has_fit_parameter(self.estimator, "sample_weight"):
            return clone(self.estimator).fit(table, is_landslide, sample_weight=weight / weight.mean())
        rng = np.random.default_rng(self.random_state)
        rows = rng.choice(len(table), len(table), p=weight / weight.sum())
        rows[0] = is_landslide.argmin()  # a huge cost could leave no non-landslide sample at all
        return clone(self.estimator).fit(table[rows], is_landslide[rows])

    def _cross_validated_cost(self, table: Array, is_landslide: Array, groups: Array) -> float:
        """More cost catches more and flags more, so the ladder can be searched by halves."""
        splits = list(BlockFolds(3, self.random_state).split(None, is_landslide, groups))
        if not splits:
            return 1.0
        observed = np.concatenate([is_landslide[test] for _, test in splits])

        @cache
        def held_out_scores(cost: float) -> Array:
            scores = []
            for train, test in splits:
                model = self._fitted(table[train], is_landslide[train], cost)
                scores.append(model.predict_proba(table[test])[:, -1])
            return np.concatenate(scores)

        def surplus(cost: float) -> float:
            """How far the hit rate is above the aim."""
            training_cost = cost if self.form == "reweight" else 1
            flagged = held_out_scores(training_cost) >= self.threshold_for(cost)
            hit_rate = flagged[observed].mean()
            false_alarm_rate = flagged[~observed].mean()
            wanted_hit_rate = 1 - false_alarm_rate if self.aim == "balanced" else self.aim
            return float(hit_rate - wanted_hit_rate)

        ladder = sorted(self.ladder)
        first_enough = min(bisect_left(ladder, 0.0, key=surplus), len(ladder) - 1)
        if self.aim != "balanced":
            return float(ladder[first_enough])
        either_side = ladder[max(first_enough - 1, 0) : first_enough + 1]
        return float(min(either_side, key=lambda cost: abs(surplus(cost))))
