"""The five classes: their names, their colours and which scores fall in them."""

from collections.abc import Sequence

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


APPLICABILITY = (
    ("Like the training data", "#f7f7f7"),
    ("Unlike ground", "#e08214"),
    ("Unlike rain", "#2166ac"),
    ("Unlike ground and rain", "#40004b"),
)


def classify(scores: Array, breaks: Sequence[float]) -> Array:
    """Classes from 1 to 5, and 0 for no data.

    >>> classify(np.array([0.1, 0.4, 0.9, np.nan]), [0.2, 0.4, 0.6, 0.8]).tolist()
    [1, 3, 5, 0]
    """
    classes: Array = (scores == scores).astype(np.uint8)
    for start in breaks:
        classes += scores >= start
    return classes
