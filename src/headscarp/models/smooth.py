"""A smooth response surface: logistic regression on bell-shaped bumps round some typical rows (Nystroem's method).

Factors enter as ranks, so neither their units nor their outliers matter. A tree cuts along one factor at a time; this
sees them all at once, and so carries over better to other years and to small inventories.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, fused_kernel, halvings
from headscarp.models.forest.bins import CODES, MISSING, Bins
from headscarp.models.forest.lanes import LANES, squared_distances
from headscarp.models.logistic import fit_ridge

_CENTRES, _ROWS_PER_CLASS = 128, 12_000
_SHARPNESS = 0.4  # of a bump, for ranks of unit variance, over the number of factors
_PENALTY = 2e-4  # on the mean loss, not the sum: landslides come in clusters, so more of them is not much more proof
_CLASS_WEIGHT = 0.05  # a class often stands for where one event struck, so classes are left mostly to the forest


@dataclass(frozen=True)
class Surface:
    """log-odds = sum of heights x 2^-(squared distance to each centre) + each category's offset.

    `ranks` and `offsets` are factors x codes; `centres` is in the scaled ranks.
    """

    ranks: Array
    offsets: Array
    centres: Array
    heights: Array

    @classmethod
    def fit(cls, bins: Bins, table: Array, is_landslide: Array, weight: Array, rng: np.random.Generator) -> Surface:
        rows, weight = _resampled(is_landslide, weight, rng)
        codes, used = bins.encode(table[rows].T), np.isfinite(bins.edges).sum(axis=1)
        is_number = ~bins.is_category & (used > 0)
        scale = np.sqrt(12 * _SHARPNESS / np.log(2) / max(is_number.sum(), 1))
        ranks = ((np.arange(CODES) + 0.5) / (used[:, None] + 1) - 0.5).clip(max=0.5) * scale * is_number[:, None]
        ranks[:, MISSING] = 0  # an unknown value counts as a middling one
        points = np.take_along_axis(ranks.astype(np.float32), codes, axis=1).T
        centres = points[rng.choice(len(points), min(_CENTRES, len(points)), replace=False, p=weight)]
        spectrum, axes = np.linalg.eigh(_bumps(centres.astype(float), centres.astype(float)))
        whitening = axes / np.sqrt(spectrum.clip(1e-5))
        flags = [
            np.eye(CODES, used[factor], dtype=np.float32) * _CLASS_WEIGHT for factor in np.flatnonzero(bins.is_category)
        ]
        design = np.hstack(
            [
                _bumps(points, centres) @ whitening.astype(np.float32),
                *map(np.ndarray.__getitem__, flags, codes[bins.is_category]),
            ]
        )
        model = fit_ridge(design, is_landslide[rows], weight, _PENALTY, 1e-5)
        heights, *parts = np.split(model.coef_[0], np.cumsum([len(centres), *(flag.shape[1] for flag in flags)])[:-1])
        offsets = np.zeros(ranks.shape)
        offsets[bins.is_category] = np.reshape(
            [flag @ part for flag, part in zip(flags, parts, strict=True)], (-1, CODES)
        )
        offsets[0] += model.intercept_[0]
        return cls(
            *(np.ascontiguousarray(values, np.float32) for values in (ranks, offsets, centres, whitening @ heights))
        )

    def is_sound(self, factors: int) -> bool:
        arrays = (self.ranks, self.offsets, self.centres, self.heights)
        shapes = [(factors, CODES), (factors, CODES), (self.heights.size, factors), (self.heights.size,)]
        return [values.shape for values in arrays] == shapes and all(values.dtype == np.float32 for values in arrays)

    def log_odds(self, packs: Array, wanted: Array) -> Array:
        return _log_odds(self.ranks, self.offsets, self.centres, self.heights, packs, wanted)


def _bumps(points: Array, centres: Array) -> Array:
    return np.asarray(np.exp2(2 * points @ centres.T - (points**2).sum(axis=1)[:, None] - (centres**2).sum(axis=1)))


def _resampled(is_landslide: Array, weight: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Some thousands of rows of each class settle so few heights as well as all would. Weights come to sum to 1."""
    kept = np.zeros(weight.size)
    for rows in (np.flatnonzero(is_landslide), np.flatnonzero(~is_landslide)):
        share = np.maximum(weight[rows], weight[rows].sum() / _ROWS_PER_CLASS * (rows.size > _ROWS_PER_CLASS))
        kept[rows] = np.where(rng.random(rows.size) * share < weight[rows], share, 0)
    return np.flatnonzero(kept), kept[kept > 0] / kept.sum()


@fused_kernel
def _log_odds(ranks: Array, offsets: Array, centres: Array, heights: Array, packs: Array, wanted: Array) -> Array:
    sums, points = np.zeros((len(packs), LANES), np.float32), np.empty((len(ranks), LANES), np.float32)
    squares = np.empty(LANES, np.float32)
    for pack in np.flatnonzero(wanted):
        total = sums[pack]
        for factor in range(len(ranks)):
            for lane in range(LANES):
                points[factor, lane] = ranks[factor, packs[pack, factor, lane]]
                total[lane] += offsets[factor, packs[pack, factor, lane]]
        for centre in range(len(centres)):
            squared_distances(squares, 0, points, centres[centre])
            for lane in range(LANES):
                total[lane] += heights[centre] * halvings(squares[lane])
    return sums
