"""Hold out compact regions behind a buffer, and tell whether some landslides can verify a map at all."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.notes import Notes
from headscarp.folds.blocks import group_centres
from headscarp.folds.regions import clustering_range_m, compact_regions
from headscarp.pipeline.sampling.samples import FEWEST_LANDSLIDES, Samples

FEWEST_TESTED = 10  # landslides
_FEWEST_PLACES = 4  # that the landslides must lie in, counted by Kish's effective number
_PLACES_ACROSS = 10  # the area
_WIDEST_BUFFER = 0.15  # of the area's width; a wider one leaves little to train on, and takes away no more luck
_LEAST_TESTED = 0.5  # of the landslides, in the regions that leave enough others to train on


@dataclass(frozen=True)
class RegionFolds:
    """The folds of a spatial cross-validation.

    Attributes
    ----------
    folds : list of tuple of ndarray
        For each region, the row numbers to train on and to test on. Empty if the landslides are too bunched.
    buffer_m : float
        No training row lies within this many metres of the region that it is tested on.
    """

    folds: list[tuple[Array, Array]]
    buffer_m: float


def region_folds(samples: Samples, count: int) -> RegionFolds:
    """Divide the rows among compact regions with equal numbers of landslides. No landslide is divided.

    Parameters
    ----------
    samples : Samples
        Rows with their places.
    count : int
        How many regions are wanted.

    Returns
    -------
    RegionFolds
    """
    places, is_landslide = np.column_stack([samples.x, samples.y]), samples.is_landslide
    centres = group_centres(samples.x, samples.y, samples.landslide, samples.unit)
    landslides = _one_row_each(samples, np.flatnonzero(is_landslide))
    if not landslides.size or is_landslide.all():
        return RegionFolds([], 0)
    buffer_m = clustering_range_m(places[landslides], places[~is_landslide], _WIDEST_BUFFER * _width_m(samples))
    folds = []
    for region in compact_regions(centres[landslides], count):
        is_tested = region.holds(centres)
        is_trained = ~is_tested & (region.distance_m(places) > buffer_m)
        can_learn = is_trained[landslides].sum() >= FEWEST_LANDSLIDES and (is_trained & ~is_landslide).any()
        if can_learn and (is_tested & ~is_landslide).any():
            folds.append((np.flatnonzero(is_trained), np.flatnonzero(is_tested)))
    tested = sum(np.isin(landslides, test).sum() for _, test in folds)
    return RegionFolds(folds if tested >= _LEAST_TESTED * landslides.size else [], buffer_m)


def why_inconclusive(samples: Samples, tested: Array) -> str | None:
    """Say why a test on some rows could not tell a good map from a lucky one.

    Parameters
    ----------
    samples : Samples
        All the rows, whose non-landslide samples outline the surveyed area.
    tested : ndarray of int
        The numbers of the rows that would be tested.

    Returns
    -------
    str or None
        The reason, or None if it could.
    """
    landslides = _one_row_each(samples, tested[samples.is_landslide[tested]])
    if landslides.size < FEWEST_TESTED:
        return f"it would rest on fewer than {FEWEST_TESTED} landslides"
    places = np.column_stack([samples.x[landslides], samples.y[landslides]])
    if np.isnan(places).any():  # a table without coordinates
        return None
    squares = np.floor((places - places.min(axis=0)) / (_width_m(samples) / _PLACES_ACROSS))
    counts = np.unique(squares, axis=0, return_counts=True)[1]
    if counts.sum() ** 2 / (counts**2).sum() < _FEWEST_PLACES:
        return "the landslides are bunched in too few places"
    return None


def is_conclusive(name: str, samples: Samples, tested: Array, notes: Notes) -> bool:
    """Whether a test may give a figure. If it may not, a warning says why.

    Parameters
    ----------
    name : str
        The test's name.
    samples : Samples
        All the rows.
    tested : ndarray of int
        The numbers of the rows that it tests.
    notes : Notes
        Gets the warning.

    Returns
    -------
    bool
        False if `why_inconclusive` has a reason.
    """
    reason = why_inconclusive(samples, tested)
    if reason:
        notes.add("warning", "verification", f"the {name} test gives no figure, since {reason}")
    return reason is None


def _one_row_each(samples: Samples, landslide_rows: Array) -> Array:
    return np.asarray(landslide_rows[np.unique(samples.landslide[landslide_rows], return_index=True)[1]])


def _width_m(samples: Samples) -> float:
    """The side of a square whose land would be as spread out as the surveyed land is."""
    is_land = ~samples.is_landslide
    if is_land.sum() < 3:
        return 1.0
    narrow, wide = np.sqrt(np.linalg.eigvalsh(np.cov(samples.x[is_land], samples.y[is_land])).clip(0))
    narrow = max(narrow, wide / 100)  # land along a line, such as a road, still has a width
    return max(float(np.sqrt(12 * narrow * wide)), 1.0)
