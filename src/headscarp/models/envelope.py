"""A model's area of applicability: the range of each factor that it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel

_MARGIN = 0.1  # of a range; a sample misses the extremes of its own area


@dataclass(frozen=True)
class Envelope:
    """The values of each factor in the training data. Beyond them, a model extrapolates.

    Attributes
    ----------
    ranges : list of (float, float) or None
        Each factor's least and greatest value, in its own units; None for a category, or if none was known.
    codes : list of (list of float) or None
        Each category's codes; None for a number.
    is_needed : list of bool
        Whether a missing value of each factor is unlike the training data. For a category it always is.

    Examples
    --------
    >>> envelope = Envelope.of(np.array([[10.0], [40.0]]), is_category=[False], is_needed=[True])
    >>> envelope.is_outside(np.array([[25, 42, 60, np.nan]])).tolist()
    [False, False, True, True]
    """

    ranges: list[tuple[float, float] | None]
    codes: list[list[float] | None]
    is_needed: list[bool]

    @classmethod
    def of(cls, table: Array, is_category: Sequence[bool], is_needed: Sequence[bool]) -> "Envelope":
        """Measure the training data.

        Parameters
        ----------
        table : ndarray of shape (rows, factors)
            The training rows. NaN is a missing value.
        is_category : sequence of bool
            Whether each factor holds category codes.
        is_needed : sequence of bool
            Whether a missing value of each factor is to count as outside.

        Returns
        -------
        Envelope
        """
        ranges: list[tuple[float, float] | None] = []
        codes: list[list[float] | None] = []
        for column, holds_codes in zip(table.T, is_category, strict=True):
            known = column[~np.isnan(column)]
            if holds_codes:
                ranges.append(None)
                codes.append(np.unique(known).tolist())
            else:
                ranges.append((float(known.min()), float(known.max())) if known.size else None)
                codes.append(None)
        return cls(ranges, codes, list(is_needed))

    def is_outside(self, layers: Array, first: int = 0) -> Array:
        """Find the cells that are unlike the training data. A number may pass its range by a tenth of that range.

        Parameters
        ----------
        layers : ndarray of shape (layers, ...)
            Some consecutive factors.
        first : int, default 0
            The position of the first layer among the model's factors.

        Returns
        -------
        ndarray of bool
            In the shape of one layer: True where any of them is outside.
        """
        outside = np.zeros(layers.shape[1:], bool)
        limits = self.ranges[first:], self.codes[first:], self.is_needed[first:]
        for layer, span, codes, is_needed in zip(layers, *limits, strict=False):
            if is_needed:
                outside |= np.isnan(layer)
            if codes is not None:
                outside |= ~np.isin(layer, codes)
            elif span is not None:
                low, high = span
                margin = _MARGIN * (high - low)
                _mark_beyond(np.ravel(layer), np.float32(low - margin), np.float32(high + margin), outside.reshape(-1))
        return outside


@kernel
def _mark_beyond(values: Array, low: np.float32, high: np.float32, marks: Array) -> None:
    for cell in range(marks.size):
        marks[cell] |= (values[cell] < low) | (values[cell] > high)
