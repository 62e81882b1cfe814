"""What the classifiers share: two classes, numbers or category codes, and missing values."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from headscarp.core.arrays import Array


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier for two classes, of which the second is the landslides.

    A row's *score* is its probability of the second class. A subclass fits itself from `_training_data`, gives scores
    in `_score_rows`, and checks what a model file gave it in `is_sound`.

    Attributes
    ----------
    categorical_features : array_like or None
        The columns that hold category codes, as positions, names or a mask.
    classes_ : ndarray
        The labels seen in `fit`, in sorted order.
    """

    categorical_features: Any = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def predict_proba(self, X: Any) -> Array:
        """Give each row's probability of each class.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            The factors, in the order and units of training. NaN is a missing value.

        Returns
        -------
        ndarray of shape (rows, classes)
            Probabilities in the order of `classes_`. The second column is the score.
        """
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False)
        score = self._score_rows(table)
        by_class = [1 - score, score]
        return np.column_stack(by_class[: len(self.classes_)])  # training may have seen only one class

    def predict(self, X: Any) -> Array:
        """Give each row's predicted class.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            As for `predict_proba`.

        Returns
        -------
        ndarray of shape (rows,)
            Labels from `classes_`: the likelier one, unless the model has a `chosen_threshold`.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_map(self, layers: Array, wanted: Array | None = None) -> Array:
        """Score the cells of a stack of rasters.

        Parameters
        ----------
        layers : ndarray of shape (factors, height, width)
            The factors, in the order and units of training. NaN is a missing value.
        wanted : ndarray of bool, shape (height, width), optional
            The cells to score. By default, all.

        Returns
        -------
        ndarray of shape (height, width)
            The probability of the second class, with NaN where it is not `wanted`.

        Raises
        ------
        ValueError
            If there is not one layer for each factor.
        """
        check_is_fitted(self)
        if layers.ndim != 3 or len(layers) != self.n_features_in_:
            raise ValueError(f"Expected {self.n_features_in_} layers x height x width, not shape {layers.shape}.")
        if wanted is None:
            wanted = np.ones(layers.shape[1:], bool)
        return self._score_map(layers, wanted)

    def before_rain(self) -> "Classifier | None":
        """Give the part of the model that scores static factors alone.

        Returns
        -------
        Classifier or None
            The susceptibility model, if this one keeps rain apart and has `add_rain`; else None.
        """
        return None

    def chosen_threshold(self) -> float | None:
        """Give the score from which the model flags a row as a landslide.

        Returns
        -------
        float or None
            None unless its training settled one.
        """
        return None

    def miss_cost(self) -> float | None:
        """Give what a miss cost over what a false alarm cost, in training.

        Returns
        -------
        float or None
            None if the model knows no costs.
        """
        return None

    def is_sound(self) -> bool:
        """Check that fitted arrays from a model file fit together, and can safely be given to the kernels.

        Returns
        -------
        bool
            False if they do not. Arrays that are damaged enough may raise an error instead.
        """
        raise NotImplementedError

    def _score_rows(self, table: Array) -> Array:
        """The score of each row of a table of rows x factors."""
        raise NotImplementedError

    def _score_map(self, layers: Array, wanted: Array) -> Array:
        scores = np.full(wanted.shape, np.nan, np.float32)
        if wanted.any():
            scores[wanted] = self._score_rows(layers[:, wanted].T)
        return scores

    def _training_data(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Array, Array, Array]:
        """The table, whether each row is of the second class, and weights. Rows of weight 0 are dropped."""
        table, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError(f"Only binary classification is supported, and y has {len(self.classes_)} classes.")
        weight = _check_sample_weight(sample_weight, table, dtype=np.float64, ensure_non_negative=True)
        if not weight.any():
            raise ValueError("Sample weights must contain at least one non-zero number.")
        rows = slice(None) if weight.all() else weight > 0  # a slice copies nothing
        return table[rows], labels[rows] == 1, weight[rows]

    def _category_mask(self) -> Array:
        """Whether each column holds category codes."""
        mask = np.zeros(self.n_features_in_, bool)
        chosen = np.asarray([] if self.categorical_features is None else self.categorical_features)
        are_names = chosen.dtype.kind in "UO"
        try:
            if are_names:
                chosen = np.array([list(self.feature_names_in_).index(name) for name in chosen])
            if chosen.size:
                mask[chosen] = True
        except (AttributeError, IndexError, ValueError):
            raise ValueError(
                f"`categorical_features=` is {self.categorical_features!r}, which does not match X's columns."
            ) from None
        return mask
