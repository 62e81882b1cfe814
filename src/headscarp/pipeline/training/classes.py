"""The five susceptibility classes, and the four of applicability: their names, colours and meaning."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from headscarp.core.arrays import Array

# Lightness falls steadily, so the order survives colour blindness and grey print.
LEGEND = (
    ("Very low", "#f2f5e6"),
    ("Low", "#fee391"),
    ("Moderate", "#fe9929"),
    ("High", "#d7301f"),
    ("Very high", "#67001f"),
)
FIXED_BREAKS = (0.2, 0.4, 0.6, 0.8)  # as in both papers
APPLICABILITY_LEGEND = (
    ("Like the training data", "#f7f7f7"),
    ("Unlike terrain or maps", "#e08214"),
    ("Unlike rain", "#2166ac"),
    ("Unlike in both", "#40004b"),
)


class Applicability(IntEnum):
    """The codes of applicability.tif: whether a cell's static factors, its rain or both are unlike the training data."""

    ALIKE = 1
    UNLIKE_STATIC = 2
    UNLIKE_RAIN = 3
    UNLIKE_BOTH = 4


def applicability_of(unlike_static: Array, unlike_rain: Array) -> Array:
    """Each cell's Applicability code, from two flags."""
    by_flags = [Applicability.ALIKE, Applicability.UNLIKE_STATIC, Applicability.UNLIKE_RAIN, Applicability.UNLIKE_BOTH]
    return np.take(np.array(by_flags, np.uint8), unlike_static + np.uint8(2) * unlike_rain)


def has_unlike_static(codes: Array) -> Array:
    """Whether Applicability codes say that the static factors are unlike the training data, whatever the rain."""
    return np.asarray((codes == Applicability.UNLIKE_STATIC.value) | (codes == Applicability.UNLIKE_BOTH.value))


def classify(scores: Array, breaks: Sequence[float]) -> Array:
    """Classes from 1 to 5, and 0 for no data.

    >>> classify(np.array([0.1, 0.4, 0.9, np.nan]), [0.2, 0.4, 0.6, 0.8]).tolist()
    [1, 3, 5, 0]
    """
    classes: Array = (scores == scores).astype(np.uint8)
    for start in breaks:
        classes += scores >= start
    return classes
