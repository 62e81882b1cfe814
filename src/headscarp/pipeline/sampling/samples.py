"""The rows that models learn from and are tested on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from headscarp.core.arrays import Array
from headscarp.inventory import Period
from headscarp.pipeline.factors.factor import Factor

NON_LANDSLIDE = -1  # in place of a landslide's number
FEWEST_LANDSLIDES = 3
MOST_ROWS_AT_A_RATIO = 2_000_000
_PER_ROW = ("values", "unit", "period", "landslide", "weight", "x", "y")


@dataclass(frozen=True)
class Samples:
    """Each row is one mapping unit in one period: part of a landslide, or a non-landslide sample drawn at random.

    Weights restore the real proportions. A landslide's rows sum to 1, and a period's non-landslide rows sum to the
    number of units that they stand for.
    """

    factors: tuple[Factor, ...]
    periods: tuple[Period, ...]
    values: Array  # rows x factors
    unit: Array  # the cell, or one cell of the polygon, as row * columns + column
    period: Array
    landslide: Array  # its position in the inventory, or NON_LANDSLIDE
    weight: Array
    x: Array
    y: Array

    @property
    def is_landslide(self) -> Array:
        """Whether each row is part of a landslide."""
        return np.asarray(self.landslide >= 0)

    @property
    def rain_names(self) -> list[str]:
        """The names of the rain factors; none, in a study without rain."""
        return [factor.name for factor in self.factors if factor.is_rain]

    @property
    def slope_deg(self) -> Array:
        """Each row's slope in degrees. Every test is also put to slope alone, so all samples have it."""
        return self.column("slope")

    def column(self, name: str) -> Array:
        """One factor's value in each row."""
        return self.values[:, [factor.name for factor in self.factors].index(name)]

    def where(self, rows: Array) -> Samples:
        """Some of the rows, by their numbers or by a flag for each."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_ROW})

    def with_factors(self, is_wanted: Callable[[Factor], bool]) -> Samples:
        """The same rows with some of the factors, in their present order."""
        kept = [index for index, factor in enumerate(self.factors) if is_wanted(factor)]
        return replace(self, factors=tuple(self.factors[index] for index in kept), values=self.values[:, kept])

    def without_history(self) -> Samples:
        """The same rows without the factors of earlier years."""
        return self.with_factors(lambda factor: not factor.is_history)

    def at_ratio(self, ratio: float, min_slope_deg: float, seed: int) -> Samples:
        """Landslide rows that are steep enough not to be deposit, and `ratio` times as many others of each period.

        This is the sampling of Lai and Tsai (2019). If a period has too few others, it gives all it has. Taking a
        ratio twice changes nothing.
        """
        is_landslide = self.is_landslide
        is_source = is_landslide & (self.slope_deg > min_slope_deg) if min_slope_deg else is_landslide
        if not is_source.any():  # a small fold may have only gentle ones
            is_source = is_landslide
        shuffled = np.random.default_rng(seed).permutation(is_source.size)
        sources = shuffled[is_source[shuffled]][: int(MOST_ROWS_AT_A_RATIO / (1 + ratio))]
        others = shuffled[~is_landslide[shuffled]]
        others = others[np.argsort(self.period[others], kind="stable")]
        period_of_other = self.period[others]
        place_in_period = np.arange(others.size) - np.searchsorted(period_of_other, period_of_other)
        wanted_per_period = np.round(ratio * np.bincount(self.period[sources], minlength=len(self.periods)))
        others = others[place_in_period < wanted_per_period[period_of_other]]
        return self.where(np.sort(np.concatenate([sources, others])))

    def drawn_by_weight(self, is_landslide: bool, count: int, rng: np.random.Generator) -> Array:
        """The numbers of `count` rows of one class, drawn by weight so that they can then count alike."""
        rows = np.flatnonzero(self.is_landslide == is_landslide)
        return rng.choice(rows, count, p=self.weight[rows] / self.weight[rows].sum())

    def landslide_count(self) -> float:
        """How many landslides the rows add up to. It is not whole if some have only part of their rows here."""
        return float(self.weight @ self.is_landslide)

    def landslides_per_period(self) -> Array:
        """How many landslides each period has."""
        return np.bincount(self.period, self.weight * self.is_landslide, len(self.periods)).round().astype(int)
