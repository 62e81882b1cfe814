"""A Bayes network on factors cut into intervals by minimum description length (MDL)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit, gammaln, xlogy
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.models.base import Classifier
from headscarp.models.forest.bins import CODES, MISSING, Bins


class BayesNetwork(Classifier):
    """A Bayes network classifier, with the defaults of WEKA that Lai and Tsai (2019) used.

    A factor's *states* are a category's classes, or a number's intervals from supervised MDL discretisation. A missing
    value takes the commonest state. The class (landslide or not) is every factor's parent, and K2 search adds earlier
    factors.

    Parameters
    ----------
    max_parents : int, default 1
        The most parents of a factor, counting the class. At 1 this is naive Bayes.
    prior : float, default 0.5
        What each count starts at.
    categorical_features : sequence of int, optional
        The columns that hold category codes.

    Attributes
    ----------
    bins_ : Bins
        Turns values into codes.
    states_ : ndarray of uint8, shape (factors, 256)
        The state of each code.
    parents_ : ndarray of bool, shape (factors, factors)
        Each row flags one factor's parents.
    evidence_ : ndarray
        Each factor's table of the log-odds that its state adds, end to end.
    log_odds_ : float
        The log-odds of a landslide before any evidence.

    References
    ----------
    Cooper, G. F. and Herskovits, E. (1992). A Bayesian method for the induction of probabilistic networks from data.
    Machine Learning 9(4), 309-347.

    Fayyad, U. M. and Irani, K. B. (1993). Multi-interval discretization of continuous-valued attributes for
    classification learning. Proceedings of the 13th International Joint Conference on Artificial Intelligence.

    Lai, J.-S. and Tsai, F. (2019). Sensors 19(17), 3717. doi:10.3390/s19173717
    """

    bins_: Bins
    states_: Array
    parents_: Array
    evidence_: Array

    def __init__(
        self, *, max_parents: int = 1, prior: float = 0.5, categorical_features: Sequence[int] | None = None
    ) -> None:
        self.max_parents = max_parents
        self.prior = prior
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Discretise the factors, search for their parents, and count their tables.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            The factors. NaN is a missing value.
        y : array_like of shape (rows,)
            True or 1 for a landslide.
        sample_weight : array_like of shape (rows,), optional
            How many times each row counts.

        Returns
        -------
        self
        """
        table, is_landslide, weight = self._training_data(X, y, sample_weight)
        factors = table.shape[1]
        self.bins_ = Bins.fit(table, self._category_mask())
        codes = self.bins_.encode(table.T)
        self.states_ = np.empty((factors, CODES), np.uint8)
        for factor in range(factors):
            counts = _class_counts(codes[factor], CODES, is_landslide, weight)
            self.states_[factor] = _discretised(counts, self.bins_.is_category[factor])
        states = np.take_along_axis(self.states_, codes, axis=1)

        self.parents_ = np.zeros((factors, factors), bool)
        evidence = []
        for factor in range(factors):
            self._add_parents(factor, states, is_landslide, weight)
            counts = self._counts(factor, states, is_landslide, weight)
            log_likelihoods = np.log(counts / counts.sum(axis=1, keepdims=True))
            evidence.append(np.diff(log_likelihoods).ravel())
        self.evidence_ = np.concatenate(evidence)

        landslides = weight[is_landslide].sum() + self.prior
        non_landslides = weight[~is_landslide].sum() + self.prior
        self.log_odds_ = float(np.log(landslides / non_landslides))
        return self

    @override
    def is_sound(self) -> bool:
        factors = self.n_features_in_
        return (
            self.states_.shape == (factors, CODES)
            and self.states_.dtype == np.uint8
            and self.parents_.shape == (factors, factors)
            and self.bins_.are_sound(factors)
            and self._score_rows(np.zeros((1, factors), np.float32)).shape == (1,)
        )

    def _add_parents(self, factor: int, states: Array, is_landslide: Array, weight: Array) -> None:
        """K2 search: keep adding the earlier factor that raises the score most, for as long as one raises it."""
        parents = self.parents_[factor]

        def k2_score() -> float:
            return _log_marginal_likelihood(self._counts(factor, states, is_landslide, weight), self.prior)

        for _ in range(self.max_parents - 1):
            best_parent = None
            best_score = k2_score()
            for candidate in np.flatnonzero(~parents[:factor]):
                parents[candidate] = True
                score = k2_score()
                parents[candidate] = False
                if score > best_score:
                    best_parent, best_score = candidate, score
            if best_parent is None:
                break
            parents[best_parent] = True

    def _counts(self, factor: int, states: Array, is_landslide: Array, weight: Array) -> Array:
        """A factor's table of counts with the prior added: parents' states x own state x class."""
        position, size = self._table_position(factor, states)
        counts = _class_counts(position, size, is_landslide, weight) + self.prior
        own_states = int(self.states_[factor].max()) + 1
        return counts.reshape(-1, own_states, 2)

    def _table_position(self, factor: int, states: Array) -> tuple[Array, int]:
        """Each row's position in a factor's table, and the table's size."""
        family = [*np.flatnonzero(self.parents_[factor]), factor]
        state_counts = (self.states_[family].max(axis=1).astype(int) + 1).tolist()
        position = np.ravel_multi_index(tuple(states[family]), state_counts)
        return np.asarray(position), int(np.prod(state_counts))

    def _score_rows(self, table: Array) -> Array:
        states = np.take_along_axis(self.states_, self.bins_.encode(table.T), axis=1)
        log_odds = np.full(len(table), self.log_odds_)
        start = 0
        for factor in range(len(states)):
            position, size = self._table_position(factor, states)
            log_odds += self.evidence_[start + position]
            start += size
        return np.asarray(expit(log_odds))


