"""What all splitters share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from headscarp.core.arrays import Array


class Splitter(ABC):
    def split(self, X: Any, y: Any, groups: Any) -> Iterator[tuple[Array, Array]]:
        """Row numbers to train and to test on. Every set holds both classes; folds that would not are skipped."""
        is_landslide = np.asarray(y).astype(bool)
        for train, test in self._masks(is_landslide, np.asarray(groups)):
            if all(is_landslide[rows].any() and not is_landslide[rows].all() for rows in (train, test)):
                yield np.flatnonzero(train), np.flatnonzero(test)

    def get_n_splits(self, X: Any, y: Any, groups: Any) -> int:
        return sum(1 for _ in self.split(X, y, groups))

    @abstractmethod
    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]: ...
