"""A logistic regression with a smooth curve for each binned factor, stored as a table of log-odds by code."""

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from sklearn.linear_model import LogisticRegression

from headscarp.arrays import Array, kernel
from headscarp.models.forest.bins import CODES, MISSING, Bins

_KNOTS, _DEGREE = 4, 2
_ROWS_PER_CLASS = 6000
_PENALTY = (
    0.01  # on the mean loss, not the sum: landslides come in clusters, so more of them is not that much more proof
)


def fit_curves(bins: Bins, codes: Array, slid: Array, weight: Array, rng: np.random.Generator) -> Array:
    """Factors x codes of log-odds, to be summed. `codes` is factors x rows."""
    rows, weight = _resampled(slid, weight, rng)
    bases = [_basis(edges, is_category) for edges, is_category in zip(bins.edges, bins.is_category, strict=True)]
    design = np.hstack([basis[column[rows]] for basis, column in zip(bases, codes, strict=True)])
    centre = np.average(design, axis=0, weights=weight).astype(np.float32)
    model = LogisticRegression(C=1 / (_PENALTY * weight.sum()), tol=1e-3, max_iter=1000).fit(
        design - centre, slid[rows], weight
    )
    parts = np.split(model.coef_[0], np.cumsum([basis.shape[1] for basis in bases])[:-1])
    curves = np.array([basis @ part for basis, part in zip(bases, parts, strict=True)])
    for curve, column in zip(curves, codes, strict=True):  # an unknown value counts as that of ordinary ground
        curve[MISSING] = curve[column[~slid]].mean()
    curves[0] += model.intercept_[0] - centre @ model.coef_[0]
    return curves.astype(np.float32)


def _resampled(slid: Array, weight: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A few thousand rows of each class settle so few coefficients as well as all would."""
    kept = np.zeros(weight.size)
    for rows in (np.flatnonzero(slid), np.flatnonzero(~slid)):
        share = np.maximum(weight[rows], weight[rows].sum() / _ROWS_PER_CLASS * (rows.size > _ROWS_PER_CLASS))
        kept[rows] = np.where(rng.random(rows.size) * share < weight[rows], share, 0)
    return np.flatnonzero(kept), kept[kept > 0]


def _basis(edges: Array, is_category: bool) -> Array:
    """Codes x terms: a flag for each class, or splines over the bins, which lie at even quantiles."""
    used = max(int(np.isfinite(edges).sum()), 1)
    if is_category:
        return np.eye(CODES, used, dtype=np.float32)
    knots = np.arange(-_DEGREE, _KNOTS + _DEGREE) / (_KNOTS - 1)
    splines: sparse.csr_array = BSpline.design_matrix(np.minimum(np.arange(CODES) / used, 1), knots, _DEGREE)
    return np.asarray(splines.toarray(), np.float32)


@kernel
def sum_curves(curves: Array, packs: Array, wanted: Array) -> Array:
    """Log-odds for packs x factors x 64 codes."""
    sums = np.zeros((packs.shape[0], packs.shape[2]), np.float32)
    for pack in range(len(packs)):
        for factor in range(packs.shape[1] if wanted[pack] else 0):
            for lane in range(packs.shape[2]):
                sums[pack, lane] += curves[factor, packs[pack, factor, lane]]
    return sums
