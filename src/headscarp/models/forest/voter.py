"""Prediction for any classifier made of bins and trees."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs

from headscarp.core.arrays import Array
from headscarp.models.base import Classifier
from headscarp.models.forest.bins import Bins, columns_of
from headscarp.models.forest.packing import PATCH, score_image, score_rows
from headscarp.models.forest.trees import Trees
from headscarp.models.forest.voting import vote

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_ROWS_AT_ONCE = 1 << 15


class Voter(Classifier):
    bins_: Bins
    trees_: Trees
    n_jobs: int | None = 1

    def is_sound(self) -> bool:
        """Whether arrays from a file can safely be given to the kernels."""
        return self.bins_.are_sound(self.n_features_in_) and self.trees_.are_sound(self.n_features_in_)

    def _score(self, packs: Array, wanted: Array) -> Array:
        return vote(self.trees_, packs, wanted)

    def _share(self, table: Array) -> Array:
        parts = np.array_split(table, -(-len(table) // _ROWS_AT_ONCE))
        return np.concatenate(
            self._map(lambda part: score_rows(self._score, self.bins_.encode(columns_of(part))), parts)
        )

    def _share_map(self, layers: Array, wanted: Array) -> Array:
        """Faster than row by row, because neighbouring cells are alike."""
        rows, scores = PATCH * max(1, _ROWS_AT_ONCE // (PATCH * layers.shape[2])), np.empty(wanted.shape, np.float32)

        def score_strip(top: int) -> None:
            strip = layers[:, top : top + rows]
            codes = self.bins_.encode(strip.reshape(len(strip), -1)).reshape(strip.shape)
            scores[top : top + rows] = score_image(self._score, codes, wanted[top : top + rows])

        self._map(score_strip, range(0, layers.shape[1], rows))
        return scores

    def _map(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        threads = min(effective_n_jobs(self.n_jobs), len(items))
        if threads <= 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, items))
