"""Choices about the years before a period: whether they help, and which year to train on."""

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.notes import Notes
from headscarp.folds import spatial_blocks
from headscarp.models import Forest
from headscarp.models.roc import Ranking
from headscarp.pipeline.sampling.samples import FEWEST_LANDSLIDES, Samples

_TRIAL_ROWS, _FEWEST_TRIAL_ROWS = 3000, 10  # of each class
_EARLIER_SHARE = 0.67  # of the landslide rows


def history_helps(samples: Samples) -> bool:
    """Whether a small forest of the earlier periods is surely better on the later ones with history than without."""
    is_history = np.array([factor.is_history for factor in samples.factors])
    if not is_history.any():
        return False
    is_landslide = samples.is_landslide
    is_later = samples.period >= np.quantile(samples.period[is_landslide], _EARLIER_SHARE, method="higher")
    parts = [np.flatnonzero(half & kind) for half in (~is_later, is_later) for kind in (is_landslide, ~is_landslide)]
    if min(map(len, parts)) < _FEWEST_TRIAL_ROWS:
        return False
    rng = np.random.default_rng(0)
    picks = [rng.permutation(rows)[:_TRIAL_ROWS] for rows in parts]
    train, test = samples.where(np.concatenate(picks[:2])), samples.where(np.concatenate(picks[2:]))
    with_history, without = _trial(train, test, slice(None)), _trial(train, test, ~is_history)
    blocks, _ = spatial_blocks(test.x, test.y, test.landslide, test.unit)
    return with_history.gain_over(without, blocks).low > 0


def _trial(train: Samples, test: Samples, columns: Array | slice) -> Ranking:
    is_landslide = train.is_landslide
    class_weight = np.where(is_landslide, train.weight[is_landslide].sum(), train.weight[~is_landslide].sum())
    forest = Forest(40, min_samples_leaf=5, max_samples=0.5, n_jobs=1, random_state=0)
    forest.fit(train.values[:, columns], is_landslide, train.weight / class_weight)
    scores = forest.predict_proba(test.values[:, columns])[:, 1]
    return Ranking(scores, test.is_landslide, test.weight, np.zeros(scores.size))


def training_period(samples: Samples, notes: Notes) -> int:
    """The first period with the fullest history, among those with landslides and a later one to test."""
    history = samples.values[:, [factor.is_history for factor in samples.factors]]
    active = np.flatnonzero(samples.landslides_per_period() >= FEWEST_LANDSLIDES)
    candidates = active[:-1] if active.size > 1 else np.unique(samples.period[samples.is_landslide])
    known_factors = [np.isfinite(history[samples.period == period]).any(axis=0).sum() for period in candidates]
    period = int(candidates[np.argmax(known_factors)])
    reason = f"unknown for {samples.periods[period].name}, the training year: none has five whole years before it"
    notes.tally("warning", "history", history.shape[1] - max(known_factors), "factor", reason)
    return period
