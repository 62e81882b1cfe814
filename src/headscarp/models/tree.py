"""One pruned gain-ratio tree, after C4.5, on the forest's tree code."""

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

_FINEST = 32  # parts that a row's weight is counted in


class Tree(Voter):
    """Splits are chosen by gain ratio, and undone where the upper `confidence` limit of the error does not fall.

    `min_samples_leaf` is a weight, with the rows' mean weight as 1. Unlike in C4.5, a category is split in two, and
    a leaf's share has Laplace's correction.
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
        table, is_landslide, weight = self._training(X, y, sample_weight)
        unit = min(_FINEST if np.ptp(weight) else 1, MAX_DRAWS // len(table))
        if not unit:
            raise ValueError(f"A tree takes at most {MAX_DRAWS:,} rows.")
        draws, self.bins_ = unit * len(table), Bins.fit(table, self._category_mask())
        rules = {"tries": table.shape[1], "min_rows": max(1, round(self.min_samples_leaf * unit)), "ratio_unit": unit}
        grower = Grower(
            self.bins_.encode(table.T), is_landslide, self.bins_.is_category, None, draws=draws, entropy=True, **rules
        )
        counts = np.diff(np.round(np.cumsum(weight) * draws / weight.sum()), prepend=0)
        nodes, subsets = grower.grow(0, counts)
        tallies = grower.tallies[: len(nodes)]
        self.trees_ = Trees.join(
            [
                _pruned(
                    nodes, subsets, (tallies >> BITS & MAX_DRAWS) / unit, (tallies & MAX_DRAWS) / unit, self.confidence
                )
            ]
        )
        return self


def _pruned(nodes: Array, subsets: Array, weight: Array, hits: Array, confidence: float) -> tuple[Array, Array]:
    wrong, child, by_category = (
        np.minimum(hits, weight - hits),
        nodes["link"].astype(np.int64),
        nodes["kind"] == CATEGORY,
    )
    child[by_category] = subsets[child[by_category], SUBSET_CHILD]
    splits = nodes["kind"] != LEAF
    kept = _prune(child, splits, weight * betaincinv(wrong + 1, weight - wrong, 1 - confidence))
    renumbered = np.cumsum(kept) - 1
    by_category &= splits
    subsets[nodes["link"][by_category], SUBSET_CHILD] = renumbered[child[by_category]]
    nodes["link"][splits & ~by_category] = renumbered[child[splits & ~by_category]]
    nodes["kind"][~splits], nodes["link"][~splits] = LEAF, np.round(WHOLE_SHARE * (hits + 1) / (weight + 2))[~splits]
    return nodes[kept], subsets


@kernel
def _prune(child: Array, splits: Array, errors: Array) -> Array:
    """From the leaves up, undo each split that does not lower the errors. Returns the nodes still reached."""
    for node in range(splits.size - 1, -1, -1):
        if splits[node]:
            below = errors[child[node]] + errors[child[node] + 1]
            splits[node] = below + 0.1 < errors[node]
            errors[node] = below if splits[node] else errors[node]
    kept = np.zeros(splits.size, np.bool_)
    kept[0] = True
    for node in range(splits.size):
        splits[node] &= kept[node]
        if splits[node]:
            kept[child[node]] = kept[child[node] + 1] = True
    return kept
