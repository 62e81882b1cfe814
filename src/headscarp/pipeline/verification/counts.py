"""How far the number of landslides in a storm may lie from the number expected."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit
from scipy.stats import poisson

from headscarp.pipeline.verification.cross_validation import Fold

COVERAGE = 0.8


def count_factor(storms: Sequence[Fold]) -> float | None:
    """The factor, up or down, within which four storms in five should come, judged by those left out in turn."""
    if len(storms) < 2:
        return None
    errors = np.log([(storm.tested_on + 0.5) / (storm.expected + 0.5) for storm in storms])
    return float(np.exp(stdtrit(len(storms), (1 + COVERAGE) / 2) * np.sqrt(np.mean(errors**2))))


def count_range(expected: float, factor: float | None) -> tuple[int, int] | None:
    """That factor, widened by the scatter of small counts.

    >>> count_range(100, 2), count_range(0.01, 2)
    ((41, 218), (0, 0))
    """
    if factor is None:
        return None
    tail = (1 - COVERAGE) / 2
    return int(poisson.ppf(tail, expected / factor + 1e-12)), int(poisson.ppf(1 - tail, expected * factor + 1e-12))
