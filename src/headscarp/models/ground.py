"""The default ground score: a forest on small balanced draws, averaged with a smooth regression."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from headscarp.arrays import Array
from headscarp.models.curves import fit_curves, sum_curves
from headscarp.models.forest import Forest
from headscarp.models.forest.bins import CODES, Bins
from headscarp.models.forest.packing import score_image, score_rows
from headscarp.models.forest.splits import MAX_DRAWS
from headscarp.models.forest.trees import Trees
from headscarp.models.forest.voting import vote


class GroundModel(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Scores ground from 0 to 1, as if landslides and other ground were equally common.

    The weights of the landslide rows should sum to the number of landslides. Each tree draws twice that many rows,
    half from each class: many trees that each see little are what makes the map carry over to new ground.
    """

    bins_: Bins
    trees_: Trees
    curves_: Array

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        min_samples_leaf: int = 5,
        categorical_features: Sequence[int] = (),
        n_jobs: int | None = -1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError("y must hold both landslides and other ground.")
        slid, rng = labels == 1, np.random.default_rng(self.random_state)
        weight = np.ones(len(table)) if sample_weight is None else np.array(sample_weight, float)
        landslides = weight[slid].sum()
        weight[~slid] *= landslides / weight[~slid].sum()
        table = _gaps_filled(table, slid, rng)
        draws = int(np.clip(round(2 * landslides), 1, MAX_DRAWS))
        leaf = int(np.clip(draws // 8, 1, self.min_samples_leaf))  # with a handful of landslides, trees could not split
        forest = Forest(**{**self.get_params(), "min_samples_leaf": leaf}, max_samples=draws).fit(table, slid, weight)
        self.bins_, self.trees_ = forest.bins_, forest.trees_
        self.curves_ = fit_curves(self.bins_, self.bins_.encode(table.T), slid, weight, rng)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False)
        score = score_rows(self._score, self.bins_.encode(table.T))
        return np.column_stack([1 - score, score])

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def predict_map(self, layers: Array, wanted: Array) -> Array:
        """Scores for an image of factors x height x width, and NaN where cells are not wanted."""
        return score_image(
            self._score, self.bins_.encode(layers.reshape(len(layers), -1)).reshape(layers.shape), wanted
        )

    def is_sound(self) -> bool:
        """Whether arrays from a file can safely be given to the kernels."""
        factors = self.n_features_in_
        curves_fit = self.curves_.shape == (factors, CODES) and self.curves_.dtype == np.float32
        return bool(curves_fit and self.bins_.are_sound(factors) and self.trees_.are_sound(factors))

    def _score(self, packs: Array, wanted: Array) -> Array:
        return np.asarray((vote(self.trees_, packs, wanted) + expit(sum_curves(self.curves_, packs, wanted))) / 2)


def _gaps_filled(table: Array, slid: Array, rng: np.random.Generator) -> Array:
    """Give unknown values those of random background rows.

    A map often ends where the inventory does, and a model that saw the gaps would learn that unknown ground is safe.
    """
    gaps = np.isnan(table)
    table = table.copy() if gaps.any() else table
    for factor in np.flatnonzero(gaps.any(axis=0)):
        known = table[~gaps[:, factor] & ~slid, factor]
        table[gaps[:, factor], factor] = rng.choice(known, gaps[:, factor].sum()) if known.size else 0
    return table
