"""Turn scores into the chance that a landslide starts in a unit during a period."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from headscarp.core.arrays import Array

_EDGE = 1e-7  # keeps the log-odds of 0 and 1 finite


@dataclass(frozen=True)
class Calibration:
    """chance = exp(constant) x odds^power. Fitted on held-out scores, with background weighted to its true area."""

    power: float
    constant: float

    @classmethod
    def fit(cls, score: Array, is_landslide: Array, weight: Array, power: float | None = None) -> "Calibration":
        """By Poisson likelihood, so that the chances sum to the number of landslides."""
        log_odds = _log_odds(np.asarray(score, float))
        typical = np.average(log_odds[is_landslide], weights=weight[is_landslide])
        landslides = weight[is_landslide].sum()

        def log_sum(power: float) -> float:
            return float(logsumexp(power * log_odds[~is_landslide], b=weight[~is_landslide]))

        def loss(power: float) -> float:  # with a weak pull towards 1, for inventories of a few landslides
            return float(log_sum(power) - power * typical + (power - 1) ** 2 / landslides)

        power = power or float(minimize_scalar(loss, bounds=(0.05, 10), method="bounded").x)
        return cls(power, float(np.log(landslides) - log_sum(power)))

    def summing_to(self, landslides: float, score: Array, weight: Array) -> "Calibration":
        """The same power, with the level that gives so many landslides over a sample of all units."""
        return Calibration(self.power, float(np.log(landslides) - logsumexp(self.power * _log_odds(score), b=weight)))

    def chance(self, score: Array) -> Array:
        return np.asarray(np.minimum(np.exp(self.power * _log_odds(score) + self.constant), 1))


def _log_odds(score: Array) -> Array:
    return np.asarray(np.log((score + _EDGE) / (1 - score + _EDGE)))
