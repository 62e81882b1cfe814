"""Plain logistic regression, on standardised numbers and one-hot categories."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.models.base import Classifier
from headscarp.models.forest.bins import Bins


def fit_ridge(design: Array, is_landslide: Array, weight: Array, penalty: float, tolerance: float) -> Any:
    """Fit a logistic regression with a ridge (L2) penalty.

    The penalty goes in the weights, since its parameter differs between releases of scikit-learn.

    Parameters
    ----------
    design : ndarray of shape (rows, terms)
        The design matrix, without missing values.
    is_landslide : ndarray of bool, shape (rows,)
        What was observed.
    weight : ndarray of shape (rows,)
        Each row's weight in the summed loss.
    penalty : float
        Multiplies half the sum of squared coefficients. It must be above 0.
    tolerance : float
        The solver's stopping tolerance.

    Returns
    -------
    sklearn.linear_model.LogisticRegression
        Fitted.
    """
    return LogisticRegression(solver="newton-cholesky", tol=tolerance).fit(design, is_landslide, weight / penalty)


class Logistic(Classifier):
    """Logistic regression, with the defaults of WEKA that Lai and Tsai (2019) used.

    Each number is one *term*, and each class of a category is another. A missing value takes the term's mean.

    Parameters
    ----------
    ridge : float, default 1e-8
        Multiplies the sum of squared coefficients of the standardised terms.
    categorical_features : sequence of int, optional
        The columns that hold category codes.

    Attributes
    ----------
    columns_ : ndarray of int, shape (terms,)
        The factor behind each term.
    codes_ : ndarray of shape (terms,)
        The class that each term flags, or NaN for a number.
    means_ : ndarray of shape (terms,)
        Each term's mean in training.
    coefficients_ : ndarray of shape (terms,)
        Log-odds per unit of each term, in its factor's own units.
    intercept_ : float
        The log-odds where every term is at its mean.

    References
    ----------
    Lai, J.-S. and Tsai, F. (2019). Sensors 19(17), 3717. doi:10.3390/s19173717
    """

    def __init__(self, *, ridge: float = 1e-8, categorical_features: Sequence[int] | None = None) -> None:
        self.ridge = ridge
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the coefficients.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            The factors. NaN is a missing value.
        y : array_like of shape (rows,)
            True or 1 for a landslide.
        sample_weight : array_like of shape (rows,), optional
            Each row's weight in the likelihood.

        Returns
        -------
        self
        """
        table, is_landslide, weight = self._training_data(X, y, sample_weight)
        codes_by_factor = _term_codes(table, self._category_mask())
        self.columns_ = np.repeat(np.arange(len(codes_by_factor)), [len(codes) for codes in codes_by_factor])
        self.codes_ = np.concatenate(codes_by_factor)

        design = self._terms(table)
        self.means_ = np.nansum(design, axis=0) / np.maximum(np.isfinite(design).sum(axis=0), 1)
        design = np.nan_to_num(design - self.means_, copy=False)
        deviation = np.sqrt(np.einsum("ij,ij->j", design, design) / len(design))
        deviation[deviation < 1e-12] = np.inf  # so that a constant term gets a coefficient of 0

        with warnings.catch_warnings(action="ignore"):  # a class with no landslide has no finite coefficient
            model = fit_ridge(design / deviation, is_landslide, weight, penalty=2 * self.ridge, tolerance=1e-7)
        self.coefficients_ = model.coef_[0] / deviation
        self.intercept_ = float(model.intercept_[0])
        return self

    @override
    def is_sound(self) -> bool:
        trial_row = np.zeros((1, self.n_features_in_), np.float32)
        return self._score_rows(trial_row).shape == (1,)

    def _terms(self, table: Array) -> Array:
        """The design matrix, rows x terms, with NaN where a term's factor is missing."""
        design = table[:, self.columns_].astype(float)
        is_flag = ~np.isnan(self.codes_)
        found_codes = design[:, is_flag]
        design[:, is_flag] = np.where(np.isnan(found_codes), np.nan, found_codes == self.codes_[is_flag])
        return design

    def _score_rows(self, table: Array) -> Array:
        centred = np.nan_to_num(self._terms(table) - self.means_, copy=False)
        return np.asarray(expit(centred @ self.coefficients_ + self.intercept_))


def _term_codes(table: Array, is_category: Array) -> list[list[float]]:
    """For each factor, the code of each of its terms: a category's classes, or one NaN for a number."""
    codes = [[np.nan] for _ in is_category]
    bins = Bins.fit(table[:, is_category], is_category[is_category])
    for factor, edges in zip(np.flatnonzero(is_category), bins.edges, strict=True):
        codes[factor] = edges[edges < np.inf].tolist()
    return codes
