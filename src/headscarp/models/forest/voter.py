"""Prediction for any classifier made of bins and trees."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from joblib import effective_n_jobs
from typing_extensions import override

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
    """A classifier whose score is the mean vote of its trees.

    Attributes
    ----------
    bins_ : Bins
        Turns values into one-byte codes.
    trees_ : Trees
        The fitted trees.
    n_jobs : int or None
        Threads; -1 uses all cores.
    """

    bins_: Bins
    trees_: Trees
    n_jobs: int | None = 1

    @override
    def is_sound(self) -> bool:
        return self.bins_.are_sound(self.n_features_in_) and self.trees_.are_sound(self.n_features_in_)

    def _score_packs(self, packs: Array, wanted: Array) -> Array:
        """The model as a `packing.Scorer`, which both rows and maps go through."""
        return vote(self.trees_, packs, wanted)

    def _score_rows(self, table: Array) -> Array:
        def score_part(part: Array) -> Array:
            return score_rows(self._score_packs, self.bins_.encode(columns_of(part)))

        parts = np.array_split(table, math.ceil(len(table) / _ROWS_AT_ONCE))
        return np.concatenate(self._in_threads(score_part, parts))

    def _score_map(self, layers: Array, wanted: Array) -> Array:
        """Faster than row by row, because neighbouring cells are alike."""
        _, height, width = layers.shape
        strip_height = PATCH * max(1, _ROWS_AT_ONCE // (PATCH * width))
        scores = np.empty(wanted.shape, np.float32)

        def score_strip(top: int) -> None:
            rows = slice(top, top + strip_height)
            strip = layers[:, rows]
            codes = self.bins_.encode(strip.reshape(len(strip), -1)).reshape(strip.shape)
            scores[rows] = score_image(self._score_packs, codes, wanted[rows])

        self._in_threads(score_strip, range(0, height, strip_height))
        return scores

    def _in_threads(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        threads = min(effective_n_jobs(self.n_jobs), len(items))
        if threads <= 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, items))
