"""How far each pixel has become barer and brighter than ground that looked like it before.

Comparing with like ground, and not with the pixel's own past, is what lets a change of season pass: when all the
forest has lost its leaves, none of it stands out.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.imagery.correction import CorrectedScene, Relief, sample_windows, sampled
from headscarp.imagery.fits import FEWEST_PIXELS, ndvi_of, spread_of
from headscarp.terrain.surface import slope_of

SCORE, ELIGIBLE, GLARE = range(3)  # the planes of `Change.read`
_GROUPS = 16  # of like ground, by NDVI before
_THRESHOLDS = (3.5, 6.0)  # the least and the most, in standard deviations
_LEAST_SPREAD = (0.005, 0.01, 0.01, 0.03)  # in NDVI and the logarithms of the bands; for images with hardly any noise


@dataclass(frozen=True)
class Change:
    before: CorrectedScene
    after: CorrectedScene
    relief: Relief
    min_slope_deg: float
    greenness: Array  # the typical NDVI before of each group
    usual: Array  # for each group: NDVI, log red and log near infrared after, and log red before
    spread: Array
    bare_ndvi: float  # ground below this had no vegetation to lose
    scatter: float = 1.0
    threshold: float = 0.0

    @classmethod
    def fit(
        cls, before: CorrectedScene, after: CorrectedScene, grid: Grid, relief: Relief, min_slope_deg: float
    ) -> Change:
        windows = sample_windows(grid, before.scene, after.scene)
        pixels = sampled(lambda tile: _measures(before, after, relief, tile), windows) if windows else np.empty((6, 0))
        pixels = pixels[:, np.isfinite(pixels).all(axis=0)]
        if pixels.shape[1] < FEWEST_PIXELS:
            raise DataError(
                f"{before.scene.name} and {after.scene.name} have too little clear ground in common.\n"
                "Check their places and masks."
            )
        steep = pixels[1] > min_slope_deg
        pixels = pixels[:, steep] if steep.sum() >= 10 * FEWEST_PIXELS else pixels
        groups = np.array_split(
            pixels[:, np.argsort(pixels[0], kind="stable")], min(_GROUPS, pixels.shape[1] // FEWEST_PIXELS), axis=1
        )
        medians = np.array([np.median(group, axis=1) for group in groups]).T
        spread = np.maximum([[spread_of(row) for row in group[2:]] for group in groups], _LEAST_SPREAD).T
        barest, typical = np.quantile(pixels[0], [0.01, 0.5])
        change = cls(
            before,
            after,
            relief,
            min_slope_deg,
            medians[0],
            medians[2:],
            spread,
            float(barest + 0.4 * (typical - barest)),
        )
        redder, barer, _ = change._departures(pixels)
        scatter = max(spread_of(redder + barer), 1.0)
        # Noise is as likely to green and darken a pixel as to do the opposite, so that side shows how far it reaches.
        reach = float(np.quantile(_score(-redder, -barer, scatter), 0.99))
        return replace(change, scatter=scatter, threshold=float(np.clip(reach, *_THRESHOLDS)))

    def read(self, tile: Grid) -> Array:
        """The SCORE in standard deviations, NaN where either date is hidden; whether the pixel is ELIGIBLE to be a
        landslide, being steep and once vegetated; and its GLARE, the logarithm of its excess of infrared.
        """
        measures = _measures(self.before, self.after, self.relief, tile)
        redder, barer, glare = self._departures(measures)
        eligible = (measures[1] > self.min_slope_deg) & (measures[0] > self.bare_ndvi)
        return np.array([_score(redder, barer, self.scatter), eligible, glare], np.float32)

    def _departures(self, measures: Array) -> tuple[Array, Array, Array]:
        group = np.searchsorted(((self.greenness[1:] + self.greenness[:-1]) / 2).astype(np.float32), measures[0])
        usual, spread = (values.astype(np.float32)[:, group] for values in (self.usual, self.spread))
        greener, redder, was_redder = (measures[[2, 3, 5]] - usual[[0, 1, 3]]) / spread[[0, 1, 3]]
        return redder - np.maximum(was_redder - 1, 0), -greener, measures[4] - usual[2]  # a road was bright before too


def _score(redder: Array, barer: Array, scatter: float) -> Array:
    """Both signs are needed: a shadow is less green but darker, and haze is brighter but hardly less green."""
    return np.asarray(np.minimum((redder + barer) / scatter, 3 * np.minimum(redder, barer) + 2))


def _measures(before: CorrectedScene, after: CorrectedScene, relief: Relief, tile: Grid) -> Array:
    """NDVI before and slope; then NDVI and the logarithms of both bands after, and of red before."""
    gradient = relief.gradient(tile)
    old, new = before.read(tile, gradient), after.read(tile, gradient)
    return np.array([ndvi_of(old), slope_of(*gradient), ndvi_of(new), *np.log(np.maximum([*new, old[0]], 1e-6))])
