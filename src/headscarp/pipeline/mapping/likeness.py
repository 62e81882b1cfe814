"""Whether another area, taken as a whole, is like the one that a model learned from.

Every cell may lie within the training ranges while the area is of another kind: a mountain range has some gentle
ground, but its model says nothing of hills that are all gentle. So distributions are compared here, and not cells.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.io.projections import LONGITUDE_LATITUDE, bounds_in
from headscarp.pipeline.mapping.scores import ScoreMap
from headscarp.pipeline.mapping_units.base import StaticFactors
from headscarp.pipeline.training.classes import LEGEND, classify
from headscarp.pipeline.training.learner import scores_of
from headscarp.pipeline.training.model import TrainedModel

_SAMPLED_CELLS = 4000
# Kolmogorov-Smirnov distances. Halves of one range differ by more than the first in a factor or so, such as elevation.
_SHIFTED, _APART = 0.4, 0.8
_SHIFTED_NEARBY = 0.6  # small parts of one landscape differ by more, as a valley does from its ridge
_CHANCE = 1.95  # over the root of a sample's size, the distance that it exceeds by chance once in 1,000
_MOST_CLASS_SHIFT = 0.25
_FACTORS_NAMED = 3


@dataclass(frozen=True)
class FactorShift:
    """How one terrain factor's distribution differs between two areas.

    Attributes
    ----------
    factor : str
        Its name.
    distance : float
        The Kolmogorov-Smirnov distance: 0 for the same distribution, and 1 for two that do not overlap.
    median, training_median : float
        Here and on the training area's stable land, in the factor's unit.
    """

    factor: str
    distance: float
    median: float
    training_median: float


@dataclass(frozen=True)
class Likeness:
    """Another area beside the training area. That they are alike does not verify the map.

    Attributes
    ----------
    is_unlike : bool
        Whether the terrain or the class shares are unlike the training area's.
    warning : str or None
        If so, how, and what that means for the map.
    unlike_terrain : list of FactorShift
        The factors that make the terrain unlike, the furthest first. Empty if it is alike.
    class_shift : float
        The greatest difference between the areas in the share of land below a class break, from 0 to 1.
    training_land_shares : list of float
        Each class's share of the training area, from very low up.
    """

    is_unlike: bool
    warning: str | None
    unlike_terrain: list[FactorShift]
    class_shift: float
    training_land_shares: list[float]

    @classmethod
    def of(
        cls,
        shifts: Sequence[FactorShift],
        land_shares: Sequence[float],
        training_land_shares: Sequence[float],
        is_near: bool,
    ) -> "Likeness":
        """Judge an area.

        Parameters
        ----------
        shifts : sequence of FactorShift
            From `unlike_terrain`.
        land_shares, training_land_shares : sequence of float
            Each class's share of this area and of the training area, from 0 to 1, from very low up.
        is_near : bool
            From `is_neighbour`. A neighbour's classes count against it only if they are lower, which would reassure.

        Returns
        -------
        Likeness
        """
        more_below = np.cumsum(land_shares) - np.cumsum(training_land_shares)
        gaps = more_below if is_near else np.abs(more_below)
        reasons = []
        if shifts:
            medians = (
                f"{shift.factor} is {_rounded(shift.median)} here and {_rounded(shift.training_median)} there"
                for shift in shifts[:_FACTORS_NAMED]
            )
            reasons.append(f"Its terrain differs: the median {'; '.join(medians)}.")
        if gaps.max() > _MOST_CLASS_SHIFT:
            classes = int(gaps.argmax()) + 1
            named = LEGEND[classes - 1][0].lower() + (" or lower" if classes > 1 else "")
            here, there = sum(land_shares[:classes]), sum(training_land_shares[:classes])
            reasons.append(f"{here:.0%} of its land is classed {named}, against {there:.0%} there.")
        warning = (
            f"This area is unlike the one that the model learned from, so low classes here do not mean safe. "
            f"{' '.join(reasons)} Run a study with this area's own landslides."
        )
        shares = list(training_land_shares)
        return cls(bool(reasons), warning if reasons else None, list(shifts), float(np.abs(more_below).max()), shares)


def is_neighbour(here: Grid, training: Grid) -> bool:
    """Tell whether all of an area lies close to the training area.

    Parameters
    ----------
    here, training : Grid
        The two areas' grids, in any CRS.

    Returns
    -------
    bool
        True if none of it is further outside than the training area is long.
    """
    (rows, columns), reach = training.shape, max(training.shape)
    surroundings = training.window(-reach, -reach, rows + reach, columns + reach)
    outer, inner = (np.array(bounds_in(grid, LONGITUDE_LATITUDE)) for grid in (surroundings, here))
    return bool((outer[:2] <= inner[:2]).all() and (inner[2:] <= outer[2:]).all())


def unlike_terrain(model: TrainedModel, here: StaticFactors, scores: ScoreMap, is_near: bool) -> list[FactorShift]:
    """Compare an area's terrain factors with those of the stable land that a model keeps.

    The terrain is unlike if a tenth of the factors, and at least two, are at a distance over 0.4; or one is over 0.8.
    For a neighbour, that many must be over 0.6.

    Parameters
    ----------
    model : TrainedModel
        The saved model.
    here : StaticFactors
        The other area's factors, in the model's order.
    scores : ScoreMap
        That area's map. A lattice of its scored cells is sampled.
    is_near : bool
        From `is_neighbour`.

    Returns
    -------
    list of FactorShift
        Those over the limit, the furthest first. Empty if the terrain is alike.
    """
    step = max(1, math.isqrt(scores.assessed_cells // _SAMPLED_CELLS))
    rows, columns = np.nonzero(~np.isnan(scores.overview(step)))
    sample = here.stack.at_cells(scores.tiles, rows * step, columns * step)
    is_terrain = [factor.origin == "recipe" and factor.kind == "number" and not factor.of for factor in model.factors]
    limit, shifts = _SHIFTED_NEARBY if is_near else _SHIFTED, []
    for column in np.flatnonzero(is_terrain):
        ours, theirs = (
            np.sort(part[~np.isnan(part)]) for part in (sample[:, column], model.non_landslide_rows[:, column])
        )
        if not (ours.size and theirs.size):
            continue
        distance = _distance(ours, theirs)
        if distance > max(limit, _CHANCE * math.sqrt(1 / ours.size + 1 / theirs.size)):
            name = model.factors[column].name
            shifts.append(FactorShift(name, distance, float(np.median(ours)), float(np.median(theirs))))
    shifts.sort(key=lambda shift: -shift.distance)
    are_many = len(shifts) >= max(2, sum(is_terrain) // 10)
    is_one_apart = not is_near and any(shift.distance > _APART for shift in shifts)
    return shifts if are_many or is_one_apart else []


def stable_land_shares(model: TrainedModel) -> list[float]:
    """Estimate the classes' shares of the training area from the stable land that a model keeps.

    Parameters
    ----------
    model : TrainedModel
        The saved model. With rain, its reference storm is scored.

    Returns
    -------
    list of float
        From very low up, each from 0 to 1.
    """
    rows = model.non_landslide_rows.copy()
    for column, factor in enumerate(model.factors):
        if factor.is_rain:
            rows[:, column] = model.reference_mm[factor.name]
    classes = classify(scores_of(model.estimator, rows), model.breaks)
    return [float(np.mean(classes == code)) for code in range(1, len(LEGEND) + 1)]


def _distance(one: Array, other: Array) -> float:
    """The greatest gap between the cumulative distributions of two sorted samples."""
    values = np.concatenate([one, other])
    below_one, below_other = (np.searchsorted(sample, values, "right") / sample.size for sample in (one, other))
    return float(np.abs(below_one - below_other).max())


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
