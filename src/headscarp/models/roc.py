"""ROC analysis: the area under the curve (AUC), its interval, success-rate curves and confusion matrices.

Rows are weighted, so that each landslide counts once whatever its size.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from headscarp.core.arrays import Array

CURVE_POINTS = 101


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% confidence interval.

    Attributes
    ----------
    value : float
        The figure.
    low, high : float
        The ends of the interval.
    """

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix.

    Attributes
    ----------
    hits, misses : float
        Landslides flagged and not flagged. Each counts once, and in part if part of it is flagged.
    false_alarms, correct_rejections : float
        Non-landslide samples flagged and not flagged.
    """

    hits: float
    misses: float
    false_alarms: float
    correct_rejections: float

    @classmethod
    def of(cls, flagged: Array, is_landslide: Array, weight: Array) -> "Confusion":
        """Count the four outcomes.

        Parameters
        ----------
        flagged : ndarray of shape (rows,)
            The share of each row that is flagged, from 0 to 1.
        is_landslide : ndarray of bool, shape (rows,)
            What was observed.
        weight : ndarray of shape (rows,)
            Those of one landslide's rows sum to 1. Those of non-landslide samples matter only relative to each other.

        Returns
        -------
        Confusion
        """
        landslides = float(weight[is_landslide].sum())
        hits = float(weight[is_landslide] @ flagged[is_landslide])
        non_landslides = (~is_landslide).sum()
        false_alarm_rate = np.average(flagged[~is_landslide], weights=weight[~is_landslide])
        false_alarms = float(false_alarm_rate * non_landslides)
        return cls(hits, landslides - hits, false_alarms, float(non_landslides) - false_alarms)


class Ranking:
    """Where each row's score stands in its own cross-validation fold, and the ROC figures that follow.

    Folds have different models, so their scores are not compared.

    Parameters
    ----------
    score : ndarray of shape (rows,)
        Higher for a likelier landslide. Only the order matters.
    is_landslide : ndarray of bool, shape (rows,)
        What was observed.
    weight : ndarray of shape (rows,)
        What each row counts for within its class. For a non-landslide sample, the area that it stands for.
    fold : ndarray of shape (rows,)
        The fold in which each row was tested.

    Attributes
    ----------
    auc : float
        The area under the ROC curve: the landslides' mean `placement`.
    below, tied : ndarray of shape (rows,)
        The shares of the fold's non-landslide samples with a lower and with the same score.
    placement : ndarray of shape (rows,)
        `below` plus half of `tied`.
    landslide_share : ndarray of shape (rows,)
        Each row's share of all the landslides; 0 for a non-landslide sample.
    influence : ndarray of shape (rows,)
        How far each row pulls the AUC up or down. Their sums by block give its variance.

    Examples
    --------
    >>> score, is_landslide = np.array([0.1, 0.4, 0.35, 0.8]), np.array([False, False, True, True])
    >>> Ranking(score, is_landslide, weight=np.ones(4), fold=np.zeros(4)).auc
    0.75
    """

    def __init__(self, score: Array, is_landslide: Array, weight: Array, fold: Array) -> None:
        self.is_landslide = is_landslide
        self.landslide_share = weight * is_landslide / weight[is_landslide].sum()
        self.below, self.tied, self.influence = np.empty((3, score.size))
        for number in np.unique(fold):
            self._rank_fold(np.flatnonzero(fold == number), score, weight)
        self.placement = self.below + self.tied / 2
        self.auc = float(self.landslide_share @ self.placement)
        self.influence += self.landslide_share * (self.placement - self.auc)

    def _rank_fold(self, rows: Array, score: Array, weight: Array) -> None:
        """Fill in `below` and `tied` for one fold's rows, and the `influence` of its non-landslide samples."""
        rank = np.unique(score[rows], return_inverse=True)[1]
        is_non_landslide = ~self.is_landslide[rows]
        land_share = weight[rows] * is_non_landslide / weight[rows][is_non_landslide].sum()
        self.below[rows], self.tied[rows] = _below_and_tied(rank, land_share)

        landslide_share = self.landslide_share[rows]
        landslides_below, landslides_tied = _below_and_tied(rank, landslide_share)
        landslides_above = landslide_share.sum() - landslides_below - landslides_tied / 2
        part_of_auc = landslide_share @ (self.below[rows] + self.tied[rows] / 2)
        self.influence[rows] = land_share * (landslides_above - part_of_auc)

    def auc_of(self, rows: Array) -> float:
        """Give the AUC of some of the landslides, such as one fold's.

        Parameters
        ----------
        rows : ndarray
            A mask, or row numbers.

        Returns
        -------
        float
            The mean placement of the landslides among those rows.
        """
        share = self.landslide_share[rows]
        return float(share @ self.placement[rows] / share.sum())

    def estimate(self, block: Array, chance_variance: float = 0) -> Estimate:
        """Give the AUC with an interval that treats whole blocks as the independent observations.

        Parameters
        ----------
        block : ndarray of int, shape (rows,)
            Each row's spatial block, numbered from 0.
        chance_variance : float, default 0
            A further variance, as it would be at an AUC of 0.5: that of any luck which the blocks do not show.

        Returns
        -------
        Estimate
            Its interval is symmetric in log-odds. It is 0 to 1 where there is no scatter to judge by.

        References
        ----------
        Obuchowski, N. A. (1997). Nonparametric analysis of clustered ROC curve data. Biometrics 53(2), 567-578.
        """
        margin = _margin(self.influence, block, self.is_landslide)
        if not margin or not 0 < self.auc < 1:
            return Estimate(self.auc, 0.0, 1.0)
        chance_margin = _students_t(block, self.is_landslide) * np.sqrt(chance_variance)
        log_odds_margin = np.hypot(margin / (self.auc * (1 - self.auc)), chance_margin / 0.25)
        low = expit(logit(self.auc) - log_odds_margin)
        high = expit(logit(self.auc) + log_odds_margin)
        return Estimate(self.auc, float(low), float(high))

    def block_variance(self, block: Array) -> float:
        """Give the variance of the AUC between blocks.

        Parameters
        ----------
        block : ndarray of int, shape (rows,)
            Each row's block, numbered from 0.

        Returns
        -------
        float
        """
        return float((np.bincount(block, self.influence) ** 2).sum())

    def gain_over(self, other: "Ranking", block: Array, inflation: float = 1) -> Estimate:
        """Give this AUC less another, with the interval of a paired comparison.

        Parameters
        ----------
        other : Ranking
            Of other scores for the same rows.
        block : ndarray of int, shape (rows,)
            Each row's spatial block, numbered from 0.
        inflation : float, default 1
            What the variance between blocks is multiplied by.

        Returns
        -------
        Estimate
            From -1 to 1.
        """
        gain = self.auc - other.auc
        margin = _margin(self.influence - other.influence, block, self.is_landslide) * float(np.sqrt(inflation))
        return Estimate(gain, max(gain - margin, -1.0), min(gain + margin, 1.0))

    def flagged(self, land_share: float, rows: Array | slice = slice(None)) -> Array:
        """Find how much of each row lies in the highest-scoring share of the land. Ties are shared.

        Parameters
        ----------
        land_share : float
            The share of each fold's land to flag, from 0 to 1.
        rows : ndarray or slice, optional
            The rows to answer for. By default, all.

        Returns
        -------
        ndarray
            From 0 to 1 for each of those rows.
        """
        tied = self.tied[rows]
        past_cut = self.below[rows] + tied - (1 - land_share)
        share_of_tie = np.clip(past_cut / np.maximum(tied, 1e-300), 0, 1)
        return np.where(tied > 0, share_of_tie, past_cut > -1e-12)

    def success_curve(self) -> list[float]:
        """Give the success-rate curve, which for held-out scores is also called the prediction-rate curve.

        Returns
        -------
        list of float
            The share of landslides in the top 0%, 1%, ... 100% of the land.
        """
        rows = np.flatnonzero(self.is_landslide)
        share = self.landslide_share[rows]
        land_shares = np.linspace(0, 1, CURVE_POINTS)[1:]
        return [0.0] + [float(share @ self.flagged(land_share, rows)) for land_share in land_shares]