def _class_counts(values: Array, size: int, is_landslide: Array, weight: Array) -> Array:
    """The weight of each class at each whole number below `size`, as size x 2."""
    position = values * np.intp(2) + is_landslide  # a plain 2 would let one-byte codes overflow
    return np.bincount(position, weight, 2 * size).reshape(size, 2)


def _discretised(counts: Array, is_category: bool) -> Array:
    """The state of each code, from its weight of each class."""
    code_weights = counts[:MISSING].sum(axis=1)
    seen = np.flatnonzero(code_weights)
    state_starts = seen[1:] if is_category else seen[_mdl_cuts(counts[seen])]
    states = np.searchsorted(state_starts, np.arange(CODES), side="right")
    states[MISSING] = np.bincount(states[:MISSING], code_weights).argmax()
    return states.astype(np.uint8)


def _mdl_cuts(counts: Array) -> list[int]:
    """Cut where entropy falls most, for as long as the fall pays for describing the cut (Fayyad and Irani, 1993).

    Returns the rows of `counts` at which a new interval starts.
    """
    if len(counts) < 2:
        return []
    whole = counts.sum(axis=0)
    left = np.cumsum(counts, axis=0)[:-1]
    right = np.maximum(whole - left, 0)
    best = int((_bits(left) + _bits(right)).argmin())

    parts = np.array([whole, left[best], right[best]])
    bits = _bits(parts)
    classes = np.count_nonzero(parts > 1e-9, axis=1)
    bits_saved = bits[0] - bits[1] - bits[2]
    classes_times_entropy = classes * bits / np.maximum(parts.sum(axis=1), 1e-300)
    bits_for_position = np.log2(max(whole.sum() - 1, 1))
    bits_spent = bits_for_position + np.log2(3 ** classes[0] - 2) - classes_times_entropy @ [1, -1, -1]
    if bits_saved <= bits_spent:
        return []

    cut = best + 1
    cuts_before = _mdl_cuts(counts[:cut])
    cuts_after = [cut + later for later in _mdl_cuts(counts[cut:])]
    return [*cuts_before, cut, *cuts_after]


def _bits(counts: Array) -> Array:
    """Entropy times weight, for rows of two counts."""
    totals = counts.sum(axis=1)
    return np.asarray((xlogy(totals, totals) - xlogy(counts, counts).sum(axis=1)) / np.log(2))


def _log_marginal_likelihood(counts: Array, prior: float) -> float:
    """K2's Bayesian score of one table, whose counts include the prior."""
    of_counts = (gammaln(counts) - gammaln(prior)).sum()
    of_totals = (gammaln(counts.sum(axis=1)) - gammaln(prior * counts.shape[1])).sum()
    return float(of_counts - of_totals)
