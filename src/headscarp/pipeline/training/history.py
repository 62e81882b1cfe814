"""Choices about the years before a period: whether they help, and which year to train on."""

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.notes import Notes
from headscarp.folds import spatial_blocks
from headscarp.models import Forest
from headscarp.models.roc import Ranking
from headscarp.pipeline.sampling.samples import FEWEST_LANDSLIDES, Samples

_TRIAL_ROWS = 3000  # of each class, at most
_FEWEST_TRIAL_ROWS = 10
_EARLIER_SHARE = 0.67  # of the landslide rows


def history_helps(samples: Samples) -> bool:
    """Test whether the history factors improve the prediction of later periods.

    Two small forests, with history and without, learn from the periods that hold about the first two thirds of the
    landslide rows. Their areas under the ROC curve are compared on the rest.

    Parameters
    ----------
    samples : Samples
        Training rows only, since this is a choice of model.

    Returns
    -------
    bool
        Whether the whole interval of the gain, over spatial blocks, lies above 0. False if there is no history, or too
        few rows to tell.
    """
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
    """Choose the one period to train on, for a recipe that trains on a single year as Huang and Lu (2021) do.

    It is the first with the fullest history, among those with `FEWEST_LANDSLIDES` and a later such period to test. If
    there is none, any period with a landslide will do.

    Parameters
    ----------
    samples : Samples
        The rows of all the periods.
    notes : Notes
        Gets a warning if some of that period's history is unknown.

    Returns
    -------
    int
        Its position in the samples' periods.

    References
    ----------
    Huang, Y.-M. and Lu, S.-W. (2021). Water 13(23), 3348. doi:10.3390/w13233348
    """
    history = samples.values[:, [factor.is_history for factor in samples.factors]]
    active = np.flatnonzero(samples.landslides_per_period() >= FEWEST_LANDSLIDES)
    candidates = active[:-1] if active.size > 1 else np.unique(samples.period[samples.is_landslide])
    known_factors = [np.isfinite(history[samples.period == period]).any(axis=0).sum() for period in candidates]
    period = int(candidates[np.argmax(known_factors)])
    reason = f"unknown for {samples.periods[period].name}, the training year: none has five whole years before it"
    notes.tally("warning", "history", history.shape[1] - max(known_factors), "factor", reason)
    return period
