"""Which factors a model leans on, how its score follows them, and what drives it at one place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from headscarp.core.arrays import Array
from headscarp.core.tasks import run_tasks
from headscarp.factors import Factor
from headscarp.models.roc import auc
from headscarp.sampling import Samples
from headscarp.verification.holdout import HeldOut

_RELATED = 0.6  # the mean rank correlation within a group
_ROWS = 1200  # of each class, in each fold
_STEPS = 12


@dataclass(frozen=True)
class Importance:
    """What the held-out AUC loses when some related factors are shuffled together. The first tells most alone."""

    factors: list[str]
    loss: float
    spread: float  # between folds


@dataclass(frozen=True)
class Response:
    """Along one factor: the mean held-out score of the land, and its landslides as a multiple of the average rate."""

    factor: str
    values: list[float] | list[str]
    score: list[float]
    rate: list[float]


def drawn(samples: Samples, is_landslide: bool, count: int, rng: np.random.Generator) -> Array:
    """Rows of one class, drawn by weight, so that they can then count alike."""
    rows = np.flatnonzero(samples.is_landslide == is_landslide)
    return rng.choice(rows, count, p=samples.weight[rows] / samples.weight[rows].sum())


def related_groups(samples: Samples) -> list[list[int]]:
    """Shuffling one of two like factors would show neither to matter, so they go together; as does all rain."""
    rng = np.random.default_rng(0)
    ground, slides = (
        np.nan_to_num(samples.values[drawn(samples, is_landslide, 2 * _ROWS, rng)]) for is_landslide in (False, True)
    )
    noise = rng.random(ground.shape)  # breaks ties at random
    ranks = np.array([np.lexsort(pair).argsort() for pair in zip(noise.T, ground.T, strict=True)])
    apart = 1 - np.abs(np.atleast_2d(np.corrcoef(ranks)))
    family = np.array(
        [
            factor.kind
            if factor.kind == "rain"
            else factor.origin
            if factor.origin == "history"
            else factor.of or factor.name
            for factor in samples.factors
        ]
    )
    alone = np.array([factor.kind in {"category", "rain"} for factor in samples.factors])
    apart[alone] = apart[:, alone] = 1
    apart[family[:, None] == family] = 0
    if len(apart) == 1:
        return [[0]]
    group = hierarchy.fcluster(
        hierarchy.linkage(apart[np.triu_indices(len(apart), 1)].clip(0), "average"), 1 - _RELATED, "distance"
    )
    labels = np.arange(4 * _ROWS) < 2 * _ROWS
    telling = [abs(auc(column, labels) - 0.5) for column in np.vstack([slides, ground]).T]
    return [
        sorted(np.flatnonzero(group == number).tolist(), key=lambda index: -telling[index])
        for number in np.unique(group)
    ]


def importances(samples: Samples, test: HeldOut, groups: Sequence[list[int]]) -> list[Importance]:
    def losses(fold: int) -> list[float]:
        rng, own = np.random.default_rng(fold), samples.where(test.rows[test.fold == fold])
        table = own.values[np.concatenate([drawn(own, is_landslide, _ROWS, rng) for is_landslide in (True, False)])]
        stand_ins, tables = own.values[drawn(own, False, 2 * _ROWS, rng)], np.tile(table, (len(groups) + 1, 1, 1))
        for shuffled, group in zip(tables[1:], groups, strict=True):
            shuffled[:, group] = stand_ins[:, group]
        scores = test.models[fold].predict_proba(np.vstack(list(tables)))[:, 1].reshape(len(tables), -1)
        whole, *rest = (auc(row, np.arange(2 * _ROWS) < _ROWS) for row in scores)
        return [whole - value for value in rest]

    found = np.array(run_tasks(losses, range(len(test.models)), "Importance")).T
    rows = (
        Importance([samples.factors[index].name for index in group], float(loss.mean()), float(loss.std()))
        for group, loss in zip(groups, found, strict=True)
    )
    return sorted(rows, key=lambda row: -row.loss)


def response(samples: Samples, test: HeldOut, name: str) -> Response:
    factor, rows = next(factor for factor in samples.factors if factor.name == name), samples.where(test.rows)
    known = ~np.isnan(rows.column(name))
    values, is_landslide, weight, score = (
        rows.column(name)[known],
        rows.is_landslide[known],
        rows.weight[known],
        test.scores[known],
    )
    if factor.kind == "category":
        codes, step = np.unique(values, return_inverse=True)
    else:
        step = (
            np.searchsorted(np.unique(np.quantile(values[~is_landslide], np.arange(1, _STEPS) / _STEPS)), values)
            if (~is_landslide).any()
            else is_landslide * 0
        )
    land, slides, scores, middles = (
        np.bincount(step, part)
        for part in (
            weight * ~is_landslide,
            weight * is_landslide,
            weight * ~is_landslide * score,
            weight * ~is_landslide * values,
        )
    )
    shown = np.sort(np.argsort(-land, kind="stable")[: min(_STEPS, np.count_nonzero(land))])
    rate = slides[shown] / land[shown] * land.sum() / max(slides.sum(), 1e-300)
    places = (
        [factor.label(code) for code in codes[shown]]
        if factor.kind == "category"
        else (middles[shown] / land[shown]).tolist()
    )
    return Response(name, places, (scores[shown] / land[shown]).tolist(), rate.tolist())


def drivers(
    model: Any, factors: Sequence[Factor], groups: Sequence[list[int]], place: Array, ordinary: Array
) -> list[dict[str, Any]]:
    """For each group: the place's score, less its mean score with that group's values from `ordinary` ground."""
    score, rows = float(model.predict_proba(place[None])[0, 1]), []
    for group in groups:
        table, first = np.tile(place, (len(ordinary), 1)), factors[group[0]]
        table[:, group] = ordinary[:, group]
        effect = score - float(model.predict_proba(table)[:, 1].mean())
        rows.append(
            {
                "factor": first.name,
                "value": first.label(place[group[0]]),
                "effect": effect,
                "with": [factors[index].name for index in group[1:]],
            }
        )
    return sorted(rows, key=lambda row: -abs(row["effect"]))
