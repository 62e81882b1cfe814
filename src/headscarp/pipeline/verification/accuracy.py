"""The measures of accuracy that Lai and Tsai (2019) and Huang and Lu (2021) report. Every row counts once."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.models.roc import auc
from headscarp.pipeline.training.classes import FIXED_BREAKS, LEGEND


@dataclass(frozen=True)
class Accuracy:
    """A confusion matrix and the measures that follow from it, with NaN for any that is undefined.

    Rows are not weighted, so a large landslide counts for more than a small one, and overall accuracy, user's accuracy
    and kappa depend on the ratio of the classes.

    Attributes
    ----------
    auc : float
        The area under the ROC curve: 0.5 is chance, and 1 a perfect ranking.
    true_positives, false_negatives : int
        Landslide rows that were flagged (hits), and that were not (misses).
    false_positives, true_negatives : int
        Non-landslide rows that were flagged (false alarms), and that were not.
    overall_accuracy : float
        The share of all rows that were classed rightly, from 0 to 1.
    users_accuracy_landslide : float
        Precision: the share of the flagged rows that are landslides.
    producers_accuracy_landslide : float
        Recall, or sensitivity: the share of the landslide rows that were flagged.
    users_accuracy_other : float
        The share of the rows not flagged that are non-landslide samples.
    producers_accuracy_other : float
        Specificity: the share of the non-landslide rows that were not flagged.
    kappa : float
        Cohen's kappa: 0 for the agreement that chance would give, and 1 for perfect agreement.
    landslides_by_class : list of float
        The share of the landslide rows in each of five classes, from very low up, cut at scores of 0.2, 0.4, 0.6 and
        0.8.
    """

    auc: float
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int
    overall_accuracy: float
    users_accuracy_landslide: float
    producers_accuracy_landslide: float
    users_accuracy_other: float
    producers_accuracy_other: float
    kappa: float
    landslides_by_class: list[float]

    @classmethod
    def of(cls, score: Array, is_landslide: Array, threshold: float) -> "Accuracy":
        """Measure the accuracy of flagging the rows that reach a threshold.

        Parameters
        ----------
        score : ndarray of shape (rows,)
            From 0 to 1.
        is_landslide : ndarray of bool, shape (rows,)
            What was observed. Both classes must occur.
        threshold : float
            A row with this score or more is flagged.

        Returns
        -------
        Accuracy

        Examples
        --------
        >>> found = Accuracy.of(np.array([0.1, 0.6, 0.7, 0.9]), np.array([False, False, True, True]), 0.5)
        >>> found.overall_accuracy, found.producers_accuracy_landslide, found.kappa
        (0.75, 1.0, 0.5)
        """
        count = is_landslide.size
        rejections, alarms, misses, hits = np.bincount(2 * is_landslide + (score >= threshold), minlength=4).tolist()
        overall = (hits + rejections) / count
        by_chance = ((hits + alarms) * (hits + misses) + (rejections + misses) * (rejections + alarms)) / count**2
        per_class = np.bincount(np.digitize(score[is_landslide], FIXED_BREAKS), minlength=len(LEGEND))
        return cls(
            auc=auc(score, is_landslide),
            true_positives=hits,
            false_negatives=misses,
            false_positives=alarms,
            true_negatives=rejections,
            overall_accuracy=overall,
            users_accuracy_landslide=_share(hits, alarms),
            producers_accuracy_landslide=_share(hits, misses),
            users_accuracy_other=_share(rejections, misses),
            producers_accuracy_other=_share(rejections, alarms),
            kappa=(overall - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan,
            landslides_by_class=(per_class / is_landslide.sum()).tolist(),
        )

    def columns(self) -> dict[str, float]:
        """Give the measures as columns of comparison.csv.

        Returns
        -------
        dict of str to float
            By attribute, with `landslides_by_class` spread over "landslides_in_class_1" to "landslides_in_class_5".
        """
        columns = dict(vars(self))
        shares = columns.pop("landslides_by_class")
        return columns | {f"landslides_in_class_{number}": share for number, share in enumerate(shares, 1)}


def _share(part: int, rest: int) -> float:
    return part / (part + rest) if part + rest else np.nan
