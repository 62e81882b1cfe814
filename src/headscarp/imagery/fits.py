"""The fits that make images comparable, on pixels given as bands x pixels."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array

FEWEST_PIXELS = 200
_LEAST_LIGHT_SPREAD = 0.01  # in the logarithm; under a high sun on gentle terrain there is nothing to fit
_ALIKE = 0.8  # the correlation above which most of a scene counts as unchanged
_BARE_SHARE = 0.2


def spread_of(values: Array) -> float:
    """Estimate a standard deviation that outliers do not move, from the median absolute deviation.

    Parameters
    ----------
    values : ndarray
        Without NaN.

    Returns
    -------
    float
        In the units of `values`.

    Examples
    --------
    >>> spread_of(np.array([1, 2, 3, 4, 1000]))
    1.4826
    """
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def correlation(one: Array, other: Array) -> float:
    """Compute Pearson's correlation over the pixels that are known in both.

    Parameters
    ----------
    one, other : ndarray
        Of the same shape, with NaN where they are unknown.

    Returns
    -------
    float
        0 if fewer than three pixels are known, or if either does not vary.
    """
    known = np.isfinite(one + other)
    one, other = one[known], other[known]
    if one.size <= 2 or not np.ptp(one) or not np.ptp(other):
        return 0.0
    return float(np.corrcoef(one, other)[0, 1])


def fit_minnaert(band: Array, log_light: Array) -> float:
    """Fit the Minnaert constant k, in radiance ~ illumination^k.

    Pixels far off the line, such as clouds and their shadows, are dropped.

    Parameters
    ----------
    band : ndarray of shape (pixels,)
        Radiance or reflectance, above 0.
    log_light : ndarray of shape (pixels,)
        The natural logarithm of each pixel's illumination.

    Returns
    -------
    float
        k, unbounded. It is 0 if there are too few pixels, or if they are all lit alike.

    References
    ----------
    Minnaert, M. (1941). The reciprocity principle in lunar photometry. Astrophysical Journal 93, 403-410.

    Examples
    --------
    >>> light = np.linspace(0.2, 1, 500)
    >>> noise = np.random.default_rng(0).normal(1, 0.01, 500)
    >>> round(fit_minnaert(0.3 * light**0.6 * noise, np.log(light)), 2)
    0.6
    """
    if band.size < FEWEST_PIXELS or log_light.std() < _LEAST_LIGHT_SPREAD:
        return 0.0
    log_light = log_light.astype(float)
    log_band = np.log(band, dtype=float)
    kept = np.ones(band.size, bool)
    for _ in range(3):
        centred = log_light[kept] - log_light[kept].mean()
        k = float(centred @ log_band[kept] / max(centred @ centred, 1e-12))
        residuals = log_band - k * log_light
        kept = np.abs(residuals - np.median(residuals)) <= 4 * spread_of(residuals)
    return k


@dataclass(frozen=True)
class Normalisation:
    """A relative radiometric normalisation: reference = gain x band + bias, for red and near infrared.

    Both measures of quality are over all candidate pixels, not only those that the line was fitted to.

    Attributes
    ----------
    features : str
        What served as pseudo-invariant features, in words for a note.
    pixels : int
        How many pixels the line was fitted to.
    gain, bias : tuple of float
        Each band's line. The bias is in the reference's units.
    agreement : tuple of float
        Each band's correlation with the reference, of a kind that outliers do not move; from 0 to 1.
    error : tuple of float
        Each band's scatter about its line, as a share of the reference's level.
    """

    features: str
    pixels: int
    gain: tuple[float, ...]
    bias: tuple[float, ...]
    agreement: tuple[float, ...]
    error: tuple[float, ...]

    @property
    def is_weak(self) -> bool:
        """Whether neither band agrees well enough for a line, so that only their level is matched."""
        return max(self.agreement) < _ALIKE


def fit_normalisation(bands: Array, reference: Array) -> Normalisation | None:
    """Find pseudo-invariant features (PIFs), and fit a line through them for each band.

    If the two dates are alike, those are the half of the scene that agrees best. If the season has changed the
    vegetation, they are the land that is barest on both dates.

    Parameters
    ----------
    bands, reference : ndarray of shape (2, pixels)
        Red and near infrared of the same pixels on two dates, with NaN where they are hidden.

    Returns
    -------
    Normalisation or None
        None if too few pixels are clear in both, or if a band does not vary or has no level above 0.

    References
    ----------
    Schott, J. R., Salvaggio, C. and Volchok, W. J. (1988). Radiometric scene normalization using pseudoinvariant
    features. Remote Sensing of Environment 26, 1-16.
    """
    clear = np.isfinite(bands.sum(axis=0) + reference.sum(axis=0))
    bands = bands.compress(clear, axis=1).astype(float)
    reference = reference.compress(clear, axis=1).astype(float)
    fit = _fit_line(bands, reference, "unchanged land")
    if fit is None or not fit.is_weak:
        return fit
    bare = _is_barest(bands) & _is_barest(reference)
    return _fit_line(bands[:, bare], reference[:, bare], "bare land")


def _is_barest(bands: Array) -> Array:
    ndvi = ndvi_of(bands)
    return np.asarray(ndvi <= np.nanquantile(ndvi, _BARE_SHARE))


def _fit_line(bands: Array, reference: Array, features: str) -> Normalisation | None:
    """A reduced major axis, refitted to the half of the pixels that lie nearest to it in both bands."""
    if bands.shape[1] < FEWEST_PIXELS:
        return None
    if not all(spread_of(band) and np.median(band) > 0 for band in (*bands, *reference)):
        return None
    levels = np.median(bands, axis=1)
    reference_levels = np.median(reference, axis=1)
    gain = _spreads(reference) / _spreads(bands)
    bias = reference_levels - gain * levels
    both = np.vstack([bands, reference])
    for _ in range(10):
        residuals = reference - gain[:, None] * bands - bias[:, None]
        residual_spreads = np.maximum(_spreads(residuals), 1e-12)
        misfit = ((residuals / residual_spreads[:, None]) ** 2).sum(axis=0)
        kept = both.compress(misfit <= np.median(misfit), axis=1)
        means, reference_means = np.split(kept.mean(axis=1), 2)
        deviations, reference_deviations = np.split(kept.std(axis=1), 2)
        gain = reference_deviations / np.maximum(deviations, 1e-12)
        bias = reference_means - gain * means

    scatter = _spreads(reference - gain[:, None] * bands - bias[:, None])
    agreement = np.maximum(1 - (scatter / _spreads(reference)) ** 2 / 2, 0)
    pixels = kept.shape[1]
    if agreement.max() < _ALIKE:  # among unrelated pixels, trimming would invent a line
        gain = reference_levels / levels
        bias = np.zeros(2)
        pixels = bands.shape[1]
    return Normalisation(
        features,
        pixels,
        gain=tuple(gain.tolist()),
        bias=tuple(bias.tolist()),
        agreement=tuple(agreement.tolist()),
        error=tuple((scatter / reference_levels).tolist()),
    )


def _spreads(rows: Array) -> Array:
    return np.array([spread_of(row) for row in rows])


def ndvi_of(bands: Array) -> Array:
    """Compute the normalised difference vegetation index (NDVI).

    Parameters
    ----------
    bands : ndarray of shape (2, ...)
        Red and near infrared. Radiance below zero is noise, and counts as zero.

    Returns
    -------
    ndarray
        From -1 to 1. It is NaN where either band is, or where neither is above zero.

    Examples
    --------
    >>> round(float(ndvi_of(np.array([0.05, 0.45]))), 2)
    0.8
    """
    red, nir = np.maximum(bands, 0)
    with np.errstate(invalid="ignore"):
        return np.asarray((nir - red) / (nir + red))
