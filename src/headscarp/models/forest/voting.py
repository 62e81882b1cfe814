"""Send rows down the trees, 64 at a time.

A *pack* of 64 rows goes down together, as a bit mask that each split divides in two. Neighbouring cells of a map
share most of their path, so a pack costs little more than a few single rows. Packs descend level by level, sorted
by the kind of node they wait at, which leaves the processor no branch to guess.
"""

import numpy as np

from headscarp.arrays import Array, kernel, step
from headscarp.models.forest.lanes import LANES, add_where, at_most, lowest_bit
from headscarp.models.forest.trees import CATEGORY, LEAF, SUBSET_CHILD, WHOLE_SHARE, Trees

_BATCH = 512  # packs that share one walk through a tree, while it is in the cache
_ROOM = _BATCH * LANES + 1  # a level holds each row at most once


def vote(trees: Trees, packs: Array, wanted: Array) -> Array:
    """The trees' mean share for each row of `packs` (packs x factors x 64) whose bit is set in `wanted`."""
    sums = np.zeros((len(packs), LANES), np.uint32)
    queues = np.empty((4, _ROOM, 2), np.int64)
    for start in range(0, len(packs), _BATCH):
        part = slice(start, start + _BATCH)
        _vote(trees.nodes, trees.subsets, trees.starts, packs[part], wanted[part], sums[part], queues)
    return sums / (len(trees) * WHOLE_SHARE)


@step
def _push(queue: Array, size: int, node: int, pack: int, mask: int) -> int:
    """Queue a pack's rows at a node, unless there are none."""
    place = np.uint64(size)
    queue[place, 0], queue[place, 1] = node * _BATCH + pack, mask
    return size + (mask != 0)


@step
def _waiting(queue: Array, index: int) -> tuple[int, int, int]:
    word = queue[index, 0] & 0xFFFFFFFFFFFF
    return word // _BATCH, word % _BATCH, queue[index, 1]


@step
def _sort_by_kind(nodes: Array, queues: Array, size: int) -> tuple[int, int, int]:
    numbers = categories = leaves = 0
    for index in range(size):
        word, mask = queues[0, index, 0], queues[0, index, 1]
        node = nodes[np.uint64(word) // np.uint64(_BATCH)]
        kind = node["kind"]
        place = numbers if kind < CATEGORY else leaves
        place = categories if kind == CATEGORY else place
        queues[max(kind, 1), np.uint64(place), 0], queues[max(kind, 1), np.uint64(place), 1] = word, mask
        numbers += kind < CATEGORY
        categories += kind == CATEGORY
        leaves += (kind == LEAF) & (node["link"] != 0)
    return numbers, categories, leaves


@step
def _split_numbers(nodes: Array, packs: Array, queue: Array, count: int, below: Array) -> int:
    size = 0
    for index in range(count):
        place, pack, mask = _waiting(queue, index)
        node = nodes[place]
        left = at_most(packs, (pack * packs.shape[1] + node["factor"]) * LANES, node["kind"], node["limit"])
        size = _push(below, size, node["link"], pack, mask & left)
        size = _push(below, size, node["link"] + 1, pack, mask & ~left)
    return size


@step
def _split_categories(
    nodes: Array, subsets: Array, packs: Array, queue: Array, count: int, below: Array, size: int
) -> int:
    for index in range(count):
        place, pack, mask = _waiting(queue, index)
        factor, subset = nodes[place]["factor"], subsets[nodes[place]["link"]]
        left, rest = 0, mask
        while rest:  # once for each category in the pack
            code = np.int64(packs[pack, factor, lowest_bit(rest)])
            same = at_most(packs, (pack * packs.shape[1] + factor) * LANES, -code, 0)
            left |= same & -((subset[code >> 6] >> (code & 63)) & 1)
            rest &= ~same
        size = _push(below, size, subset[SUBSET_CHILD], pack, mask & left)
        size = _push(below, size, subset[SUBSET_CHILD] + 1, pack, mask & ~left)
    return size


@kernel
def _vote(nodes: Array, subsets: Array, starts: Array, packs: Array, wanted: Array, sums: Array, queues: Array) -> None:
    arrived, at_numbers, at_categories, at_leaves = queues[0], queues[1], queues[CATEGORY], queues[LEAF]
    for tree in range(len(starts) - 1):
        own_nodes, own_subsets = nodes[starts[tree, 0] :], subsets[starts[tree, 1] :]
        size = 0
        for pack in range(len(packs)):
            size = _push(arrived, size, 0, pack, wanted[pack])
        while size:
            numbers, categories, leaves = _sort_by_kind(own_nodes, queues, size)
            for index in range(leaves):
                place, pack, mask = _waiting(at_leaves, index)
                add_where(sums, pack * LANES, mask, own_nodes[place]["link"])
            size = _split_numbers(own_nodes, packs, at_numbers, numbers, arrived)
            size = _split_categories(own_nodes, own_subsets, packs, at_categories, categories, arrived, size)
