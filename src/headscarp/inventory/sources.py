"""Tell where a landslide started from where it ran out and came to rest."""

import numpy as np

from headscarp.core.arrays import Array


def highest_share(landslide: Array, height_m: Array, share: float) -> Array:
    """Find the source of each landslide: the highest of its cells, and at least one.

    Parameters
    ----------
    landslide : ndarray of int
        For each cell, the number of its landslide.
    height_m : ndarray
        Each cell's height in metres. NaN counts as the lowest.
    share : float
        How much of each landslide is its source, from 0 to 1.

    Returns
    -------
    ndarray of bool
        Whether each cell is source.

    Examples
    --------
    >>> highest_share(np.array([0, 0, 0, 1]), np.array([10.0, 30, 20, 5]), 1 / 3).tolist()
    [False, True, False, True]
    """
    highest_first = np.lexsort((-height_m, landslide))
    in_order = landslide[highest_first]
    place_from_top = np.arange(in_order.size) - np.searchsorted(in_order, in_order)
    source_cells = np.ceil(np.bincount(landslide) * share - 1e-9).clip(1)
    is_source = np.empty(in_order.size, bool)
    is_source[highest_first] = place_from_top < source_cells[in_order]
    return is_source
