"""Reduce every factor to one byte: 255 ordered bins or categories, and a code for 'missing'."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.models.forest.lanes import SEARCH_LANES, count_below

CODES = 256
MISSING = 255


@dataclass(frozen=True)
class Bins:
    """A factor's code is the number of its `edges` that lie below the value. Unused edges are infinite.

    For a category, the edges are the known classes themselves, and any other value counts as missing.
    """

    edges: Array  # float32, factors x 256
    is_category: Array

    @classmethod
    def fit(cls, table: Array, is_category: Array) -> "Bins":
        edges = np.full((table.shape[1], CODES), np.inf, np.float32)
        for factor, column in enumerate(table.T):
            known = np.sort(column)[: np.count_nonzero(~np.isnan(column))]
            found = _commonest(known) if is_category[factor] else _quantile_edges(known)
            edges[factor, : found.size] = found
        return cls(edges, is_category)

    def are_sound(self, factors: int) -> bool:
        shapes = (self.edges.shape, self.is_category.shape, self.edges.dtype, self.is_category.dtype)
        return shapes == ((factors, CODES), (factors,), np.dtype(np.float32), np.dtype(bool)) and bool(
            (self.edges[:, -1] == np.inf).all()
        )

    def encode(self, columns: Array) -> Array:
        """Codes for values given as factors x rows, in that same shape."""
        if len(columns) != len(self.edges):
            raise ValueError(f"Expected {len(self.edges)} factors, not {len(columns)}.")
        codes = np.empty(columns.shape, np.uint8)
        for factor, column in enumerate(columns):
            values = np.require(column, np.float32, ["C", "W"])
            _encode(values, self.edges[factor], self.is_category[factor], codes[factor])
        return codes


def columns_of(table: Array) -> Array:
    """Factors x rows. Turning a few rows at a time keeps them in the cache, and is several times as fast."""
    columns = np.empty(table.shape[::-1], np.float32)
    for start in range(0, len(table), 1024):
        columns[:, start : start + 1024] = table[start : start + 1024].T
    return columns


def _commonest(values: Array) -> Array:
    classes, counts = np.unique(values, return_counts=True)
    return np.sort(classes[np.argsort(-counts, kind="stable")[:MISSING]])


def _quantile_edges(ordered: Array) -> Array:
    """Edges midway between neighbouring values: all of them if they fit, else those at even quantiles."""
    rises = np.flatnonzero(ordered[1:] > ordered[:-1])
    if rises.size >= MISSING:
        wanted = np.arange(1, MISSING) * ordered.size // MISSING
        rises = rises[np.unique(np.minimum(np.searchsorted(rises, wanted), rises.size - 1))]
    low, high = ordered[rises], ordered[rises + 1]
    middle = low / 2 + high / 2
    return np.where(middle < high, middle, low)  # adjacent floats have no middle


@kernel
def _encode(values: Array, edges: Array, is_category: bool, codes: Array) -> None:
    """A search in two steps of sixteen edges each."""
    coarse = edges[SEARCH_LANES - 1 :: SEARCH_LANES].copy()
    for row in range(values.size):
        value = values[row]
        start = SEARCH_LANES * count_below(coarse, 0, value)
        code = start + count_below(edges, start, value)
        known = edges[code] == value if is_category else value == value
        codes[row] = code if known else MISSING
