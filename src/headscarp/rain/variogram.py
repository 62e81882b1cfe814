"""Variograms: how rain differs with distance, fitted to the gauges by restricted maximum likelihood (REML)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from headscarp.core.arrays import Array

Model = Literal["spherical", "exponential", "gaussian"]
MODELS: tuple[Model, ...] = ("spherical", "exponential", "gaussian")
_NUGGET_SHARES = np.array([0, 0.003, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85])
_RANGES_TRIED = 24
_MOST_FITTED = 400  # gauges; the cost grows with their cube, and more change little


@dataclass(frozen=True)
class Variogram:
    """An isotropic variogram model.

    Attributes
    ----------
    model : {"spherical", "exponential", "gaussian"}
        The shape of the curve.
    sill : float
        The partial sill, which excludes the nugget, in the values' unit squared (mm² for rain).
    range : float
        The distance, in the coordinates' unit, at which the curve has reached the sill (spherical) or 95% of it (the
        others).
    nugget : float
        The variance between gauges at no distance, in the unit of the sill.
    """

    model: Model
    sill: float
    range: float
    nugget: float = 0.0

    def covariance(self, distance: Array) -> Array:
        """Give the covariance between two points, without the nugget.

        Parameters
        ----------
        distance : ndarray
            In the unit of the range.

        Returns
        -------
        ndarray
            In the unit of the sill.

        Examples
        --------
        >>> Variogram("spherical", sill=400, range=10_000).covariance(np.array([0, 5_000, 20_000])).tolist()
        [400.0, 125.0, 0.0]
        """
        lag = distance / self.range
        if self.model == "spherical":
            lag = np.minimum(lag, 1)
            correlation = 1 - lag * (1.5 - 0.5 * lag * lag)
        elif self.model == "exponential":
            correlation = np.exp(-3 * lag)
        else:
            correlation = np.exp(-3 * (lag * lag))
        return np.asarray(self.sill * correlation)

    @classmethod
    def fit(cls, points: Array, values: Array, drift: Array, models: Sequence[Model] = MODELS[:2]) -> "Variogram":
        """Find the likeliest variogram by REML, over a grid of ranges and nuggets.

        Of more than 400 gauges, a random 400 are used, always the same. Gauges too few or too alike to tell anything
        get a variogram that reaches across them all, which is exponential unless only one model is offered.

        Parameters
        ----------
        points : ndarray, shape (gauges, 2)
            x and y in a plane.
        values : ndarray, shape (gauges,)
            What the gauges measured.
        drift : ndarray, shape (gauges, terms)
            A column for each term of the mean; for ordinary kriging, one column of ones.
        models : sequence of {"spherical", "exponential", "gaussian"}
            The shapes to try; by default the first two.

        Returns
        -------
        Variogram
        """
        chosen = np.random.default_rng(0).permutation(len(values))[:_MOST_FITTED]
        points, values, drift = points[chosen], values[chosen], drift[chosen]
        pair_distances = pdist(points)
        widest = float(pair_distances.max(initial=0)) or 1.0
        residuals = values - drift @ np.linalg.lstsq(drift, values)[0]
        too_few = len(values) < drift.shape[1] + 4
        if too_few or residuals.std() <= 1e-9 * np.abs(values).max():
            model = models[0] if len(models) == 1 else "exponential"
            return cls(model, sill=float(values.var()) or 1.0, range=widest)
        distance = squareform(pair_distances)
        to_nearest = np.partition(distance, 1)[:, 1]
        spacing = float(np.median(to_nearest))
        ranges = np.geomspace(min(2 * spacing, widest), 3 * widest, _RANGES_TRIED)
        shapes = [cls(model, sill=1, range=float(reach)) for model in models for reach in ranges]
        fits = [_likeliest(shape, distance, values, drift) for shape in shapes]
        return min(fits, key=lambda fit: fit.deviance).variogram


class _Fit(NamedTuple):
    deviance: float  # -2 log restricted likelihood, less a constant
    variogram: Variogram


def _likeliest(shape: Variogram, distance: Array, values: Array, drift: Array) -> _Fit:
    """The best sill and nugget for a model and range.

    Along the eigenvectors of the correlation matrix the gauges are independent, and a nugget only shifts their
    variances. So one eigendecomposition serves every nugget.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(shape.covariance(distance))
    values = eigenvectors.T @ values
    drift = eigenvectors.T @ drift
    degrees_of_freedom = len(values) - drift.shape[1]
    # Without a nugget, a Gaussian is near singular.
    nugget_shares = _NUGGET_SHARES[1:] if shape.model == "gaussian" else _NUGGET_SHARES
    fits = []
    for share in nugget_shares:
        variances = np.maximum((1 - share) * eigenvalues + share, 1e-12)
        information = drift.T @ (drift / variances[:, None])
        coefficients = np.linalg.solve(information, drift.T @ (values / variances))  # generalised least squares
        residuals = values - drift @ coefficients
        total_sill = float(residuals @ (residuals / variances)) / degrees_of_freedom
        _, log_information = np.linalg.slogdet(information)
        deviance = degrees_of_freedom * np.log(total_sill) + np.log(variances).sum() + log_information
        variogram = Variogram(shape.model, total_sill * float(1 - share), shape.range, total_sill * float(share))
        fits.append(_Fit(float(deviance), variogram))
    return min(fits, key=lambda fit: fit.deviance)
