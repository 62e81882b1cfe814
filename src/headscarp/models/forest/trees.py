"""How fitted trees are laid out in arrays."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from headscarp.core.arrays import Array

# A number goes left if (code + kind) mod 256 <= limit, so that kind 1 wraps the missing code round to the left.
MISSING_RIGHT, MISSING_LEFT, CATEGORY, LEAF = 0, 1, 2, 3

# `link` is a number split's left child (the right one follows it), a category split's row in `subsets`, or a
# leaf's share of the second class. Shares are whole numbers, so their sum does not depend on its order.
NODE = np.dtype([("kind", "u1"), ("limit", "u1"), ("factor", "<u2"), ("link", "<u4")])
WHOLE_SHARE = 1 << 16
MAX_TREES = (1 << 16) - 1
MAX_FACTORS = 1 << 16

# A row of `subsets` holds a bit for each code that goes left, in four words, and then the left child.
SUBSET_CHILD = 4


@dataclass(frozen=True)
class Trees:
    """All trees end to end. Links count from the start of their own tree.

    Attributes
    ----------
    nodes : ndarray of NODE
        Each tree's nodes, root first.
    subsets : ndarray of int64, shape (category splits, 5)
        The codes that go left at each category split, and its left child.
    starts : ndarray of int64, shape (trees + 1, 2)
        Where each tree begins in `nodes` and in `subsets`. The last row is where they end.
    """

    nodes: Array
    subsets: Array
    starts: Array

    @classmethod
    def join(cls, grown: list[tuple[Array, Array]]) -> "Trees":
        """Put single trees end to end.

        Parameters
        ----------
        grown : list of (ndarray, ndarray)
            Each tree's nodes and subsets, as `Grower.grow` gives them.

        Returns
        -------
        Trees
        """
        sizes = [(0, 0)] + [(len(nodes), len(subsets)) for nodes, subsets in grown]
        words = np.concatenate([nodes.view(np.int64) for nodes, _ in grown])  # records copy field by field
        all_subsets = np.concatenate([subsets for _, subsets in grown])
        return cls(words.view(NODE), all_subsets, starts=np.cumsum(sizes, axis=0))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def are_sound(self, factors: int) -> bool:
        """Check that the kernels, which check no bounds, can safely walk these arrays.

        Parameters
        ----------
        factors : int
            The number of factors that the model takes.

        Returns
        -------
        bool
        """
        starts = self.starts
        laid_out = (
            (self.nodes.dtype, self.subsets.dtype, starts.dtype) == (NODE, np.dtype(np.int64), np.dtype(np.int64))
            and (self.nodes.ndim, self.subsets.shape[1:], starts.shape[1:]) == (1, (SUBSET_CHILD + 1,), (2,))
            and 0 < len(self) <= MAX_TREES
            and starts[0].tolist() == [0, 0]
            and starts[-1].tolist() == [len(self.nodes), len(self.subsets)]
            and bool((starts[1:] >= starts[:-1]).all())
        )
        return laid_out and all(
            _is_tree(self.nodes[first[0] : last[0]], self.subsets[first[1] : last[1]], factors)
            for first, last in pairwise(starts)
        )


def _is_tree(nodes: Array, subsets: Array, factors: int) -> bool:
    """Whether every link stays in bounds, and every node but the root has one parent, which comes before it."""
    kind = nodes["kind"]
    link = nodes["link"].astype(np.int64)
    by_category = kind == CATEGORY
    if (kind > LEAF).any() or (nodes["factor"] >= factors).any() or (link[by_category] >= len(subsets)).any():
        return False
    link[by_category] = subsets[link[by_category], SUBSET_CHILD]
    splits = np.flatnonzero(kind != LEAF)
    left_children = link[splits]
    leaf_shares = link[kind == LEAF]
    return (
        len(nodes) == 2 * len(splits) + 1
        and np.array_equal(np.sort(left_children), np.arange(1, len(nodes), 2))
        and bool((left_children > splits).all() and (leaf_shares <= WHOLE_SHARE).all())
    )
