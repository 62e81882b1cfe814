"""Spatial cross-validation on a few compact regions, with a buffer as wide as the landslides' clusters.

Landslides come in clusters, and a model can tell from height and the wider terrain where it is. If one cluster lies on
both sides of a fold's edge, the model is rewarded for remembering a place. Compact regions have little edge, and the
buffer removes what is left.

References
----------
Roberts, D. R. and others (2017). Cross-validation strategies for data with temporal, spatial, hierarchical, or
phylogenetic structure. Ecography 40, 913-929.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist, pdist

from headscarp.core.arrays import Array

_MOST_POINTS = 1000  # of each kind, to count pairs among
_RINGS = 12
_LEAST_EXCESS = 1.1  # times the pairs that chance gives, for a ring to count as inside a cluster


@dataclass(frozen=True)
class Region:
    """A rectangle, whose outer sides may lie at infinity.

    Attributes
    ----------
    low, high : tuple of float
        Its least and greatest x and y, in metres. It holds its low sides but not its high ones.
    """

    low: tuple[float, ...] = (-math.inf, -math.inf)
    high: tuple[float, ...] = (math.inf, math.inf)

    def holds(self, points: Array) -> Array:
        """Tell which points lie in it.

        Parameters
        ----------
        points : ndarray of shape (points, 2)
            x and y in metres.

        Returns
        -------
        ndarray of bool
        """
        return np.asarray(((points >= self.low) & (points < self.high)).all(axis=1))

    def distance_m(self, points: Array) -> Array:
        """Measure how far points lie from it.

        Parameters
        ----------
        points : ndarray of shape (points, 2)
            x and y in metres.

        Returns
        -------
        ndarray
            In metres; 0 inside it.
        """
        outside_m = np.maximum(np.maximum(self.low - points, points - self.high), 0)
        return np.asarray(np.hypot(*outside_m.T))


def compact_regions(landslides: Array, count: int) -> list[Region]:
    """Cut the plane into rectangles that hold equal numbers of landslides, always across their longer spread.

    Parameters
    ----------
    landslides : ndarray of shape (landslides, 2)
        x and y in metres.
    count : int
        How many regions are wanted. There are fewer if the landslides lie at fewer places.

    Returns
    -------
    list of Region
        Without gaps or overlaps.

    Examples
    --------
    >>> along_a_valley = np.column_stack([np.arange(6) * 100.0, np.zeros(6)])
    >>> [region.high[0] for region in compact_regions(along_a_valley, 3)]
    [150.0, 350.0, inf]
    """
    return _divided(Region(), landslides, count)


def _divided(region: Region, points: Array, count: int) -> list[Region]:
    axis = int(points.std(axis=0).argmax())
    along = np.sort(points[:, axis])
    gaps = np.flatnonzero(np.diff(along) > 0) + 1
    if count == 1 or not gaps.size:
        return [region]
    first_count = count // 2
    gap = gaps[np.abs(gaps - along.size * first_count / count).argmin()]
    cut = float(along[gap - 1] + along[gap]) / 2
    first = Region(region.low, tuple(cut if side == axis else region.high[side] for side in range(2)))
    second = Region(tuple(cut if side == axis else region.low[side] for side in range(2)), region.high)
    in_first = points[:, axis] < cut
    return _divided(first, points[in_first], first_count) + _divided(second, points[~in_first], count - first_count)


def clustering_range_m(landslides: Array, land: Array, most_m: float) -> float:
    """Measure how far apart landslides still lie together more often than chance, by their pair correlation.

    Parameters
    ----------
    landslides : ndarray of shape (landslides, 2)
        x and y in metres.
    land : ndarray of shape (places, 2)
        Places drawn at random from the surveyed area, which show what chance gives for its shape.
    most_m : float
        The farthest to look, in metres.

    Returns
    -------
    float
        The outer radius in metres of the first ring in which landslides have about as many neighbours as chance gives;
        `most_m` if there is none.
    """
    rng = np.random.default_rng(0)
    landslides, land = rng.permutation(landslides)[:_MOST_POINTS], rng.permutation(land)[: 2 * _MOST_POINTS]
    radii_m = np.linspace(0, most_m, _RINGS + 1)
    between_landslides_m, to_land_m = pdist(landslides), cdist(landslides, land)
    observed = np.histogram(between_landslides_m, radii_m)[0]
    by_chance = np.histogram(to_land_m, radii_m)[0] * between_landslides_m.size / to_land_m.size
    is_beyond = (observed <= _LEAST_EXCESS * by_chance) & (by_chance > 0)
    return float(radii_m[1:][is_beyond.argmax()]) if is_beyond.any() else most_m
