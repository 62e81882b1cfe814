"""The default ground score: a forest on small balanced draws, averaged with a smooth surface."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit

from headscarp.core.arrays import Array
from headscarp.models.forest import Forest
from headscarp.models.forest.splits import MAX_DRAWS
from headscarp.models.forest.voter import Voter
from headscarp.models.smooth import Surface


class SusceptibilityModel(Voter):
    """Scores ground from 0 to 1, as if landslides and other ground were equally common.

    The weights of the landslide rows should sum to the number of landslides. Each tree draws twice that many rows,
    half from each class: many trees that each see little are what makes the map carry over to new ground.
    """

    surface_: Surface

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
        (table, is_landslide, weight), rng = (
            self._training(X, y, sample_weight),
            np.random.default_rng(self.random_state),
        )
        if len(self.classes_) != 2:
            raise ValueError("y must hold both landslides and other ground.")
        landslides = weight[is_landslide].sum()
        weight = np.where(is_landslide, weight, weight * landslides / weight[~is_landslide].sum())
        table = _gaps_filled(table, is_landslide, rng)
        draws = int(np.clip(round(2 * landslides), 1, MAX_DRAWS))
        leaf = int(np.clip(draws // 8, 1, self.min_samples_leaf))  # with a handful of landslides, trees could not split
        forest = Forest(**{**self.get_params(), "min_samples_leaf": leaf}, max_samples=draws).fit(
            table, is_landslide, weight
        )
        self.bins_, self.trees_ = forest.bins_, forest.trees_
        self.surface_ = Surface.fit(self.bins_, table, is_landslide, weight, rng)
        return self

    def is_sound(self) -> bool:
        return self.surface_.is_sound(self.n_features_in_) and super().is_sound()

    def _score(self, packs: Array, wanted: Array) -> Array:
        return np.asarray((super()._score(packs, wanted) + 2 * expit(self.surface_.log_odds(packs, wanted))) / 3)


def _gaps_filled(table: Array, is_landslide: Array, rng: np.random.Generator) -> Array:
    """Give unknown values those of random background rows.

    A map often ends where the inventory does, and a model that saw the gaps would learn that unknown ground is safe.
    """
    has_gaps = np.flatnonzero(np.isnan(np.einsum("ij->j", table)))
    table = table.copy() if has_gaps.size else table
    for factor in has_gaps:
        gaps = np.isnan(column := table[:, factor].copy())
        known = column[~gaps & ~is_landslide]
        table[gaps, factor] = rng.choice(known, gaps.sum()) if known.size else 0
    return table
