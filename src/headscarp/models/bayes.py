"""A Bayes network on factors cut into intervals by minimum description length."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit, gammaln, xlogy

from headscarp.core.arrays import Array
from headscarp.models.base import Classifier
from headscarp.models.forest.bins import CODES, MISSING, Bins


class BayesNetwork(Classifier):
    """The class is every factor's parent. K2 search adds earlier factors, up to `max_parents` in all; at 1 that is
    naive Bayes. Each count starts at `prior`. A missing value takes the commonest state.
    """

    bins_: Bins
    states_: Array  # factors x codes
    parents_: Array  # factors x factors flags
    evidence_: Array  # each factor's table of log-odds, end to end

    def __init__(
        self, *, max_parents: int = 1, prior: float = 0.5, categorical_features: Sequence[int] | None = None
    ) -> None:
        self.max_parents = max_parents
        self.prior = prior
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, is_landslide, weight = self._training(X, y, sample_weight)
        self.bins_ = Bins.fit(table, self._category_mask())
        codes = self.bins_.encode(table.T)
        counts = (
            np.bincount(column * np.intp(2) + is_landslide, weight, 2 * CODES).reshape(CODES, 2) for column in codes
        )
        self.states_ = np.array([_states(*pair) for pair in zip(counts, self.bins_.is_category, strict=True)])
        states = np.take_along_axis(self.states_, codes, axis=1)
        self.parents_, tables = np.zeros((len(codes),) * 2, bool), []

        def counted(factor: int) -> Array:
            """Parents' states x own state x class."""
            cell, size = self._cell(factor, states)
            found = np.bincount(cell * 2 + is_landslide, weight, 2 * size) + self.prior
            return found.reshape(-1, int(self.states_[factor].max()) + 1, 2)

        for factor, parents in enumerate(self.parents_):
            for _ in range(self.max_parents - 1):
                scores = {-1: _log_evidence(counted(factor), self.prior)}
                for other in np.flatnonzero(~parents[:factor]).tolist():
                    parents[other] = True
                    scores[other] = _log_evidence(counted(factor), self.prior)
                    parents[other] = False
                if (best := max(scores, key=scores.__getitem__)) < 0:
                    break
                parents[best] = True
            found = counted(factor)
            tables.append(np.diff(np.log(found / found.sum(axis=1, keepdims=True))).ravel())
        self.evidence_ = np.concatenate(tables)
        self.log_odds_ = float(
            np.log((weight[is_landslide].sum() + self.prior) / (weight[~is_landslide].sum() + self.prior))
        )
        return self

    def is_sound(self) -> bool:
        factors = self.n_features_in_
        laid_out = (self.states_.shape, self.parents_.shape, self.states_.dtype.str) == (
            (factors, CODES),
            (factors, factors),
            "|u1",
        )
        return (
            laid_out and self.bins_.are_sound(factors) and self._share(np.zeros((1, factors), np.float32)).shape == (1,)
        )

    def _cell(self, factor: int, states: Array) -> tuple[Array, int]:
        """Each row's place in a factor's table, and the table's size."""
        family = [*np.flatnonzero(self.parents_[factor]), factor]
        sizes = (self.states_[family].max(axis=1).astype(int) + 1).tolist()
        return np.asarray(np.ravel_multi_index(tuple(states[family]), sizes)), int(np.prod(sizes))

    def _share(self, table: Array) -> Array:
        states = np.take_along_axis(self.states_, self.bins_.encode(table.T), axis=1)
        log_odds, start = np.full(len(table), self.log_odds_), 0
        for factor in range(len(states)):
            cell, size = self._cell(factor, states)
            log_odds += self.evidence_[start + cell]
            start += size
        return np.asarray(expit(log_odds))


def _states(counts: Array, is_category: bool) -> Array:
    """The state of each code, from its weight of each class."""
    seen = np.flatnonzero(counts[:MISSING].sum(axis=1))
    starts = seen[1:] if is_category else seen[_cuts(counts[seen])]
    states = np.searchsorted(starts, np.arange(CODES), side="right")
    states[MISSING] = np.bincount(states[:MISSING], counts[:MISSING].sum(axis=1)).argmax()
    return states.astype(np.uint8)


def _cuts(counts: Array) -> list[int]:
    """Cut where entropy falls most, for as long as the fall pays for describing the cut (Fayyad and Irani, 1993)."""
    if len(counts) < 2:
        return []
    whole, left = counts.sum(axis=0), np.cumsum(counts, axis=0)[:-1]
    right = np.maximum(whole - left, 0)
    best = int((_bits(left) + _bits(right)).argmin())
    parts = np.array([whole, left[best], right[best]])
    bits, classes = _bits(parts), np.count_nonzero(parts > 1e-9, axis=1)
    price = (
        np.log2(max(whole.sum() - 1, 1))
        + np.log2(3 ** classes[0] - 2)
        - (classes * bits / np.maximum(parts.sum(axis=1), 1e-300)) @ [1, -1, -1]
    )
    if bits[0] - bits[1] - bits[2] <= price:
        return []
    return [*_cuts(counts[: best + 1]), best + 1, *(best + 1 + cut for cut in _cuts(counts[best + 1 :]))]


def _bits(counts: Array) -> Array:
    """Entropy times weight, for rows of two counts."""
    totals = counts.sum(axis=1)
    return np.asarray((xlogy(totals, totals) - xlogy(counts, counts).sum(axis=1)) / np.log(2))


def _log_evidence(counts: Array, prior: float) -> float:
    """K2's Bayesian score of one table, whose counts include the prior."""
    return float(
        (gammaln(counts) - gammaln(prior)).sum()
        - (gammaln(counts.sum(axis=1)) - gammaln(prior * counts.shape[1])).sum()
    )
