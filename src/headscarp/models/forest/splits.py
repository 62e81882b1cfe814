"""Find the best way to split one node's rows on one factor.

A *tally* packs three 21-bit counts into one integer: distinct rows, draws, and draws of the second class.
One addition then updates all three. An *entry* is one row's tally, with its index in place of the row count.
"""

import numpy as np

from headscarp.core.arrays import Array, step
from headscarp.models.forest.bins import CODES
from headscarp.models.forest.lanes import FEW_LANES, LANES, add_from, lowest_bit, non_zero

BITS = 21
MAX_DRAWS = (1 << BITS) - 1
ONE_ROW = 1 << (2 * BITS)
NO_CUT = -1
_CHUNK = 16  # a loop of fixed length becomes vector code


@step
def rows_of(tally: int) -> int:
    return (tally >> (2 * BITS)) & MAX_DRAWS


@step
def draws_of(tally: int) -> int:
    return (tally >> BITS) & MAX_DRAWS


@step
def hits_of(tally: int) -> int:
    return tally & MAX_DRAWS


@step
def tally_of(entry: int) -> int:
    return (entry & (ONE_ROW - 1)) + ONE_ROW


@step
def list_cuts(column: Array, entries: Array, histogram: Array, codes: Array, lefts: Array) -> int:
    """List the codes that occur, in order, each with the tally of the rows up to it, and return how many.

    Leaves `histogram` empty.
    """
    for index in range(entries.size):
        entry = entries[index]
        histogram[column[rows_of(entry)]] += tally_of(entry)
    count, left = 0, 0
    for start in range(0, CODES, LANES):
        occupied = non_zero(histogram, start)
        while occupied:
            code = (start + lowest_bit(occupied)) & (CODES - 1)
            left += histogram[code]
            codes[np.uint64(count)], lefts[np.uint64(count)], histogram[code] = code, left, 0
            occupied &= occupied - 1
            count += 1
    return count


@step
def list_few_cuts(column: Array, entries: Array, codes: Array, lefts: Array) -> int:
    """The same for up to 32 rows, unsorted and with repeats. Most nodes are this small, and this has no branch."""
    for index in range(entries.size):
        codes[index] = column[rows_of(entries[index])]
    for index in range(FEW_LANES):
        lefts[index] = 0
    for index in range(entries.size):
        add_from(lefts, 0, codes, codes[index], tally_of(entries[index]))
    return entries.size


@step
def sort_by_share(codes: Array, lefts: Array, count: int) -> None:
    """With two classes, the best subset of categories is a cut in the order of their shares (Breiman, 1984)."""
    for index in range(count - 1, 0, -1):
        lefts[index] -= lefts[index - 1]
    for index in range(1, count):
        code, tally, place = codes[index], lefts[index], index
        while place and hits_of(lefts[place - 1]) * draws_of(tally) > hits_of(tally) * draws_of(lefts[place - 1]):
            codes[place], lefts[place] = codes[place - 1], lefts[place - 1]
            place -= 1
        codes[place], lefts[place] = code, tally
    for index in range(1, count):
        lefts[index] += lefts[index - 1]


@step
def _gini_gain(left: int, total: int) -> float:
    gap = float(hits_of(left)) * draws_of(total) - float(hits_of(total)) * draws_of(left)
    return gap * gap / (float(draws_of(left)) * draws_of(total - left))


@step
def _entropy_gain(left: int, total: int, n_log_n: Array) -> float:
    gain = float(draws_of(total))
    for side in (left, total - left):
        gain += n_log_n[hits_of(side)] + n_log_n[(draws_of(side) - hits_of(side)) & MAX_DRAWS] - n_log_n[draws_of(side)]
    return gain


@step
def best_cut(lefts: Array, count: int, extra: int, total: int, least: int, field: int, n_log_n: Array) -> int:
    """The merit of the best cut, or NO_CUT, when an `extra` tally joins each left side. Entropy needs `n_log_n`.

    Each side needs `least` of the count that starts at the bit `field`: rows, or draws.

    A *merit* is the bits of a gain with the cut's position in the lowest byte. Gains are never negative, so their
    bits sort as they do, and the best is found without a branch.
    """
    best = NO_CUT
    for start in range(0, count, _CHUNK):
        for lane in range(_CHUNK):
            position = (start + lane) & (CODES - 1)
            left = lefts[position] + extra
            size = (left >> field) & MAX_DRAWS
            allowed = (position < count) & (size >= least) & (((total >> field) & MAX_DRAWS) - size >= least)
            gain = _entropy_gain(left if allowed else 0, total, n_log_n) if n_log_n.size else _gini_gain(left, total)
            best = max(best, (int(np.float64(gain).view(np.int64)) & -CODES) | position if allowed else NO_CUT)
    return best


@step
def as_gain_ratio(merit: int, left: int, total: int, cuts: int, unit: int, n_log_n: Array) -> int:
    """C4.5's merit: the gain, less the price of choosing among so many cuts, over the information in the split."""
    if merit == NO_CUT:
        return NO_CUT
    gain = _entropy_gain(left, total, n_log_n) - _entropy_gain(0, total, n_log_n) - unit * np.log(max(cuts, 1))
    information = n_log_n[draws_of(total)] - n_log_n[draws_of(left)] - n_log_n[draws_of(total - left)]
    return (
        (int(np.float64(gain / information).view(np.int64)) & -CODES) | (merit & (CODES - 1)) if gain > 1e-6 else NO_CUT
    )
