"""How far an AUC can stray by chance alone, given how the tested landslides cluster.

A few clusters that happen to lie on high scores look like many landslides that agree. To see how much of that luck
there can be, the landslides are shifted together to other places on the same scores (a toroidal shift, after Lotwick
and Silverman, 1982).
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from headscarp.core.arrays import Array

_SHIFTS, _FEWEST_SHIFTS = 40, 8
_LANDSLIDE_ROWS, _MOST_LAND_ROWS = 150, 4000  # of each fold
_OFF_LAND = 3  # times the usual gap between non-landslide samples
_LEAST_ON_LAND = 1 / 3  # of the landslides, for a shift to count


@dataclass(frozen=True)
class ShiftedFold:
    """One fold's landslides, shifted to other places.

    Attributes
    ----------
    share : float
        The fold's share of all the tested landslides.
    nearest : ndarray of int, shape (shifts, landslide rows)
        The non-landslide row that each landslide comes to lie on.
    on_land : ndarray of bool, shape (shifts, landslide rows)
        Whether it comes to lie on the surveyed land at all.
    """

    share: float
    nearest: Array
    on_land: Array


def shifted_folds(places: Array, is_landslide: Array, weight: Array, fold: Array) -> list[ShiftedFold]:
    """Shift each fold's landslides at random within the fold's own bounds, wrapping round at the edges.

    Parameters
    ----------
    places : ndarray of shape (rows, 2)
        x and y of each tested row, in metres.
    is_landslide : ndarray of bool
        Whether each row is part of a landslide.
    weight : ndarray
        Each row's weight.
    fold : ndarray of int
        Each row's fold.

    Returns
    -------
    list of ShiftedFold
    """
    rng, shifted = np.random.default_rng(0), []
    for number in np.unique(fold):
        slides = np.flatnonzero((fold == number) & is_landslide)
        land = rng.permutation(np.flatnonzero((fold == number) & ~is_landslide))[:_MOST_LAND_ROWS]
        share = weight[slides].sum() / weight[is_landslide].sum()
        drawn = rng.choice(slides, _LANDSLIDE_ROWS, p=weight[slides] / weight[slides].sum())
        distinct_places, first_row = np.unique(places[land], axis=0, return_index=True)  # periods repeat polygons
        corner, span = distinct_places.min(axis=0), np.maximum(np.ptp(distinct_places, axis=0), 1)
        moved = corner + (places[drawn] - corner + rng.random((_SHIFTS, 1, 2)) * span) % span
        tree = KDTree(distinct_places)
        distance_m, nearest = tree.query(moved)
        usual_gap_m = np.median(tree.query(distinct_places[:_LANDSLIDE_ROWS], 2)[0][:, 1])
        on_land = distance_m <= _OFF_LAND * usual_gap_m
        counts = on_land.mean(axis=1) >= _LEAST_ON_LAND
        if counts.sum() < _FEWEST_SHIFTS:  # a narrow strip, whose nearest land must stand in
            on_land[:], counts[:] = True, True
        shifted.append(ShiftedFold(float(share), land[first_row][nearest[counts]], on_land[counts]))
    return shifted


def chance_variance(placement: Array, folds: list[ShiftedFold]) -> float:
    """Give the variance of the AUC of landslides that cluster as the tested ones do, but without regard to the scores.

    Parameters
    ----------
    placement : ndarray
        For each tested row, the share of its fold's land that scores lower.
    folds : list of ShiftedFold
        From `shifted_folds`, of the same rows.

    Returns
    -------
    float
    """
    variance = 0.0
    for fold in folds:
        placements = placement[fold.nearest]
        aucs = placements.mean(axis=1, where=fold.on_land)
        from_drawing_rows = (placements.var(axis=1, where=fold.on_land) / fold.on_land.sum(axis=1)).mean()
        variance += fold.share**2 * max(aucs.var(ddof=1) - from_drawing_rows, 0)
    return float(variance)
