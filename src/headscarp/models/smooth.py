"""A smooth response surface: logistic regression on Gaussian radial basis functions ("bumps") round some typical rows.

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

_CENTRES = 128
_ROWS_PER_CLASS = 12_000
_SHARPNESS = 0.4  # of a bump, for ranks of unit variance, over the number of factors
_PENALTY = 2e-4  # on the mean loss, not the sum: landslides come in clusters, so more of them is not much more proof
_CLASS_WEIGHT = 0.05  # a class often stands for where one event struck, so classes are left mostly to the forest


@dataclass(frozen=True)
class Surface:
    """log-odds = sum of heights x 2^-(squared distance to each centre) + each category's offset.

    This is kernel logistic regression, approximated by Nystroem's method.

    Attributes
    ----------
    ranks : ndarray of float32, shape (factors, 256)
        The scaled rank of each code of a number; 0 for a category.
    offsets : ndarray of float32, shape (factors, 256)
        The log-odds that each code of a category adds. The first factor's also hold the intercept.
    centres : ndarray of float32, shape (centres, factors)
        Where each bump stands, in the scaled ranks.
    heights : ndarray of float32, shape (centres,)
        The log-odds that each bump adds at its centre.

    References
    ----------
    Williams, C. K. I. and Seeger, M. (2001). Using the Nystroem method to speed up kernel machines. Advances in
    Neural Information Processing Systems 13, 682-688.
    """

    ranks: Array
    offsets: Array
    centres: Array
    heights: Array

    @classmethod
    def fit(cls, bins: Bins, table: Array, is_landslide: Array, weight: Array, rng: np.random.Generator) -> Surface:
        """Pick the centres, and fit the heights and offsets.

        Parameters
        ----------
        bins : Bins
            Fitted to `table`. Its quantiles give the ranks.
        table : ndarray of shape (rows, factors)
            The factors.
        is_landslide : ndarray of bool, shape (rows,)
            What was observed.
        weight : ndarray of shape (rows,)
            Relative weights, above 0.
        rng : numpy.random.Generator
            Thins a large table, and picks the centres.

        Returns
        -------
        Surface
        """
        rows, weight = _resampled(is_landslide, weight, rng)
        codes = bins.encode(table[rows].T)
        edge_counts = np.isfinite(bins.edges).sum(axis=1)
        ranks = _scaled_ranks(edge_counts, bins.is_category)
        points = np.take_along_axis(ranks.astype(np.float32), codes, axis=1).T
        centres = points[rng.choice(len(points), min(_CENTRES, len(points)), replace=False, p=weight)]

        # Bumps overlap. Once they are whitened, a plain ridge penalty is a penalty on the surface's roughness.
        eigenvalues, eigenvectors = np.linalg.eigh(_bumps(centres.astype(float), centres.astype(float)))
        whitening = eigenvectors / np.sqrt(eigenvalues.clip(1e-5))
        bump_terms = _bumps(points, centres) @ whitening.astype(np.float32)

        # Each category's one-hot terms, as a table of codes x classes.
        one_hot = {
            factor: np.eye(CODES, edge_counts[factor], dtype=np.float32) * _CLASS_WEIGHT
            for factor in np.flatnonzero(bins.is_category)
        }
        class_terms = [terms[codes[factor]] for factor, terms in one_hot.items()]
        model = fit_ridge(np.hstack([bump_terms, *class_terms]), is_landslide[rows], weight, _PENALTY, tolerance=1e-5)

        term_counts = [len(centres)] + [terms.shape[1] for terms in class_terms]
        bump_coefficients, *class_coefficients = np.split(model.coef_[0], np.cumsum(term_counts)[:-1])
        heights = whitening @ bump_coefficients
        offsets = np.zeros(ranks.shape)
        for (factor, terms), coefficients in zip(one_hot.items(), class_coefficients, strict=True):
            offsets[factor] = terms @ coefficients
        offsets[0] += model.intercept_[0]
        return cls(*(np.ascontiguousarray(values, np.float32) for values in (ranks, offsets, centres, heights)))

    def is_sound(self, factors: int) -> bool:
        """Check that arrays from a model file can safely be given to the kernel.

        Parameters
        ----------
        factors : int
            The number of factors that the model takes.

        Returns
        -------
        bool
        """
        arrays = (self.ranks, self.offsets, self.centres, self.heights)
        shapes = [(factors, CODES), (factors, CODES), (self.heights.size, factors), (self.heights.size,)]
        return [values.shape for values in arrays] == shapes and all(values.dtype == np.float32 for values in arrays)

    def log_odds(self, packs: Array, wanted: Array) -> Array:
        """Evaluate the surface on packs of 64 rows.

        Parameters
        ----------
        packs : ndarray of uint8, shape (packs, factors, 64)
            The rows' codes.
        wanted : ndarray of int64, shape (packs,)
            A bit for each row that is wanted.

        Returns
        -------
        ndarray of float32, shape (packs, 64)
            Log-odds; 0 throughout a pack in which no row is wanted.
        """
        return _log_odds(self.ranks, self.offsets, self.centres, self.heights, packs, wanted)


def _scaled_ranks(edge_counts: Array, is_category: Array) -> Array:
    """Each code's rank about the median, factors x codes, scaled so that a bump is 2^-(squared distance)."""
    is_number = ~is_category & (edge_counts > 0)
    quantiles = (np.arange(CODES) + 0.5) / (edge_counts[:, None] + 1)
    scale = np.sqrt(12 * _SHARPNESS / np.log(2) / max(is_number.sum(), 1))  # even quantiles have a variance of 1/12
    ranks: Array = (quantiles - 0.5).clip(max=0.5) * scale * is_number[:, None]
    ranks[:, MISSING] = 0  # an unknown value counts as a middling one
    return ranks


def _bumps(points: Array, centres: Array) -> Array:
    """2^-(squared distance), points x centres. The square is multiplied out, to make most of it a matrix product."""
    point_squares = (points**2).sum(axis=1)[:, None]
    centre_squares = (centres**2).sum(axis=1)
    return np.asarray(np.exp2(2 * points @ centres.T - point_squares - centre_squares))


def _resampled(is_landslide: Array, weight: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The rows to fit on, and their weights, which sum to 1.

    Some thousands of rows of each class settle so few heights as well as all would. In a larger class, light rows are
    kept by chance, and made heavier to stand for those dropped.
    """
    kept_weight = np.zeros(weight.size)
    for rows in (np.flatnonzero(is_landslide), np.flatnonzero(~is_landslide)):
        least_weight = weight[rows].sum() / _ROWS_PER_CLASS if rows.size > _ROWS_PER_CLASS else 0
        raised_weight = np.maximum(weight[rows], least_weight)
        is_kept = rng.random(rows.size) * raised_weight < weight[rows]
        kept_weight[rows] = np.where(is_kept, raised_weight, 0)
    return np.flatnonzero(kept_weight), kept_weight[kept_weight > 0] / kept_weight.sum()


@fused_kernel
def _log_odds(ranks: Array, offsets: Array, centres: Array, heights: Array, packs: Array, wanted: Array) -> Array:
    """For each pack, look up its rows' ranks and offsets; then add one bump at a time to all 64 rows."""
    sums = np.zeros((len(packs), LANES), np.float32)
    points = np.empty((len(ranks), LANES), np.float32)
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