def _below_and_tied(rank: Array, weight: Array) -> tuple[Array, Array]:
    """For each row, the weight of all rows of a lower rank, and of all rows of its own."""
    at_rank = np.bincount(rank, weight)
    below_rank = np.cumsum(at_rank) - at_rank
    return below_rank[rank], at_rank[rank]


def _students_t(block: Array, is_landslide: Array) -> float:
    """Standard errors in half of a 95% interval, for so many blocks with landslides."""
    return float(stdtrit(max(np.unique(block[is_landslide]).size - 1, 1), 0.975))


def _margin(influence: Array, block: Array, is_landslide: Array) -> float:
    """Half the width of a 95% interval, by Student's t on the blocks that hold landslides."""
    blocks = np.unique(block[is_landslide]).size
    if blocks < 2:
        return np.inf
    block_influence = np.bincount(block, influence)
    variance = (block_influence**2).sum() * blocks / (blocks - 1)
    return float(_students_t(block, is_landslide) * np.sqrt(variance))


def auc(score: Array, is_landslide: Array) -> float:
    """Compute the plain area under the ROC curve, with every row counted once.

    Parameters
    ----------
    score : ndarray of shape (rows,)
        Higher for a likelier landslide.
    is_landslide : ndarray of bool, shape (rows,)
        What was observed.

    Returns
    -------
    float
        The chance that a landslide row outscores a non-landslide sample. A tie counts as half.

    Examples
    --------
    >>> auc(np.array([0.1, 0.4, 0.4, 0.8]), np.array([False, False, True, True]))
    0.875
    """
    non_landslides = np.sort(score[~is_landslide])
    landslides = np.sort(score[is_landslide])  # a search for sorted values is faster
    below = np.searchsorted(non_landslides, landslides, "left").mean()
    below_or_tied = np.searchsorted(non_landslides, landslides, "right").mean()
    return float((below + below_or_tied) / (2 * non_landslides.size))
