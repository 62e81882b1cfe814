"""The five susceptibility classes, and the four of applicability: their names, colours and meaning."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from headscarp.core.arrays import Array

# The name and colour of each class.
# Lightness falls steadily, so the order survives colour blindness and grey print.
LEGEND = (
    ("Very low", "#f2f5e6"),
    ("Low", "#fee391"),
    ("Moderate", "#fe9929"),
    ("High", "#d7301f"),
    ("Very high", "#67001f"),
)
FIXED_BREAKS = (0.2, 0.4, 0.6, 0.8)  # as in Lai and Tsai (2019) and Huang and Lu (2021)
# The name and colour of each Applicability code, in order.
#: The usual shares of the five classes, from very low up: of the held-out landslides, and of the land.
LANDSLIDE_SHARES = (0.02, 0.08, 0.15, 0.25, 0.5)
LAND_SHARES = (0.5, 0.2, 0.15, 0.1, 0.05)
APPLICABILITY_LEGEND = (
    ("Like the training data", "#f7f7f7"),
    ("Unlike terrain or maps", "#e08214"),
    ("Unlike rain", "#2166ac"),
    ("Unlike in both", "#40004b"),
)


class Applicability(IntEnum):
    """The codes of applicability.tif: whether a cell's static factors or rain are unlike the training data."""

    ALIKE = 1
    UNLIKE_STATIC = 2
    UNLIKE_RAIN = 3
    UNLIKE_BOTH = 4


def applicability_of(unlike_static: Array, unlike_rain: Array) -> Array:
    """Combine two flags into each cell's `Applicability` code.

    Parameters
    ----------
    unlike_static, unlike_rain : ndarray of bool
        Whether the cell's static factors, and its rain, are unlike the training data.

    Returns
    -------
    ndarray of uint8
        Codes from 1 to 4.

    Examples
    --------
    >>> applicability_of(np.array([False, True, False, True]), np.array([False, False, True, True])).tolist()
    [1, 2, 3, 4]
    """
    by_flags = [Applicability.ALIKE, Applicability.UNLIKE_STATIC, Applicability.UNLIKE_RAIN, Applicability.UNLIKE_BOTH]
    return np.take(np.array(by_flags, np.uint8), unlike_static + np.uint8(2) * unlike_rain)


def has_unlike_static(codes: Array) -> Array:
    """Tell where the static factors are unlike the training data, whatever the rain.

    Parameters
    ----------
    codes : ndarray
        `Applicability` codes.

    Returns
    -------
    ndarray of bool
        A flag for each code.
    """
    return np.asarray((codes == Applicability.UNLIKE_STATIC.value) | (codes == Applicability.UNLIKE_BOTH.value))


def classify(scores: Array, breaks: Sequence[float]) -> Array:
    """Sort scores into the five susceptibility classes.

    Parameters
    ----------
    scores : ndarray
        From 0 to 1; NaN for no data.
    breaks : sequence of float
        The scores at which the classes 2 to 5 start.

    Returns
    -------
    ndarray of uint8
        From 1 (very low) to 5 (very high), and 0 for no data.

    Examples
    --------
    >>> classify(np.array([0.1, 0.4, 0.9, np.nan]), [0.2, 0.4, 0.6, 0.8]).tolist()
    [1, 3, 5, 0]
    """
    classes: Array = (scores == scores).astype(np.uint8)
    for start in breaks:
        classes += scores >= start
    return classes
