"""Scores of skill. Rows are weighted, so that each landslide counts once whatever its size."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from headscarp.core.arrays import Array

CURVE_POINTS = 101


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    """Landslides, each counted once and in part if part of it is flagged; and sampled units of other ground."""

    hits: float
    misses: float
    false_alarms: float
    correct_rejections: float

    @classmethod
    def of(cls, flagged: Array, is_landslide: Array, weight: Array) -> "Confusion":
        """`flagged` is the share of each row that is flagged."""
        caught = float(weight[is_landslide] @ flagged[is_landslide])
        alarms = float(np.average(flagged[~is_landslide], weights=weight[~is_landslide]) * (~is_landslide).sum())
        return cls(caught, float(weight[is_landslide].sum()) - caught, alarms, float((~is_landslide).sum()) - alarms)


class Ranking:
    """Where each row's score stands in its own fold. Folds have different models, so their scores are not compared.

    `below` and `tied` are the shares of the fold's background with a lower and with the same score.
    """

    def __init__(self, score: Array, is_landslide: Array, weight: Array, fold: Array) -> None:
        self.is_landslide, self.share = is_landslide, weight * is_landslide / weight[is_landslide].sum()
        self.below, self.tied, self.influence = np.empty((3, score.size))
        for number in np.unique(fold):
            rows = np.flatnonzero(fold == number)
            level = np.unique(score[rows], return_inverse=True)[1]
            ground, slides = (
                weight[rows] * ~is_landslide[rows] / weight[rows][~is_landslide[rows]].sum(),
                self.share[rows],
            )
            self.below[rows], self.tied[rows] = _below_and_tied(level, ground)
            slides_below, slides_tied = _below_and_tied(level, slides)
            fold_sum = slides @ (self.below[rows] + self.tied[rows] / 2)
            self.influence[rows] = ground * (slides.sum() - slides_below - slides_tied / 2 - fold_sum)
        self.standing = self.below + self.tied / 2
        self.auc = float(self.share @ self.standing)
        self.influence += self.share * (self.standing - self.auc)

    def auc_of(self, rows: Array) -> float:
        return float(self.share[rows] @ self.standing[rows] / self.share[rows].sum())

    def estimate(self, block: Array) -> Estimate:
        """The AUC, with an interval that treats whole blocks as the independent observations (Obuchowski, 1997)."""
        margin = _margin(self.influence, block, self.is_landslide)
        if not margin or not 0 < self.auc < 1:  # no scatter to judge by
            return Estimate(self.auc, 0.0, 1.0)
        low, high = expit(logit(self.auc) + np.array([-1, 1]) * margin / (self.auc * (1 - self.auc)))
        return Estimate(self.auc, float(low), float(high))

    def gain_over(self, other: "Ranking", block: Array) -> Estimate:
        gain, margin = self.auc - other.auc, _margin(self.influence - other.influence, block, self.is_landslide)
        return Estimate(gain, max(gain - margin, -1.0), min(gain + margin, 1.0))

    def flagged(self, land_share: float, rows: Array | slice = slice(None)) -> Array:
        """How much of each row lies in the highest-scoring share of the land. Ties are shared."""
        tied = self.tied[rows]
        past = self.below[rows] + tied - (1 - land_share)
        return np.where(tied > 0, np.clip(past / np.maximum(tied, 1e-300), 0, 1), past > -1e-12)

    def success_curve(self) -> list[float]:
        """The share of landslides in the top 0%, 1%, ... 100% of the land."""
        is_landslide, share = np.flatnonzero(self.is_landslide), self.share[self.is_landslide]
        return [0.0, *(float(share @ self.flagged(land, is_landslide)) for land in np.linspace(0, 1, CURVE_POINTS)[1:])]


def _below_and_tied(level: Array, weight: Array) -> tuple[Array, Array]:
    at_level = np.bincount(level, weight)
    return (np.cumsum(at_level) - at_level)[level], at_level[level]


def _margin(influence: Array, block: Array, is_landslide: Array) -> float:
    blocks = np.unique(block[is_landslide]).size
    if blocks < 2:
        return np.inf
    variance = (np.bincount(block, influence) ** 2).sum() * blocks / (blocks - 1)
    return float(stdtrit(blocks - 1, 0.975) * np.sqrt(variance))


def auc(score: Array, is_landslide: Array) -> float:
    """The plain AUC, with every row counted once."""
    ground, slides = np.sort(score[~is_landslide]), np.sort(score[is_landslide])
    return float(sum(np.searchsorted(ground, slides, side).mean() for side in ("left", "right")) / (2 * ground.size))
