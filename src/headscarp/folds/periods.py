"""Folds of whole periods."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.folds.splitter import Splitter


@dataclass
class PeriodFolds(Splitter):
    """Leave out each period (`groups`) with landslides in turn, or runs of them if there are very many."""

    max_splits: int = 40

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        periods = np.unique(groups[is_landslide])
        for tested in np.array_split(periods, max(1, min(self.max_splits, periods.size))):
            yield ~np.isin(groups, tested), np.isin(groups, tested)


@dataclass
class ForwardFolds(Splitter):
    """Test each later run of periods (`groups`, in order of time) on a model of all the earlier ones.

    Testing begins once the earlier periods hold `min_share` of the landslide rows, or else at the last period:
    a model of the first few landslides says little about one of them all.
    """

    max_splits: int = 5
    min_share: float = 0.1

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        periods, counts = np.unique(groups[is_landslide], return_counts=True)
        first = min(int(np.searchsorted(np.cumsum(counts), self.min_share * counts.sum())) + 1, periods.size - 1)
        for tested in np.array_split(periods[first:], max(1, min(self.max_splits, periods.size - first))):
            if tested.size:
                yield groups < tested[0], (groups >= tested[0]) & (groups <= tested[-1])


@dataclass
class LaterFolds(Splitter):
    """Test each period (`groups`) after one on a model of that one alone."""

    period: int

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        for later in np.unique(groups[groups > self.period]):
            yield groups == self.period, groups == later
