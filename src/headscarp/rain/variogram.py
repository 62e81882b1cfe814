"""How rain differs with distance, fitted to the gauges by restricted likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import pdist, squareform

from headscarp.core.arrays import Array

Model = Literal["spherical", "exponential", "gaussian"]
MODELS: tuple[Model, ...] = ("spherical", "exponential", "gaussian")
_NUGGET_SHARES = np.array([0, 0.003, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85])
_MOST_FITTED = 400  # gauges; the cost grows with their cube, and more change little


@dataclass(frozen=True)
class Variogram:
    """`sill` excludes the nugget. At `range`, the curve has reached it (spherical) or 95% of it (the others)."""

    model: Model
    sill: float
    range: float
    nugget: float = 0.0

    def covariance(self, distance: Array) -> Array:
        """Between two places, without the nugget."""
        ratio = distance / self.range
        if self.model == "spherical":
            ratio = np.minimum(ratio, 1)
            return np.asarray(self.sill * (1 - ratio * (1.5 - 0.5 * ratio * ratio)))
        return np.asarray(self.sill * np.exp(-3 * (ratio if self.model == "exponential" else ratio * ratio)))

    @classmethod
    def fit(cls, points: Array, values: Array, drift: Array, models: Sequence[Model] = MODELS[:2]) -> "Variogram":
        """The likeliest of some models. `drift` has a column for each term of the mean.

        Gauges too few or too alike to tell anything get an exponential one that reaches across them all.
        """
        chosen = np.random.default_rng(0).permutation(len(values))[:_MOST_FITTED]
        apart, values, drift = pdist(points[chosen]), values[chosen], drift[chosen]
        widest = float(apart.max(initial=0)) or 1.0
        residuals = values - drift @ np.linalg.lstsq(drift, values)[0]
        if len(values) < drift.shape[1] + 4 or residuals.std() <= 1e-9 * np.abs(values).max():
            return cls(models[0] if len(models) == 1 else "exponential", float(values.var()) or 1.0, widest)
        distance = squareform(apart)
        nearest = float(np.median(np.partition(distance, 1)[:, 1]))
        ranges = np.geomspace(min(2 * nearest, widest), 3 * widest, 24)
        fits = [
            _likeliest(cls(model, 1, float(reach)), distance, values, drift) for model in models for reach in ranges
        ]
        return min(fits, key=lambda fit: fit[0])[1]


def _likeliest(shape: Variogram, distance: Array, values: Array, drift: Array) -> tuple[float, Variogram]:
    """The best sill and nugget for a model and range. One eigendecomposition serves every nugget."""
    spectrum, axes = np.linalg.eigh(shape.covariance(distance))
    values, drift, freedom, fits = axes.T @ values, axes.T @ drift, len(values) - drift.shape[1], []
    for share in _NUGGET_SHARES[int(shape.model == "gaussian") :]:  # without a nugget, a Gaussian is near singular
        variances = np.maximum((1 - share) * spectrum + share, 1e-12)
        information = drift.T @ (drift / variances[:, None])
        residuals = values - drift @ np.linalg.solve(information, drift.T @ (values / variances))
        total = float(residuals @ (residuals / variances)) / freedom
        deviance = freedom * np.log(total) + np.log(variances).sum() + np.linalg.slogdet(information)[1]
        fits.append(
            (float(deviance), Variogram(shape.model, total * float(1 - share), shape.range, total * float(share)))
        )
    return min(fits, key=lambda fit: fit[0])
