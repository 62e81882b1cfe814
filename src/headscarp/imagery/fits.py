"""The fits that make images comparable, on pixels given as bands x pixels."""

from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Array

FEWEST_PIXELS = 200
_LEAST_LIGHT_SPREAD = 0.01  # in the logarithm; under a high sun on gentle ground there is nothing to fit
_ALIKE = 0.7  # the rank correlation above which most of a scene counts as unchanged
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

    `agreement` is the rank correlation over all candidate pixels, before any was dropped for disagreeing. `error`
    is the scatter about the line among those candidates, as a share of the reference's level.
    """

    features: str
    pixels: int
    gain: tuple[float, ...]
    bias: tuple[float, ...]
    agreement: tuple[float, ...]
    error: tuple[float, ...]

    @property
    def is_weak(self) -> bool:
        return min(self.agreement) < _ALIKE


def fit_normalisation(bands: Array, reference: Array) -> Normalisation | None:
    """Find pseudo-invariant features and fit a line through them; None if too little ground is clear in both.

    If the two dates are alike, those are the half of the scene that agrees best. If the season has changed the
    vegetation, they are the ground that is barest on both dates.
    """
    clear = np.isfinite(bands.sum(axis=0) + reference.sum(axis=0))
    bands, reference, features = bands[:, clear].astype(float), reference[:, clear].astype(float), "unchanged ground"
    if clear.sum() >= FEWEST_PIXELS and min(_agreement(bands, reference)) < _ALIKE:
        greenness = [ndvi_of(values) for values in (bands, reference)]
        bare = np.all([values <= np.nanquantile(values, _BARE_SHARE) for values in greenness], axis=0)
        bands, reference, features = bands[:, bare], reference[:, bare], "bare ground"
    if bands.shape[1] < FEWEST_PIXELS or not all(spread_of(band) and np.median(band) > 0 for band in (*bands, *reference)):
        return None
    gain = np.array([spread_of(theirs) / spread_of(ours) for ours, theirs in zip(bands, reference, strict=True)])
    bias, agreement = np.median(reference, axis=1) - gain * np.median(bands, axis=1), _agreement(bands, reference)
    kept = np.ones(bands.shape[1], bool)
    if min(agreement) < _ALIKE:  # among unrelated pixels, trimming would invent a line
        gain, bias = np.median(reference, axis=1) / np.median(bands, axis=1), np.zeros(2)
    for _ in range(8 if min(agreement) >= _ALIKE else 0):
        residuals = reference - gain[:, None] * bands - bias[:, None]
        misfit = ((residuals / [[max(spread_of(row), 1e-12)] for row in residuals]) ** 2).sum(axis=0)
        kept = misfit <= np.median(misfit)
        gain = reference[:, kept].std(axis=1) / np.maximum(bands[:, kept].std(axis=1), 1e-12)
        bias = reference[:, kept].mean(axis=1) - gain * bands[:, kept].mean(axis=1)
    residuals = reference - gain[:, None] * bands - bias[:, None]
    error = tuple(spread_of(row) / float(np.median(level)) for row, level in zip(residuals, reference, strict=True))
    return Normalisation(features, int(kept.sum()), tuple(gain.tolist()), tuple(bias.tolist()), agreement, error)


def _agreement(bands: Array, reference: Array) -> tuple[float, ...]:
    def ranks(values: Array) -> Array:
        _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        return np.asarray((np.cumsum(counts) - counts / 2)[level])

    return tuple(correlation(ranks(ours), ranks(theirs)) for ours, theirs in zip(bands, reference, strict=True))


def ndvi_of(bands: Array) -> Array:
    """From red and near infrared. Radiance below zero is noise; where both are, NDVI is unknown."""
    red, nir = np.maximum(bands, 0)
    with np.errstate(invalid="ignore"):
        return np.asarray((nir - red) / (nir + red))
