"""The range of each factor that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel

_MARGIN = 0.1  # of a range; a sample misses the extremes of its own ground


@dataclass(frozen=True)
class Envelope:
    """For each factor: its least and greatest value, or a category's codes; and whether a gap is unlike them."""

    ranges: list[tuple[float, float] | None]
    codes: list[list[float] | None]
    is_needed: list[bool]

    @classmethod
    def of(cls, table: Array, is_category: Sequence[bool], is_needed: Sequence[bool]) -> "Envelope":
        known = [column[~np.isnan(column)] for column in table.T]
        return cls(
            [
                None if flag or not values.size else (float(values.min()), float(values.max()))
                for values, flag in zip(known, is_category, strict=True)
            ],
            [np.unique(values).tolist() if flag else None for values, flag in zip(known, is_category, strict=True)],
            list(is_needed),
        )

    def is_outside(self, layers: Array, first: int = 0) -> Array:
        """Where any of some layers, which start at the factor `first`, is unlike the training data."""
        outside = np.zeros(layers.shape[1:], bool)
        limits = self.ranges[first:], self.codes[first:], self.is_needed[first:]
        for layer, span, codes, is_needed in zip(layers, *limits, strict=False):
            if is_needed:
                outside |= np.isnan(layer)
            if codes is not None:
                outside |= ~np.isin(layer, codes)
            elif span is not None:
                low, high = span[0] - _MARGIN * (span[1] - span[0]), span[1] + _MARGIN * (span[1] - span[0])
                _mark_beyond(np.ravel(layer), np.float32(low), np.float32(high), outside.reshape(-1))
        return outside


@kernel
def _mark_beyond(values: Array, low: np.float32, high: np.float32, marks: Array) -> None:
    for cell in range(marks.size):
        marks[cell] |= (values[cell] < low) | (values[cell] > high)
