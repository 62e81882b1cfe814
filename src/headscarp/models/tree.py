"""One pruned gain-ratio decision tree, after C4.5, on the forest's tree code."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import betaincinv

from headscarp.core.arrays import Array, kernel
from headscarp.models.forest.bins import Bins
from headscarp.models.forest.growing import Grower
from headscarp.models.forest.splits import BITS, MAX_DRAWS
from headscarp.models.forest.trees import CATEGORY, LEAF, SUBSET_CHILD, WHOLE_SHARE, Trees
from headscarp.models.forest.voter import Voter

_MOST_DRAWS_PER_ROW = 32  # the tree code counts in whole draws, so a row's weight is counted in this many parts


class Tree(Voter):
    """A decision tree after C4.5, with the defaults of WEKA's J48 that Lai and Tsai (2019) used.

    Splits are chosen by gain ratio. Unlike in C4.5, a category is split in two, and a leaf's share has Laplace's
    correction.

    Parameters
    ----------
    confidence : float, default 0.25
        A split is undone where the upper limit of the error, at this confidence, does not fall. Lower prunes more.
    min_samples_leaf : float, default 2
        The least weight in a leaf, with the rows' mean weight as 1.
    categorical_features : sequence of int, optional
        The columns that hold category codes.

    References
    ----------
    Quinlan, J. R. (1993). C4.5: Programs for Machine Learning. Morgan Kaufmann.

    Lai, J.-S. and Tsai, F. (2019). Sensors 19(17), 3717. doi:10.3390/s19173717
    """

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_samples_leaf: float = 2,
        categorical_features: Sequence[int] | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree and prune it.

        Parameters
        ----------
        X : array_like of shape (rows, factors)
            The factors. NaN is a missing value.
        y : array_like of shape (rows,)
            True or 1 for a landslide.
        sample_weight : array_like of shape (rows,), optional
            Relative weights. They are counted in steps of 1/32 of their mean, or coarser above 65,535 rows.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If there are more than 2,097,151 rows.
        """
        table, is_landslide, weight = self._training_data(X, y, sample_weight)
        draws_wanted = _MOST_DRAWS_PER_ROW if np.ptp(weight) else 1
        draws_per_row = min(draws_wanted, MAX_DRAWS // len(table))
        if not draws_per_row:
            raise ValueError(f"A tree takes at most {MAX_DRAWS:,} rows.")
        draws = draws_per_row * len(table)

        self.bins_ = Bins.fit(table, self._category_mask())
        grower = Grower(
            self.bins_.encode(table.T),
            is_landslide,
            self.bins_.is_category,
            weights=None,
            draws=draws,
            tries=table.shape[1],
            min_rows=max(1, round(self.min_samples_leaf * draws_per_row)),
            entropy=True,
            ratio_unit=draws_per_row,
        )
        # Rounding the running total, and not each weight, keeps the sum at `draws`.
        running_draws = np.round(np.cumsum(weight) * draws / weight.sum())
        nodes, subsets = grower.grow(seed=0, counts=np.diff(running_draws, prepend=0))

        tallies = grower.tallies[: len(nodes)]
        node_weight = ((tallies >> BITS) & MAX_DRAWS) / draws_per_row
        landslide_weight = (tallies & MAX_DRAWS) / draws_per_row
        self.trees_ = Trees.join([_pruned(nodes, subsets, node_weight, landslide_weight, self.confidence)])
        return self


def _pruned(
    nodes: Array, subsets: Array, weight: Array, landslide_weight: Array, confidence: float
) -> tuple[Array, Array]:
    """The nodes and subsets that pessimistic pruning leaves, given the weight that reached each node."""
    by_category = nodes["kind"] == CATEGORY
    left_child = nodes["link"].astype(np.int64)
    left_child[by_category] = subsets[left_child[by_category], SUBSET_CHILD]

    misclassified = np.minimum(landslide_weight, weight - landslide_weight)
    upper_error_rate = betaincinv(misclassified + 1, weight - misclassified, 1 - confidence)
    is_split = nodes["kind"] != LEAF
    kept = _prune(left_child, is_split, weight * upper_error_rate)

    renumbered = np.cumsum(kept) - 1
    category_splits = is_split & by_category
    number_splits = is_split & ~by_category
    subsets[nodes["link"][category_splits], SUBSET_CHILD] = renumbered[left_child[category_splits]]
    nodes["link"][number_splits] = renumbered[left_child[number_splits]]

    laplace_share = np.round(WHOLE_SHARE * (landslide_weight + 1) / (weight + 2))
    nodes["kind"][~is_split] = LEAF
    nodes["link"][~is_split] = laplace_share[~is_split]
    return nodes[kept], subsets


@kernel
def _prune(left_child: Array, is_split: Array, errors: Array) -> Array:
    """From the leaves up, undo each split that does not lower the errors, by clearing it in `is_split`.

    Returns whether each node is still reached.
    """
    for node in range(is_split.size - 1, -1, -1):
        if is_split[node]:
            errors_below = errors[left_child[node]] + errors[left_child[node] + 1]
            is_split[node] = errors_below + 0.1 < errors[node]
            errors[node] = errors_below if is_split[node] else errors[node]
    kept = np.zeros(is_split.size, np.bool_)
    kept[0] = True
    for node in range(is_split.size):
        is_split[node] &= kept[node]
        if is_split[node]:
            kept[left_child[node]] = kept[left_child[node] + 1] = True
    return kept
