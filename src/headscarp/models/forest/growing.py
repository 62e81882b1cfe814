"""Grow one tree on a bootstrap sample of binned rows. Tallies, entries and merits are explained in `splits`."""

import numpy as np

from headscarp.core.arrays import Array, lean_kernel, step
from headscarp.models.forest.bins import CODES, MISSING
from headscarp.models.forest.lanes import FEW_LANES, aligned_zeros
from headscarp.models.forest.splits import (
    BITS,
    NO_CUT,
    ONE_ROW,
    as_gain_ratio,
    best_cut,
    draws_of,
    list_cuts,
    list_few_cuts,
    positives_of,
    rows_of,
    sort_by_share,
)
from headscarp.models.forest.trees import CATEGORY, LEAF, MISSING_LEFT, MISSING_RIGHT, NODE, SUBSET_CHILD, WHOLE_SHARE

# The rows of `lists`, the working space for one node. Codes and left tallies have two rows each: one for the best
# factor so far, and a spare one for the factor being tried.
_CODE_LISTS, _LEFT_LISTS, _HISTOGRAM, _NO_SUBSET = 0, 2, 4, 5
_LISTS = 6


class Grower:
    """Grows trees on one table, reusing its working arrays. Use one for each thread.

    Parameters
    ----------
    codes : ndarray of uint8, shape (factors, rows)
        From `Bins.encode`.
    labels : ndarray of bool, shape (rows,)
        Whether each row is of the second class.
    is_category : ndarray of bool, shape (factors,)
        Whether each factor holds category codes.
    weights : ndarray of shape (rows,) or None
        Rows are drawn in proportion to them. None if they are equal.
    draws : int
        The size of each bootstrap sample, up to `MAX_DRAWS`.
    tries : int
        Factors tried at each split.
    min_rows : int
        The fewest distinct rows in a leaf; with a `ratio_unit`, the fewest draws.
    entropy : bool
        Whether splits lower entropy, rather than Gini impurity.
    ratio_unit : int, default 0
        Above 0 it asks for C4.5's rules, with that many draws to a row of average weight. They need `entropy`.

    Attributes
    ----------
    tallies : ndarray of int64
        The tally of each node of the last tree.
    """

    def __init__(
        self,
        codes: Array,
        labels: Array,
        is_category: Array,
        weights: Array | None,
        *,
        draws: int,
        tries: int,
        min_rows: int,
        entropy: bool,
        ratio_unit: int = 0,
    ) -> None:
        self._codes = codes
        self._labels = labels.astype(np.uint8)
        self._draws = draws
        has_missing = (codes == MISSING).any(axis=1)
        n = np.arange(draws + 1.0) if entropy else np.empty(0)
        n_log_n = n * np.log(np.maximum(n, 1))
        self._rules = (is_category, has_missing, tries, min_rows, ratio_unit, n_log_n)

        self._cumulative = np.empty(0)
        self._guide = np.empty(0, np.uint32)
        if weights is not None:
            self._cumulative = np.cumsum(weights)
            self._cumulative /= self._cumulative[-1]
            even_steps = np.arange(labels.size) / labels.size
            self._guide = np.searchsorted(self._cumulative, even_steps, side="right").astype(np.uint32)

        rows = min(draws, labels.size)  # the most distinct rows that a tree can draw
        self._counts = np.zeros(labels.size, np.int32)
        self._picked = np.empty(rows + 1, np.uint32)
        self._drawn = np.empty((len(codes), rows), np.uint8)
        self._entries = np.empty((2, rows + 1), np.int64)
        self._pending = np.empty((rows + 1, 4), np.int64)
        self._nodes = np.empty(2 * rows, NODE)
        self.tallies = np.empty(2 * rows, np.int64)
        self._subsets = np.empty((rows if is_category.any() else 0, SUBSET_CHILD + 1), np.int64)

    def grow(self, seed: int, counts: Array | None = None) -> tuple[Array, Array]:
        """Grow one tree.

        Parameters
        ----------
        seed : int
            Settles the bootstrap sample, and the factors tried at each split.
        counts : ndarray of shape (rows,), optional
            How many times each row is drawn, in place of a bootstrap. They must sum to `draws`.

        Returns
        -------
        nodes, subsets : ndarray
            The tree, laid out as in `Trees`.
        """
        state = np.array([seed], np.uint64)
        if counts is None:
            _draw(state, self._draws, self._cumulative, self._guide, self._counts)
        else:
            self._counts[:] = counts
        total = _gather(self._codes, self._labels, self._counts, self._picked, self._drawn, self._entries[0])
        lists = aligned_zeros((_LISTS, CODES), np.int64)
        factor_order = np.arange(len(self._codes))
        work = self._entries, self._pending, self._nodes, self.tallies, self._subsets
        node_count, subset_count = _grow(state, self._drawn, total, *self._rules, lists, factor_order, *work)
        nodes = self._nodes[:node_count].view(np.int64).copy().view(NODE)  # records would copy field by field
        return nodes, self._subsets[:subset_count].copy()


