"""The fits that make images comparable, on pixels given as bands x pixels."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array

FEWEST_PIXELS = 200
_LEAST_LIGHT_SPREAD = 0.01  # in the logarithm; under a high sun on gentle ground there is nothing to fit
_ALIKE = 0.8  # the correlation above which most of a scene counts as unchanged
_BARE_SHARE = 0.2


def spread_of(values: Array) -> float:
    """A standard deviation that outliers do not move."""
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def correlation(one: Array, other: Array) -> float:
    known = np.isfinite(one + other)
    one, other = one[known], other[known]
    return float(np.corrcoef(one, other)[0, 1]) if one.size > 2 and np.ptp(one) and np.ptp(other) else 0.0


def fit_minnaert(band: Array, log_light: Array) -> float:
    """k in radiance ~ light^k, unbounded. Pixels far off the line, such as clouds and their shadows, are dropped."""
    if band.size < FEWEST_PIXELS or log_light.std() < _LEAST_LIGHT_SPREAD:
        return 0.0
    x, y = log_light.astype(float), np.log(band, dtype=float)
    kept, k = np.ones(x.size, bool), 0.0
    for _ in range(3):
        centred = x[kept] - x[kept].mean()
        k = float(centred @ y[kept] / max(centred @ centred, 1e-12))
        residuals = y - k * x
        kept = np.abs(residuals - np.median(residuals)) <= 4 * spread_of(residuals)
    return k


@dataclass(frozen=True)
class Normalisation:
    """reference = gain x band + bias, for red and near infrared.

    Both measures of quality are over all candidate pixels, not only those that the line was fitted to. `agreement`
    is a correlation that outliers do not move; `error` is the scatter, as a share of the reference's level.
    """

    features: str
    pixels: int
    gain: tuple[float, ...]
    bias: tuple[float, ...]
    agreement: tuple[float, ...]
    error: tuple[float, ...]

    @property
    def is_weak(self) -> bool:
        return max(self.agreement) < _ALIKE


def fit_normalisation(bands: Array, reference: Array) -> Normalisation | None:
    """Find pseudo-invariant features and fit a line through them; None if too little ground is clear in both.

    If the two dates are alike, those are the half of the scene that agrees best. If the season has changed the
    vegetation, they are the ground that is barest on both dates.
    """
    clear = np.isfinite(bands.sum(axis=0) + reference.sum(axis=0))
    bands, reference = (values.compress(clear, axis=1).astype(float) for values in (bands, reference))
    fit = _line(bands, reference, "unchanged ground")
    if fit is None or not fit.is_weak:
        return fit
    bare = np.all([ndvi <= np.nanquantile(ndvi, _BARE_SHARE) for ndvi in map(ndvi_of, (bands, reference))], axis=0)
    return _line(bands[:, bare], reference[:, bare], "bare ground")


def _line(bands: Array, reference: Array, features: str) -> Normalisation | None:
    """A reduced major axis, refitted to the half of the pixels that lie nearest to it in both bands."""
    if bands.shape[1] < FEWEST_PIXELS or not all(
        spread_of(band) and np.median(band) > 0 for band in (*bands, *reference)
    ):
        return None
    gain, levels = _spreads(reference) / _spreads(bands), np.median(reference, axis=1)
    bias = levels - gain * np.median(bands, axis=1)
    both = np.vstack([bands, reference])
    for _ in range(10):
        residuals = reference - gain[:, None] * bands - bias[:, None]
        misfit = ((residuals / np.maximum(_spreads(residuals), 1e-12)[:, None]) ** 2).sum(axis=0)
        kept = both.compress(misfit <= np.median(misfit), axis=1)
        means, deviations = kept.mean(axis=1), kept.std(axis=1)
        gain = deviations[2:] / np.maximum(deviations[:2], 1e-12)
        bias = means[2:] - gain * means[:2]
    scatter = _spreads(reference - gain[:, None] * bands - bias[:, None])
    agreement = np.maximum(1 - (scatter / _spreads(reference)) ** 2 / 2, 0)
    if agreement.max() < _ALIKE:  # among unrelated pixels, trimming would invent a line
        gain, bias, kept = levels / np.median(bands, axis=1), np.zeros(2), bands
    gains, biases, agreements, errors = (tuple(values.tolist()) for values in (gain, bias, agreement, scatter / levels))
    return Normalisation(features, kept.shape[1], gains, biases, agreements, errors)


def _spreads(rows: Array) -> Array:
    return np.array([spread_of(row) for row in rows])


def ndvi_of(bands: Array) -> Array:
    """From red and near infrared. Radiance below zero is noise; where both are, NDVI is unknown."""
    red, nir = np.maximum(bands, 0)
    with np.errstate(invalid="ignore"):
        return np.asarray((nir - red) / (nir + red))
