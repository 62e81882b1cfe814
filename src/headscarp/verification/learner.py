"""An estimator together with the way that its training rows and columns are chosen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from headscarp.folds import spatial_blocks
from headscarp.models import Forest
from headscarp.models.roc import Ranking
from headscarp.sampling import Samples

_MOST_ROWS = 10_000  # of one period, to fit and to check
_TRIAL_ROWS = 3000  # of each class


@dataclass(frozen=True)
class Learner:
    """Without a `ratio`, it learns from all rows by their weights. With one, from plain rows at that ratio.

    Choices inside the estimator are tested on whole periods if `across_periods` and there are three; else on blocks.
    Given a `period`, it learns from half of that one's rows alone. If it `tries_history`, it uses that only on proof.
    """

    estimator: Any
    ratio: float | None = None
    min_slope_deg: float = 0
    across_periods: bool = False
    seed: int = 0
    period: int | None = None
    tries_history: bool = False

    def fit(self, samples: Samples) -> Any:
        if self.tries_history and not history_helps(samples):
            blank = [factor.origin == "history" for factor in samples.factors]
            samples = replace(samples, values=np.where(blank, np.float32(0), samples.values)) if any(blank) else samples
        if self.ratio is None:
            return clone(self.estimator).fit(samples.values, samples.is_landslide, sample_weight=samples.weight)
        rows = (
            samples.at_ratio(self.ratio, self.min_slope_deg, self.seed)
            if self.period is None
            else self.halves(samples)[0]
        )
        groups = None
        if self.estimator.cost == "auto":
            by_period = self.across_periods and len(set(rows.period.tolist())) >= 3
            groups = rows.period if by_period else spatial_blocks(rows.x, rows.y, rows.landslide, rows.unit)[0]
        return clone(self.estimator).fit(rows.values, rows.is_landslide, groups=groups)

    def halves(self, samples: Samples) -> tuple[Samples, Samples]:
        """Its period's rows at its ratio: half to fit, and half to check."""
        rows = samples.where(samples.period == self.period).at_ratio(self.ratio or 1, self.min_slope_deg, self.seed)
        if min(rows.is_landslide.sum(), (~rows.is_landslide).sum()) < 2:  # a fold may leave too few to halve
            return rows, rows
        order = np.random.default_rng(self.seed).permutation(rows.is_landslide.size)[:_MOST_ROWS]
        order = order[np.argsort(~rows.is_landslide[order], kind="stable")]
        return rows.where(order[::2]), rows.where(order[1::2])


def history_helps(samples: Samples) -> bool:
    """Whether a small forest of the earlier periods is surely better on the later ones with history than without."""
    history = np.array([factor.origin == "history" for factor in samples.factors])
    if not history.any():
        return False
    rng = np.random.default_rng(0)
    later = samples.period >= np.quantile(samples.period[samples.is_landslide], 0.67, method="higher")
    parts = [
        np.flatnonzero(half & kind)
        for half in (~later, later)
        for kind in (samples.is_landslide, ~samples.is_landslide)
    ]
    if min(map(len, parts)) < 10:
        return False
    picks = [rng.permutation(rows)[:_TRIAL_ROWS] for rows in parts]
    train, test = (samples.where(np.concatenate(pair)) for pair in (picks[:2], picks[2:]))
    weight = train.weight / np.where(
        train.is_landslide, *(train.weight[rows].sum() for rows in (train.is_landslide, ~train.is_landslide))
    )
    forest, rankings = Forest(40, min_samples_leaf=5, max_samples=0.5, n_jobs=1, random_state=0), []
    for columns in (slice(None), ~history):
        scores = forest.fit(train.values[:, columns], train.is_landslide, weight).predict_proba(
            test.values[:, columns]
        )[:, 1]
        rankings.append(Ranking(scores, test.is_landslide, test.weight, np.zeros(scores.size)))
    return rankings[0].gain_over(rankings[1], spatial_blocks(test.x, test.y, test.landslide, test.unit)[0]).low > 0
