"""The default model where there is rain: a ground score, plus a term that can only rise with rain."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit, logsumexp, softmax
from sklearn.base import clone

from headscarp.core.arrays import Array
from headscarp.models.base import Classifier
from headscarp.models.susceptibility import SusceptibilityModel

_USUAL_POWER = 2.0  # the number of landslides grows as about this power of rain; few storms say little more
_PULL = 0.1  # towards that, on the mean log-likelihood
_LEAST_POWER, _MOST_POWER = 0.05, 6.0


class TriggerModel(Classifier):
    """log-odds = the ground's log-odds + sum of power x log(1 + rain) + a constant, with every power above 0.

    Rain, in millimetres, is in the last `rain_columns` columns. A forest cannot score a storm above the wettest that
    it has seen; this can. Background weights should be the area that each row stands for, in every storm alike.
    """

    susceptibility_: SusceptibilityModel
    powers_: Array
    constant_: float

    def __init__(self, susceptibility: SusceptibilityModel, rain_columns: int = 1) -> None:
        self.susceptibility = susceptibility
        self.rain_columns = rain_columns

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, is_landslide, weight = self._training(X, y, sample_weight)
        static, wetness = table[:, : -self.rain_columns], np.log1p(table[:, -self.rain_columns :], dtype=float)
        # Ground that stood through heavy rain proves more than ground that stayed dry. Without this weighting, the
        # ground model would learn where it happened to rain.
        exposure = np.exp(wetness @ _powers(wetness, 0, is_landslide, weight))
        self.susceptibility_ = clone(self.susceptibility).fit(
            static, is_landslide, weight * np.where(is_landslide, 1, exposure)
        )
        ground = logit(self.susceptibility_.predict_proba(static[~is_landslide])[:, 1].clip(1e-6, 1 - 1e-6))
        self.powers_ = _powers(wetness, ground, is_landslide, weight)
        # A score of 0.5 then means as many landslides as the training storms brought on average.
        self.constant_ = float(
            -logsumexp(wetness[~is_landslide] @ self.powers_, b=weight[~is_landslide] / weight[~is_landslide].sum())
        )
        return self

    def _share(self, table: Array) -> Array:
        ground = self.susceptibility_.predict_proba(table[:, : -self.rain_columns])[:, 1]
        return self.add_rain(ground, table[:, -self.rain_columns :].T.astype(float))

    def _share_map(self, layers: Array, wanted: Array) -> Array:
        ground = self.susceptibility_.predict_map(layers[: -self.rain_columns], wanted)
        return self.add_rain(ground, layers[-self.rain_columns :])

    def before_rain(self) -> SusceptibilityModel:
        return self.susceptibility_

    def add_rain(self, ground: Array, rain_mm: Array) -> Array:
        """Scores from ground scores, and rain with a plane for each column. Unknown rain gives NaN."""
        trigger = sum(np.log1p(mm) * power for mm, power in zip(rain_mm, self.powers_.tolist(), strict=True))
        odds = np.exp(trigger + self.constant_) * ground
        return np.asarray(odds / (odds + (1 - ground)))

    def is_sound(self) -> bool:
        powers_fit = (
            self.powers_.shape == (self.rain_columns,) and ((self.powers_ > 0) & (self.powers_ <= _MOST_POWER)).all()
        )
        columns_fit = self.n_features_in_ == self.susceptibility_.n_features_in_ + self.rain_columns
        return bool(powers_fit and columns_fit and abs(self.constant_) < 1000 and self.susceptibility_.is_sound())


def _powers(wetness: Array, offset: Array | float, is_landslide: Array, weight: Array) -> Array:
    """Fit landslides as a Poisson process over all the storms' ground, so that a big storm's count has its say.

    `offset` is the log-odds of the background rows before rain.
    """
    usual = np.full(wetness.shape[1], _USUAL_POWER / wetness.shape[1])
    ground = wetness[~is_landslide] - np.average(wetness[is_landslide], axis=0, weights=weight[is_landslide])
    base = offset + np.log(weight[~is_landslide])

    def loss(powers: Array) -> tuple[float, Array]:
        rates, gap = base + ground @ powers, powers - usual
        return logsumexp(rates) + _PULL / 2 * gap @ gap, softmax(rates) @ ground + _PULL * gap

    return np.asarray(minimize(loss, usual, jac=True, bounds=[(_LEAST_POWER, _MOST_POWER)] * usual.size).x)
