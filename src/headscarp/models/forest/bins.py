"""Reduce every factor to one byte: 255 ordered bins or categories, and a code for 'missing'."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.models.forest.lanes import SEARCH_LANES, count_below

CODES = 256
MISSING = 255


@dataclass(frozen=True)
class Bins:
    """How each factor's values become codes: a value's code is the number of `edges` that lie below it.

    For a category, the edges are the known classes themselves, and any other value counts as missing.

    Attributes
    ----------
    edges : ndarray of float32, shape (factors, 256)
        In rising order, in each factor's own units. Unused edges are infinite.
    is_category : ndarray of bool, shape (factors,)
        Whether each factor holds category codes.

    Examples
    --------
    >>> bins = Bins.fit(np.array([[10.0], [20.0], [40.0]]), is_category=np.array([False]))
    >>> bins.edges[0, :3].tolist()
    [15.0, 30.0, inf]
    >>> bins.encode(np.array([[12, 35, np.nan]])).tolist()
    [[0, 2, 255]]
    """

    edges: Array
    is_category: Array

    @classmethod
    def fit(cls, table: Array, is_category: Array) -> "Bins":
        """Find the edges: a number's quantiles, or a category's 255 commonest classes.

        Parameters
        ----------
        table : ndarray of shape (rows, factors)
            The training rows. NaN is a missing value.
        is_category : ndarray of bool, shape (factors,)
            Whether each factor holds category codes.

        Returns
        -------
        Bins
        """
        edges = np.full((table.shape[1], CODES), np.inf, np.float32)
        for factor, column in enumerate(table.T):
            known = np.sort(column)[: np.count_nonzero(~np.isnan(column))]  # NaN sorts last
            found = _commonest(known) if is_category[factor] else _quantile_edges(known)
            edges[factor, : found.size] = found
        return cls(edges, is_category)

    def are_sound(self, factors: int) -> bool:
        """Check that arrays from a model file can safely be given to the kernel.

        Parameters
        ----------
        factors : int
            The number of factors that the model takes.

        Returns
        -------
        bool
        """
        return (
            self.edges.shape == (factors, CODES)
            and self.edges.dtype == np.float32
            and self.is_category.shape == (factors,)
            and self.is_category.dtype == bool
            and bool((self.edges[:, -1] == np.inf).all())  # or the search could run past the last edge
        )

    def encode(self, columns: Array) -> Array:
        """Turn values into codes.

        Parameters
        ----------
        columns : ndarray of shape (factors, rows)
            The values, with a row for each factor.

        Returns
        -------
        ndarray of uint8, shape (factors, rows)
            `MISSING` for NaN, and for an unknown class.
        """
        if len(columns) != len(self.edges):
            raise ValueError(f"Expected {len(self.edges)} factors, not {len(columns)}.")
        codes = np.empty(columns.shape, np.uint8)
        for factor, column in enumerate(columns):
            values = np.require(column, np.float32, ["C", "W"])
            _encode(values, self.edges[factor], self.is_category[factor], codes[factor])
        return codes


def columns_of(table: Array) -> Array:
    """Transpose a table. Turning a few rows at a time keeps them in the cache, and is several times as fast.

    Parameters
    ----------
    table : ndarray of shape (rows, factors)
        Any numbers.

    Returns
    -------
    ndarray of float32, shape (factors, rows)
        A contiguous copy.
    """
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
        next_rise = np.minimum(np.searchsorted(rises, wanted), rises.size - 1)
        rises = rises[np.unique(next_rise)]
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
        known = edges[code] == value if is_category else value == value  # only NaN differs from itself
        codes[row] = code if known else MISSING
