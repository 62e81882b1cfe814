"""How far the number of landslides in a storm may lie from the number expected."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit
from scipy.stats import poisson

from headscarp.pipeline.verification.cross_validation import Fold

#: The share of storms whose count should lie within the range.
COVERAGE = 0.8
_HALF_COUNT = 0.5  # added to each count, so that one of 0 has a logarithm
_TINY = 1e-12  # keeps a Poisson mean above 0


def count_factor(storms: Sequence[Fold]) -> float | None:
    """Find the factor, up or down, within which the counts of four storms in five should come.

    The log of observed over expected landslides is taken to be normal about 0, and the factor is the edge of its
    prediction interval by Student's t.

    Parameters
    ----------
    storms : sequence of Fold
        The folds of a cross-validation that left out storms in turn.

    Returns
    -------
    float or None
        At least 1: a factor of 2 means from half to twice the expected count. None with fewer than two storms.
    """
    if len(storms) < 2:
        return None
    log_errors = np.log([(storm.tested_on + _HALF_COUNT) / (storm.expected + _HALF_COUNT) for storm in storms])
    rms_log_error = np.sqrt(np.mean(log_errors**2))
    students_t = stdtrit(len(storms), (1 + COVERAGE) / 2)
    return float(np.exp(students_t * rms_log_error))


def count_range(expected: float, factor: float | None) -> tuple[int, int] | None:
    """Give the range of a storm's count: that of `count_factor`, widened by the Poisson scatter of small counts.

    Parameters
    ----------
    expected : float
        The number of landslides that the forecast expects.
    factor : float or None
        From `count_factor`.

    Returns
    -------
    tuple of (int, int) or None
        The fewest and the most landslides to expect in four storms out of five. None without a factor.

    Examples
    --------
    >>> count_range(100, 2), count_range(0.01, 2)
    ((41, 218), (0, 0))
    """
    if factor is None:
        return None
    tail = (1 - COVERAGE) / 2
    fewest = poisson.ppf(tail, expected / factor + _TINY)
    most = poisson.ppf(1 - tail, expected * factor + _TINY)
    return int(fewest), int(most)
