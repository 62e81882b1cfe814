"""The measures of accuracy that the two papers report. Every row counts once."""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.models.roc import auc
from headscarp.pipeline.training.classes import FIXED_BREAKS, LEGEND


@dataclass(frozen=True)
class Accuracy:
    """A confusion matrix and what follows from it; NaN where that is undefined.

    User's accuracy is precision, and producer's accuracy is recall. `landslides_by_class` has the share of the
    landslide rows in each of the five classes that are cut at steps of 0.2.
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
        """The accuracy of flagging the rows that score `threshold` or more."""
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
        """The measures as columns of comparison.csv."""
        columns = dict(vars(self))
        shares = columns.pop("landslides_by_class")
        return columns | {f"landslides_in_class_{number}": share for number, share in enumerate(shares, 1)}


def _share(part: int, rest: int) -> float:
    return part / (part + rest) if part + rest else np.nan
