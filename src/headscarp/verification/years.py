"""The second paper's test: train on one year, then predict each later one without refitting."""

from dataclasses import replace
from typing import Any

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.notes import Notes
from headscarp.sampling import Samples
from headscarp.verification.holdout import threshold_of
from headscarp.verification.learner import Learner
from headscarp.verification.trials import measures

_NAMES = {
    "overall_accuracy": "accuracy",
    "users_accuracy_landslide": "precision",
    "producers_accuracy_landslide": "recall",
    "kappa": "kappa",
    "auc": "auc",
}


def training_period(samples: Samples, notes: Notes) -> int:
    """The first period with the fullest history, among those with landslides and a later one to test."""
    history = samples.values[:, [factor.origin == "history" for factor in samples.factors]]
    active = np.flatnonzero(samples.landslides_per_period() >= 3)
    candidates = active[:-1] if active.size > 1 else np.unique(samples.period[samples.is_landslide])
    known = [np.isfinite(history[samples.period == period]).any(axis=0).sum() for period in candidates]
    period = int(candidates[np.argmax(known)])
    if max(known) < history.shape[1]:
        rest = f"unknown for {samples.periods[period].name}, the training year: none has five whole years before it"
        notes.tally("warning", "history", history.shape[1] - max(known), "factor", rest)
    return period


def yearly_skill(
    learner: Learner, baseline: Learner, samples: Samples
) -> tuple[list[dict[str, Any]], dict[int, tuple[Samples, Array]]]:
    """Rows for each year, model and balance; and each later year's units with whether the model flagged them."""
    assert learner.period is not None
    plain = [factor.name for factor in samples.factors if factor.origin != "history"]
    rows, flags = [], {}
    for name, one, table in (("history", learner, samples), ("baseline", baseline, samples.with_factors(plain))):
        fitted, tests = one.fit(table), {(learner.period, "1:1"): one.halves(table)[1]}
        for period in np.unique(table.period[table.is_landslide & (table.period > learner.period)]).tolist():
            year = table.where(table.period == period)
            tests |= {(period, "1:1"): year.at_ratio(1, 0, learner.seed), (period, "all units"): year}
        for (period, balance), test in tests.items():
            if test.is_landslide.all() or not test.is_landslide.any():
                continue
            score = fitted.predict_proba(test.values)[:, 1]
            found = measures(score, test.is_landslide, threshold_of(fitted))
            since = samples.periods[period].span[0].year - samples.periods[learner.period].span[0].year
            about = {
                "year": samples.periods[period].name,
                "years_since": since,
                "model": name,
                "factors": len(table.factors),
                "balance": balance,
            }
            rows.append(
                about
                | {"units": int(test.is_landslide.size), "failed": int(test.is_landslide.sum())}
                | {new: found[old] for old, new in _NAMES.items()}
            )
            if name == "history" and balance == "all units":
                flags[period] = replace(test, values=test.values[:, :0]), score >= threshold_of(fitted)
    return rows, flags
