"""Send rows down the trees, 64 at a time.

A *pack* of 64 rows goes down together, as a bit mask that each split divides in two. Neighbouring cells of a map
share most of their path, so a pack costs little more than a few single rows. Packs descend level by level, sorted
by the kind of node they wait at, which leaves the processor no branch to guess.
"""

import numpy as np

from headscarp.core.arrays import Array, lean_kernel, step
from headscarp.models.forest.lanes import LANES, add_where, aligned_zeros, at_most, lowest_bit
from headscarp.models.forest.trees import CATEGORY, LEAF, SUBSET_CHILD, WHOLE_SHARE, Trees

_BATCH = 128  # packs that share one walk through a tree, while it is in the cache
_ROOM = _BATCH * LANES + 1  # a level holds each row at most once


def vote(trees: Trees, packs: Array, wanted: Array) -> Array:
    """Average the trees' leaves, for packs of 64 rows.

    Parameters
    ----------
    trees : Trees
        Sound ones: no bounds are checked.
    packs : ndarray of uint8, shape (packs, factors, 64)
        The rows' codes, in one contiguous array.
    wanted : ndarray of int64, shape (packs,)
        A bit for each row that is to be scored.

    Returns
    -------
    ndarray of shape (packs, 64)
        The trees' mean share of the second class; 0 for a row that is not wanted.
    """
    sums = aligned_zeros((len(packs), LANES), np.uint32)
    queues = np.empty((4, 2 * _ROOM), np.int64)
    for start in range(0, len(packs), _BATCH):
        part = slice(start, start + _BATCH)
        _vote(trees.nodes, trees.subsets, trees.starts, packs[part], wanted[part], sums[part], queues)
    return sums / (len(trees) * WHOLE_SHARE)


@step
def _push(queue: Array, size: int, place: int, mask: int, wanted: bool) -> int:
    """Queue a pack's rows at a node: `place` is node * _BATCH + pack. What is not wanted is overwritten next."""
    queue[np.uint64(size)], queue[np.uint64(size + 1)] = place, mask
    return size + 2 * wanted


@step
def _waiting(queue: Array, index: int) -> tuple[int, int, int]:
    """The node, the pack and the mask of rows of one item in a queue. In the queue of leaves, the node is its share."""
    place = queue[2 * index] & 0xFFFFFFFFFFFF
    return place // _BATCH, place % _BATCH, queue[2 * index + 1]


@step
def _descend(below: Array, size: int, child: int, pack: int, mask: int, left: int) -> int:
    """Queue a pack's rows at the two children of a node. `left` has a bit for each row that goes left."""
    size = _push(below, size, child * _BATCH + pack, mask & left, mask & left != 0)
    return _push(below, size, (child + 1) * _BATCH + pack, mask & ~left, mask & ~left != 0)


@step
def _sort_by_kind(
    nodes: Array, arrived: Array, size: int, at_categories: Array, at_leaves: Array
) -> tuple[int, int, int]:
    """Move packs at categories and at leaves to their own queues. Leaves with a share of 0 add nothing.

    Returns how many wait at number splits (still in `arrived`), at category splits and at leaves.
    """
    numbers = categories = leaves = 0
    for index in range(size // 2):
        place, mask = arrived[2 * index], arrived[2 * index + 1]
        node = nodes[_waiting(arrived, index)[0]]
        kind, link = node["kind"], node["link"]
        numbers = _push(arrived, numbers, place, mask, kind < CATEGORY)
        leaves = _push(at_leaves, leaves, link * _BATCH + place % _BATCH, mask, (kind == LEAF) & (link != 0))
        if at_categories.size:
            categories = _push(at_categories, categories, place, mask, kind == CATEGORY)
    return numbers // 2, categories // 2, leaves // 2


@step
def _split_numbers(nodes: Array, packs: Array, queue: Array, count: int, below: Array) -> int:
    """Send packs through their number splits to the level `below`, and return that queue's size."""
    size = 0
    for index in range(count):
        place, pack, mask = _waiting(queue, index)
        node = nodes[place]
        left = at_most(packs, (pack * packs.shape[1] + node["factor"]) * LANES, node["kind"], node["limit"])
        size = _descend(below, size, node["link"], pack, mask, left)
    return size


@step
def _split_categories(
    nodes: Array, subsets: Array, packs: Array, queue: Array, count: int, below: Array, size: int
) -> int:
    """Send packs through their category splits to the level `below`, and return that queue's new size."""
    for index in range(count):
        place, pack, mask = _waiting(queue, index)
        factor, subset = nodes[place]["factor"], subsets[nodes[place]["link"]]
        left, rest = 0, mask
        while rest:  # once for each category in the pack
            code = np.int64(packs[pack, factor, lowest_bit(rest)])
            same = at_most(packs, (pack * packs.shape[1] + factor) * LANES, -code, 0)
            goes_left = (subset[code >> 6] >> (code & 63)) & 1
            left |= same & -goes_left  # -1 has every bit set
            rest &= ~same
        size = _descend(below, size, subset[SUBSET_CHILD], pack, mask, left)
    return size


@lean_kernel
def _vote(nodes: Array, subsets: Array, starts: Array, packs: Array, wanted: Array, sums: Array, queues: Array) -> None:
    """For each tree, queue every pack at the root and go down level by level, adding leaves' shares to `sums`."""
    level, below = queues[0], queues[1]
    at_leaves = queues[2]
    category_room = queues.shape[1] if subsets.size else 0  # an empty queue tells `_sort_by_kind` to skip categories
    at_categories = queues[3][:category_room]
    for tree in range(len(starts) - 1):
        own_nodes, own_subsets = nodes[starts[tree, 0] :], subsets[starts[tree, 1] :]
        size = 0
        for pack in range(len(packs)):
            size = _push(level, size, pack, wanted[pack], wanted[pack] != 0)
        while size:
            numbers, categories, leaves = _sort_by_kind(own_nodes, level, size, at_categories, at_leaves)
            for index in range(leaves):
                share, pack, mask = _waiting(at_leaves, index)
                add_where(sums, pack * LANES, mask, share)
            size = _split_numbers(own_nodes, packs, level, numbers, below)
            size = _split_categories(own_nodes, own_subsets, packs, at_categories, categories, below, size)
            level, below = below, level