@step
def _uniform(state: Array) -> float:
    """The next number from 0 up to 1, by SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(12))) * 2.0**-52


@lean_kernel
def _draw(state: Array, draws: int, cumulative: Array, guide: Array, counts: Array) -> None:
    """Count how often each row is drawn. The guide says where in `cumulative` to start looking."""
    for _ in range(draws):
        chance = _uniform(state)
        row = int(chance * counts.size)
        if guide.size:
            row = guide[row]
            for _ in range(3):  # it is nearly always this close, and these steps have no branch to guess
                row += cumulative[row] <= chance
            while cumulative[row] <= chance:
                row += 1
        counts[row] += 1


@lean_kernel
def _gather(codes: Array, labels: Array, counts: Array, picked: Array, drawn: Array, entries: Array) -> int:
    """Copy the drawn rows side by side, make their entries and return their tally. Leaves `counts` empty."""
    size = 0
    total = 0
    for row in range(counts.size):
        count = counts[row]
        entry = (count << BITS) + count * labels[row]
        picked[size] = row
        entries[size] = size * ONE_ROW + entry
        counts[row] = 0
        size += count > 0  # a row that was not drawn is overwritten next
        total += entry
    for factor in range(len(codes)):
        source, target = codes[factor], drawn[factor]
        for index in range(size):
            target[index] = source[picked[index]]
    return total + size * ONE_ROW


@step
def _is_final(tally: int, min_rows: int) -> bool:
    """Whether a node is all of one class, or too small to split."""
    return (positives_of(tally) == 0) | (positives_of(tally) == draws_of(tally)) | (rows_of(tally) < 2 * min_rows)


@step
def _set_node(nodes: Array, index: int, kind: int, limit: int, factor: int, link: int) -> None:
    node = nodes[index]
    node["kind"], node["limit"], node["factor"], node["link"] = kind, limit, factor, link


@step
def _set_leaf(nodes: Array, tallies: Array, index: int, tally: int) -> None:
    tallies[index] = tally
    _set_node(nodes, index, LEAF, 0, 0, int(positives_of(tally) * WHOLE_SHARE / draws_of(tally) + 0.5))


@step
def _number_rule(codes: Array, count: int, position: int, missing_left: bool, left_is_larger: bool) -> tuple[int, int]:
    """A number split's kind and limit. The cut lies midway through the empty bins between the two sides."""
    low = codes[position]  # the last code on the left
    high = MISSING  # the first on the right
    last = 0  # the greatest of all
    for index in range(count):
        high = min(high, codes[index] if codes[index] > low else MISSING)
        last = max(last, codes[index])
    limit = MISSING - 1 if high == MISSING else (low + high - 1) // 2
    if missing_left or (left_is_larger and last != MISSING):
        return MISSING_LEFT, limit + 1
    return MISSING_RIGHT, limit


@step
def _category_rule(codes: Array, count: int, position: int, left_is_larger: bool, subset: Array) -> None:
    """Fill in the codes that go left. Those that this node never saw follow the larger side."""
    for word in range(SUBSET_CHILD):
        subset[word] = -1 if left_is_larger else 0
    for index in range(count):
        if (index <= position) != left_is_larger:
            subset[codes[index] >> 6] ^= 1 << (codes[index] & 63)


@step
def _partition(column: Array, source: Array, target: Array, kind: int, limit: int, subset: Array) -> None:
    """Fill `target` from both ends. Writing each entry twice is cheaper than a branch that cannot be guessed."""
    low, high = np.uint64(0), np.uint64(source.size - 1)
    for index in range(source.size):
        entry = source[index]
        code = column[rows_of(entry)]
        left = np.uint64((subset[code >> 6] >> (code & 63)) & 1 if kind == CATEGORY else (code + kind) & 255 <= limit)
        target[low] = target[high] = entry
        low += left
        high -= np.uint64(1) - left


