"""An estimator together with the way that its training rows are chosen."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from headscarp.folds import spatial_blocks
from headscarp.sampling import Samples


@dataclass(frozen=True)
class Learner:
    """Without a `ratio`, it learns from all rows by their weights. With one, from plain rows at that ratio.

    Choices inside the estimator are tested on whole periods if `across_periods` and there are three; else on blocks.
    """

    estimator: Any
    ratio: float | None = None
    min_slope_deg: float = 0
    across_periods: bool = False
    seed: int = 0

    def fit(self, samples: Samples) -> Any:
        if self.ratio is None:
            return clone(self.estimator).fit(samples.values, samples.slid, sample_weight=samples.weight)
        rows = samples.at_ratio(self.ratio, self.min_slope_deg, self.seed)
        groups = None
        if self.estimator.cost == "auto":
            by_period = self.across_periods and len(set(rows.period.tolist())) >= 3
            groups = rows.period if by_period else spatial_blocks(rows.x, rows.y, rows.landslide, rows.unit)[0]
        return clone(self.estimator).fit(rows.values, rows.slid, groups=groups)
