"""The default susceptibility model: a forest on small balanced draws, averaged with a smooth surface."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.models.forest import Forest
from headscarp.models.forest.splits import MAX_DRAWS
from headscarp.models.forest.voter import Voter
from headscarp.models.smooth import Surface


class SusceptibilityModel(Voter):
    """Susceptibility from 0 to 1, as if landslides and non-landslide samples were equally common.

    The score is one third a random forest's and two thirds a smooth surface's. Each tree draws twice as many rows as
    there are landslides, half from each class: many trees that each see little are what makes the map carry over to
    new areas.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    min_samples_leaf : int, default 5
        The fewest distinct rows in a leaf. It is lowered where there are only a handful of landslides.
    categorical_features : sequence of int, optional
        The columns that hold category codes.
    n_jobs : int or None, default -1
        Threads; -1 uses all cores.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    surface_ : Surface
        The smooth part. The forest is in `bins_` and `trees_`.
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
        """Fit the forest and the surface.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            The static factors. NaN is a missing value.
        y : array_like of shape (rows,)
            True or 1 for a landslide.
        sample_weight : array_like of shape (rows,), optional
            Those of the landslide rows should sum to the number of landslides. Those of non-landslide samples matter
            only relative to each other.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If `y` does not hold two classes.
        """
        table, is_landslide, weight = self._training_data(X, y, sample_weight)
        if len(self.classes_) != 2:
            raise ValueError("`y=` must hold both landslides and non-landslide samples.")
        rng = np.random.default_rng(self.random_state)
        landslides = weight[is_landslide].sum()
        balanced_weight = np.where(is_landslide, weight, weight * landslides / weight[~is_landslide].sum())
        table = _gaps_filled(table, is_landslide, rng)

        draws = int(np.clip(round(2 * landslides), 1, MAX_DRAWS))
        leaf = int(np.clip(draws // 8, 1, self.min_samples_leaf))  # with a handful of landslides, trees could not split
        settings = self.get_params() | {"min_samples_leaf": leaf, "max_samples": draws}
        forest = Forest(**settings).fit(table, is_landslide, balanced_weight)
        self.bins_ = forest.bins_
        self.trees_ = forest.trees_
        self.surface_ = Surface.fit(self.bins_, table, is_landslide, balanced_weight, rng)
        return self

    @override
    def is_sound(self) -> bool:
        return self.surface_.is_sound(self.n_features_in_) and super().is_sound()

    def _score_packs(self, packs: Array, wanted: Array) -> Array:
        surface_score = expit(self.surface_.log_odds(packs, wanted))
        return np.asarray((super()._score_packs(packs, wanted) + 2 * surface_score) / 3)


def _gaps_filled(table: Array, is_landslide: Array, rng: np.random.Generator) -> Array:
    """Give missing values those of random non-landslide samples.

    A map often ends where the inventory does, and a model that saw the gaps would learn that unmapped land is safe.
    """
    column_sums = np.einsum("ij->j", table)
    factors_with_gaps = np.flatnonzero(np.isnan(column_sums))
    if not factors_with_gaps.size:
        return table
    table = table.copy()
    for factor in factors_with_gaps:
        column = table[:, factor].copy()
        gaps = np.isnan(column)
        known = column[~gaps & ~is_landslide]
        table[gaps, factor] = rng.choice(known, gaps.sum()) if known.size else 0
    return table
