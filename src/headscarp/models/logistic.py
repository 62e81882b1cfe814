"""Plain logistic regression, on standardised numbers and a flag for each category."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from headscarp.core.arrays import Array
from headscarp.models.base import Classifier
from headscarp.models.forest.bins import Bins


def fit_ridge(design: Array, is_landslide: Array, weight: Array, penalty: float, tolerance: float) -> Any:
    """The penalty goes in the weights, since its parameter differs between releases of scikit-learn."""
    return LogisticRegression(solver="newton-cholesky", tol=tolerance).fit(design, is_landslide, weight / penalty)


class Logistic(Classifier):
    """`ridge` multiplies the sum of squared coefficients. A missing value takes the mean."""

    def __init__(self, *, ridge: float = 1e-8, categorical_features: Sequence[int] | None = None) -> None:
        self.ridge = ridge
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, is_landslide, weight = self._training(X, y, sample_weight)
        is_category = self._category_mask()
        classes = iter(Bins.fit(table[:, is_category], is_category[is_category]).edges)
        terms = [
            [code for code in next(classes).tolist() if code < np.inf] if flag else [np.nan] for flag in is_category
        ]
        self.columns_ = np.repeat(np.arange(len(terms)), [len(codes) for codes in terms])  # the factor behind each term
        self.codes_ = np.concatenate(terms)  # the class that it flags, or NaN for a number
        design = self._terms(table)
        self.means_ = np.nansum(design, axis=0) / np.maximum(np.isfinite(design).sum(axis=0), 1)
        design = np.nan_to_num(design - self.means_, copy=False)
        spread = np.sqrt(np.einsum("ij,ij->j", design, design) / len(design))
        spread[spread < 1e-12] = np.inf
        with warnings.catch_warnings(action="ignore"):  # a class with no landslide has no finite coefficient
            model = fit_ridge(design / spread, is_landslide, weight, 2 * self.ridge, 1e-7)
        self.coefficients_, self.intercept_ = model.coef_[0] / spread, float(model.intercept_[0])
        return self

    def is_sound(self) -> bool:
        return self._share(np.zeros((1, self.n_features_in_), np.float32)).shape == (1,)

    def _terms(self, table: Array) -> Array:
        design, flags = table[:, self.columns_].astype(float), ~np.isnan(self.codes_)
        design[:, flags] = np.where(np.isnan(design[:, flags]), np.nan, design[:, flags] == self.codes_[flags])
        return design

    def _share(self, table: Array) -> Array:
        return np.asarray(
            expit(np.nan_to_num(self._terms(table) - self.means_, copy=False) @ self.coefficients_ + self.intercept_)
        )
