"""Temporal cross-validation: folds of whole periods, such as years or storms."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.folds.splitter import Splitter


@dataclass
class PeriodFolds(Splitter):
    """Leave-one-period-out cross-validation: test each period with landslides on a model of all the others.

    Give each row's period as `groups`.

    Parameters
    ----------
    max_splits : int, default 40
        The most folds. With more periods than this, runs of them are left out together.

    Examples
    --------
    >>> year = np.repeat([2019, 2020, 2021], 2)
    >>> for train, test in PeriodFolds().split(None, [0, 1] * 3, groups=year):
    ...     print(np.unique(year[train]), np.unique(year[test]))
    [2020 2021] [2019]
    [2019 2021] [2020]
    [2019 2020] [2021]
    """

    max_splits: int = 40

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        for tested in _runs(np.unique(groups[is_landslide]), self.max_splits):
            is_tested = np.isin(groups, tested)
            yield ~is_tested, is_tested


@dataclass
class ForwardFolds(Splitter):
    """Forward-chaining cross-validation: test each later run of periods on a model of all the earlier ones.

    Give each row's period as `groups`, in values that sort in order of time.

    Parameters
    ----------
    max_splits : int, default 5
        The most folds. With more periods to test than this, runs of them are tested together.
    min_share : float, default 0.1
        Testing begins once the earlier periods hold this share of the landslide rows, or else at the last period:
        a model of the first few landslides says little about one of them all.

    Examples
    --------
    >>> year = np.repeat([2019, 2020, 2021], 2)
    >>> for train, test in ForwardFolds().split(None, [0, 1] * 3, groups=year):
    ...     print(np.unique(year[train]), np.unique(year[test]))
    [2019] [2020]
    [2019 2020] [2021]
    """

    max_splits: int = 5
    min_share: float = 0.1

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        periods, counts = np.unique(groups[is_landslide], return_counts=True)
        periods_needed = int(np.searchsorted(np.cumsum(counts), self.min_share * counts.sum())) + 1
        first_tested = min(periods_needed, periods.size - 1)
        for tested in _runs(periods[first_tested:], self.max_splits):
            if tested.size:
                yield groups < tested[0], (groups >= tested[0]) & (groups <= tested[-1])


@dataclass
class LaterFolds(Splitter):
    """Test each period after a chosen one on a model of that one alone, as Huang and Lu (2021) do.

    Give each row's period as `groups`, in values that sort in order of time.

    Parameters
    ----------
    period : int
        The period to train on.

    References
    ----------
    Huang, Y.-M. and Lu, S.-W. (2021). Water 13(23), 3348. doi:10.3390/w13233348

    Examples
    --------
    >>> year = np.repeat([2019, 2020, 2021], 2)
    >>> for train, test in LaterFolds(2019).split(None, [0, 1] * 3, groups=year):
    ...     print(np.unique(year[train]), np.unique(year[test]))
    [2019] [2020]
    [2019] [2021]
    """

    period: int

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        for later in np.unique(groups[groups > self.period]):
            yield groups == self.period, groups == later


def _runs(periods: Array, max_runs: int) -> list[Array]:
    """Periods in runs of like length, one period to a run if `max_runs` allows. No periods give one empty run."""
    return np.array_split(periods, max(1, min(max_runs, periods.size)))