@step
def _best_split(
    state: Array,
    drawn: Array,
    entries: Array,
    total: int,
    is_category: Array,
    has_missing: Array,
    tries: int,
    min_rows: int,
    ratio_unit: int,
    n_log_n: Array,
    lists: Array,
    order: Array,
) -> tuple[int, int, int, int, int, bool]:
    """Try factors in random order, going past `tries` only while none can split the node.

    Returns the factor (or -1), the row of `lists` with its codes, their count, the cut's position among them,
    the left tally and whether missing values go left.
    """
    best = NO_CUT
    best_factor = -1
    best_count = 0
    best_extra = 0  # the tally of the missing values, if they go left
    spare = 0
    field = BITS if ratio_unit else 2 * BITS
    # C4.5 wants a twentieth on each side, up to 25 rows.
    least = max(min_rows, min(draws_of(total) // 20, 25 * ratio_unit))
    for tried in range(order.size):
        if tried >= tries and best != NO_CUT:
            break
        pick = tried + int(_uniform(state) * (order.size - tried))
        factor = order[pick]
        order[pick], order[tried] = order[tried], factor
        codes, lefts = lists[_CODE_LISTS + spare], lists[_LEFT_LISTS + spare]
        if entries.size <= FEW_LANES and not (is_category[factor] | has_missing[factor]):
            count = list_few_cuts(drawn[factor], entries, codes, lefts)
        else:
            count = list_cuts(drawn[factor], entries, lists[_HISTOGRAM], codes, lefts)
        missing = total - lefts[count - 2] if has_missing[factor] and count > 1 and codes[count - 1] == MISSING else 0
        if is_category[factor]:
            sort_by_share(codes, lefts, count)
        # The merits of the best cut with missing values on its right, and on its left.
        on_right = best_cut(lefts, count, 0, total, least, field, n_log_n)
        on_left = NO_CUT
        if missing and not is_category[factor]:
            on_left = best_cut(lefts, count - 2, missing, total, least, field, n_log_n)
        if ratio_unit:
            left = lefts[on_right & (CODES - 1)]
            on_right = as_gain_ratio(on_right, left, total, count - 1, ratio_unit, n_log_n)
            left = lefts[on_left & (CODES - 1)] + missing
            on_left = as_gain_ratio(on_left, left, total, count - 1, ratio_unit, n_log_n)
        merit = max(on_right, on_left)
        better = merit >> 8 > best >> 8  # compares the gains, without their positions
        best = merit if better else best
        best_factor = factor if better else best_factor
        best_count = count if better else best_count
        best_extra = (missing if on_left > on_right else 0) if better else best_extra
        spare ^= better  # keeps the better factor's lists from being overwritten
    kept = 1 - spare
    position = best & (CODES - 1)
    left = lists[_LEFT_LISTS + kept, position] + best_extra
    return best_factor, _CODE_LISTS + kept, best_count, position, left, best_extra != 0


@lean_kernel
def _grow(
    state: Array,
    drawn: Array,
    total: int,
    is_category: Array,
    has_missing: Array,
    tries: int,
    min_rows: int,
    ratio_unit: int,
    n_log_n: Array,
    lists: Array,
    order: Array,
    entries: Array,
    pending: Array,
    nodes: Array,
    tallies: Array,
    subsets: Array,
) -> tuple[int, int]:
    """Split depth first, and return the numbers of nodes and of subsets.

    A node's entries move to the other row (`side`) of `entries` each time it is split. `pending` is a stack of the
    nodes still to be split: each one's index, its side, the start of its entries and its tally.
    """
    _set_leaf(nodes, tallies, 0, total)
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, 0, total
    min_distinct_rows = 1 if ratio_unit else min_rows
    waiting = 1 - _is_final(total, min_distinct_rows)
    node_count = 1
    subset_count = 0
    while waiting:
        waiting -= 1
        node, side, start, total = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2], pending[waiting, 3]
        stop = start + rows_of(total)
        source = entries[side][start:stop]
        factor, kept, count, position, left, missing_left = _best_split(
            state, drawn, source, total, is_category, has_missing, tries, min_rows, ratio_unit, n_log_n, lists, order
        )
        if factor < 0:
            continue
        left_is_larger = 2 * draws_of(left) > draws_of(total)
        subset = lists[_NO_SUBSET]
        if is_category[factor]:
            kind, limit = CATEGORY, 0
            link = subset_count
            subset = subsets[subset_count]
            _category_rule(lists[kept], count, position, left_is_larger, subset)
            subset[SUBSET_CHILD] = node_count
            subset_count += 1
        else:
            kind, limit = _number_rule(lists[kept], count, position, missing_left, left_is_larger)
            link = node_count
        _set_node(nodes, node, kind, limit, factor, link)
        _partition(drawn[factor], source, entries[1 - side][start:stop], kind, limit, subset)
        for tally in (left, total - left):
            _set_leaf(nodes, tallies, node_count, tally)
            pending[waiting, 0], pending[waiting, 1] = node_count, 1 - side
            pending[waiting, 2], pending[waiting, 3] = start, tally
            waiting += 1 - _is_final(tally, min_distinct_rows)  # a final node is overwritten next
            start += rows_of(tally)
            node_count += 1
    return node_count, subset_count
