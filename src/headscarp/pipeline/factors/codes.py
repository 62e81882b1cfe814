"""Tell class codes from amounts, in a map of whole numbers."""

from collections.abc import Callable
from itertools import product

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.pipeline.study.map_names import words_of

_FEW_VALUES = 30  # so few whole numbers may be class codes, however they lie
_WORDS_OF_CODES = {
    "class",
    "classes",
    "code",
    "codes",
    "type",
    "types",
    "id",
    "geology",
    "lithology",
    "landuse",
    "lulc",
}
_WORDS_OF_AMOUNTS = {"mm", "cm", "kpa", "pct", "percent", "percentage", "share", "depth", "height", "rain", "rainfall"}
_HALF_WINDOW = 100  # cells
# Steps between neighbours, as shares of the step between two places drawn at random.
_STEP_BETWEEN_PATCHES = 0.35
_STEP_OF_NO_ORDER = 0.9


def looks_like_codes(whole_values: Array, name: str, read: Callable[[Grid], Array], grid: Grid) -> bool:
    """Judge whether a map's whole numbers stand for classes.

    An amount changes by small steps from place to place. Codes lie in patches, and jump at their edges.

    Parameters
    ----------
    whole_values : ndarray
        Its distinct values, in order; empty if any is not whole.
    name : str
        All that it is called. Where that says "code" or "mm", for instance, it settles the matter.
    read : callable
        Gives its values on a part of `grid`, with NaN for no data.
    grid : Grid
        Nine windows of it are read, if the name and the number of values leave a doubt.

    Returns
    -------
    bool
        False for two values or fewer, since it then makes no difference.
    """
    words = set(words_of(name))
    says_codes, says_amounts = bool(words & _WORDS_OF_CODES), bool(words & _WORDS_OF_AMOUNTS)
    if whole_values.size <= 2:
        return False
    if says_codes != says_amounts:
        return says_codes
    if whole_values.size <= _FEW_VALUES:
        return True
    one, other = np.searchsorted(whole_values, _neighbouring_values(read, grid))
    differs = one != other
    if not differs.any():
        return False
    at_edges = np.sort(np.append(one[differs], other[differs]))
    random_step = 2 * np.mean(at_edges * np.linspace(-1, 1, at_edges.size))  # Gini's mean difference
    step = np.abs(one - other)[differs].mean() / random_step
    # Each value counts once, or the wide zeros of an amount such as tree cover would pass for patches.
    cells = np.bincount(one)
    is_patchy = np.median(np.bincount(one, differs)[cells > 0] / cells[cells > 0]) < 0.5
    return bool(step > (_STEP_BETWEEN_PATCHES if is_patchy else _STEP_OF_NO_ORDER))


def _neighbouring_values(read: Callable[[Grid], Array], grid: Grid) -> Array:
    """Two rows: the values of pairs of cells that share a side."""
    pairs = []
    for row, column in product(*([sixths * size // 6 for sixths in (1, 3, 5)] for size in grid.shape)):
        values = read(grid.window(row, column, row, column).padded(_HALF_WINDOW).overlap(grid))
        pairs += [[values[1:].ravel(), values[:-1].ravel()], [values[:, 1:].ravel(), values[:, :-1].ravel()]]
    both = np.hstack(pairs)
    return np.asarray(both[:, ~np.isnan(both).any(axis=0)])
