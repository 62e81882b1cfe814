"""The default susceptibility model: a forest on small balanced draws, averaged with a smooth surface."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.models.forest import Forest
from headscarp.models.forest.bins import CODES, MISSING, columns_of
from headscarp.models.forest.packing import score_rows
from headscarp.models.forest.splits import MAX_DRAWS
from headscarp.models.forest.voter import Voter
from headscarp.models.smooth import Surface

_SLOPE_IS_WORTH = 10  # landslides
_LAND_ROWS = 4000  # to match the ranks of slope and of the score on
_LEAST_SCORE = 1e-6  # keeps log-odds finite


class SusceptibilityModel(Voter):
    """Susceptibility from 0 to 1, as if landslides and non-landslide samples were equally common.

    The score is one third a random forest's and two thirds a smooth surface's. Each tree draws twice as many rows as
    there are landslides, half from each class: many trees that each see little are what makes the map carry over to
    new areas.

    A few landslides tell less than is already known: that steeper slopes fail more. Given a `slope_feature`, the
    log-odds are therefore averaged with slope's, with a weight of n / (n + 10) on the model for n landslides.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    min_samples_leaf : int, default 5
        The fewest distinct rows in a leaf. It is lowered where there are only a handful of landslides.
    categorical_features : sequence of int, optional
        The columns that hold category codes.
    slope_feature : int, optional
        The column that holds slope, to lean on.
    n_jobs : int or None, default -1
        Threads; -1 uses all cores.
    random_state : int, optional
        The seed.

    Attributes
    ----------
    surface_ : Surface
        The smooth part. The forest is in `bins_` and `trees_`.
    slope_log_odds_ : ndarray
        With a `slope_feature`: for each of its bins, the log-odds that the model gives land of the same rank.
    trust_ : float
        With a `slope_feature`: the weight on the model, from 0 to 1.
    """

    surface_: Surface
    slope_log_odds_: Array
    trust_: float

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        min_samples_leaf: int = 5,
        categorical_features: Sequence[int] = (),
        slope_feature: int | None = None,
        n_jobs: int | None = -1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.categorical_features = categorical_features
        self.slope_feature = slope_feature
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
        del settings["slope_feature"]
        forest = Forest(**settings).fit(table, is_landslide, balanced_weight)
        self.bins_ = forest.bins_
        self.trees_ = forest.trees_
        self.surface_ = Surface.fit(self.bins_, table, is_landslide, balanced_weight, rng)
        if self.slope_feature is not None:
            self.trust_ = float(landslides / (landslides + _SLOPE_IS_WORTH))
            land = np.flatnonzero(~is_landslide)
            land = rng.choice(land, _LAND_ROWS, p=weight[land] / weight[land].sum())
            self.slope_log_odds_ = self._log_odds_by_slope(table[land])
        return self

    @override
    def is_sound(self) -> bool:
        leans_soundly = self.slope_feature is None or (
            self.slope_feature in range(self.n_features_in_)
            and 0 <= self.trust_ <= 1
            and self.slope_log_odds_.shape == (CODES,)
            and bool(np.isfinite(self.slope_log_odds_).all())
        )
        return leans_soundly and self.surface_.is_sound(self.n_features_in_) and super().is_sound()

    def _log_odds_by_slope(self, land: Array) -> Array:
        """Put slope on the model's own scale, so that the weight alone says how much each counts."""
        codes = self.bins_.encode(columns_of(land))
        log_odds = _log_odds(score_rows(self._learned_score, codes))
        in_bin = np.bincount(codes[self.slope_feature], minlength=CODES)
        rank = (np.cumsum(in_bin) - in_bin / 2) / len(land)
        rank[MISSING] = 0.5
        return np.asarray(np.quantile(log_odds, rank), np.float32)

    def _score_packs(self, packs: Array, wanted: Array) -> Array:
        learned = self._learned_score(packs, wanted)
        if self.slope_feature is None:
            return learned
        by_slope = self.slope_log_odds_[packs[:, self.slope_feature]]
        return np.asarray(expit(self.trust_ * _log_odds(learned) + (1 - self.trust_) * by_slope))

    def _learned_score(self, packs: Array, wanted: Array) -> Array:
        surface_score = expit(self.surface_.log_odds(packs, wanted))
        return np.asarray((super()._score_packs(packs, wanted) + 2 * surface_score) / 3)


def _log_odds(score: Array) -> Array:
    score = score.clip(_LEAST_SCORE, 1 - _LEAST_SCORE)
    return np.asarray(np.log(score / (1 - score)))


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
