"""What the classifiers share: two classes, numbers or category codes, and missing values."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from headscarp.core.arrays import Array


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass fits itself from `_training`, and gives the second class's share in `_share`."""

    categorical_features: Any = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        share = self._share(validate_data(self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False))
        return np.column_stack([1 - share, share][: len(self.classes_)])

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_map(self, layers: Array, wanted: Array | None = None) -> Array:
        """The second class's share for an image of factors x height x width, with NaN where it is not `wanted`."""
        check_is_fitted(self)
        if layers.ndim != 3 or len(layers) != self.n_features_in_:
            raise ValueError(f"Expected {self.n_features_in_} layers x height x width, not shape {layers.shape}.")
        return self._share_map(layers, np.ones(layers.shape[1:], bool) if wanted is None else wanted)

    def before_rain(self) -> "Classifier | None":
        """The part that scores static factors alone, if the model keeps rain apart and has `add_rain`; else None."""
        return None

    def chosen_threshold(self) -> float | None:
        """The score from which it flags a row, if its training settled one; else None."""
        return None

    def miss_cost(self) -> float | None:
        """What a miss cost over what a false alarm cost in its training; None if it knows no costs."""
        return None

    def _share(self, table: Array) -> Array:
        raise NotImplementedError

    def _share_map(self, layers: Array, wanted: Array) -> Array:
        scores = np.full(wanted.shape, np.nan, np.float32)
        if wanted.any():
            scores[wanted] = self._share(layers[:, wanted].T)
        return scores

    def _training(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Array, Array, Array]:
        """The table, whether each row is of the second class, and weights. Rows of weight 0 are dropped."""
        table, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError(f"Only binary classification is supported, and y has {len(self.classes_)} classes.")
        weight = _check_sample_weight(sample_weight, table, dtype=np.float64, ensure_non_negative=True)
        if not weight.any():
            raise ValueError("Sample weights must contain at least one non-zero number.")
        rows = slice(None) if weight.all() else weight > 0
        return table[rows], labels[rows] == 1, weight[rows]

    def _category_mask(self) -> Array:
        mask = np.zeros(self.n_features_in_, bool)
        chosen = np.asarray([] if self.categorical_features is None else self.categorical_features)
        try:
            if chosen.dtype.kind in "UO":
                chosen = np.array([list(self.feature_names_in_).index(name) for name in chosen])
            if chosen.size:
                mask[chosen] = True
        except (AttributeError, IndexError, ValueError):
            raise ValueError(
                f"categorical_features={self.categorical_features!r} does not match X's columns."
            ) from None
        return mask
