"""What all cross-validation splitters share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from headscarp.core.arrays import Array


class Splitter(ABC):
    """A cross-validation splitter with scikit-learn's interface. A subclass proposes its folds in `_masks`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterator[tuple[Array, Array]]:
        """Give the rows of each fold.

        Every training set and test set holds both classes; folds that would not are skipped.

        Parameters
        ----------
        X : object
            Ignored, and may be None.
        y : array_like of shape (rows,)
            True or 1 for a landslide.
        groups : array_like of shape (rows,)
            Each row's block or period.

        Yields
        ------
        train, test : ndarray of int
            Row numbers to train on and to test on.
        """
        is_landslide = np.asarray(y).astype(bool)
        for train, test in self._masks(is_landslide, np.asarray(groups)):
            if _has_both_classes(is_landslide[train]) and _has_both_classes(is_landslide[test]):
                yield np.flatnonzero(train), np.flatnonzero(test)

    def get_n_splits(self, X: Any, y: Any, groups: Any) -> int:
        """Count the folds that `split` gives. That depends on the data.

        Parameters
        ----------
        X, y, groups
            As for `split`.

        Returns
        -------
        int
            The number of folds, which may be 0.
        """
        return sum(1 for _ in self.split(X, y, groups))

    @abstractmethod
    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        """For each fold, whether each row is trained on and whether it is tested on."""


def _has_both_classes(is_landslide: Array) -> bool:
    return bool(is_landslide.any() and not is_landslide.all())
