"""Find the best way to split one node's rows on one factor.

A *tally* packs three 21-bit counts into one integer: distinct rows, bootstrap draws, and draws of the second
class (*positives*). One addition then updates all three. An *entry* is one row's tally, with its index in place of the
row count. A *merit* is the bits of a gain, with the cut's position in the lowest byte. Gains are never negative, so
their bits sort as they do, and the best is found without a branch.

Only compiled code can call these functions.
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
    """Unpack the number of distinct rows.

    Parameters
    ----------
    tally : int
        A tally or an entry.

    Returns
    -------
    int
        For an entry, this is its row's index.
    """
    return (tally >> (2 * BITS)) & MAX_DRAWS


@step
def draws_of(tally: int) -> int:
    """Unpack the number of draws.

    Parameters
    ----------
    tally : int
        A tally or an entry.

    Returns
    -------
    int
    """
    return (tally >> BITS) & MAX_DRAWS


@step
def positives_of(tally: int) -> int:
    """Unpack the number of draws of the second class.

    Parameters
    ----------
    tally : int
        A tally or an entry.

    Returns
    -------
    int
    """
    return tally & MAX_DRAWS


@step
def tally_of(entry: int) -> int:
    """Turn an entry into the tally of its one row.

    Parameters
    ----------
    entry : int
        Its index is replaced by a count of 1.

    Returns
    -------
    int
    """
    return (entry & (ONE_ROW - 1)) + ONE_ROW


@step
def list_cuts(column: Array, entries: Array, histogram: Array, codes: Array, lefts: Array) -> int:
    """List the codes that occur in a node, in order, each with the tally of the rows up to it.

    Parameters
    ----------
    column : ndarray of uint8
        One factor's code for each drawn row.
    entries : ndarray of int64
        The node's rows.
    histogram : ndarray of int64, shape (256,)
        Working space. It must be zeros, and is left so.
    codes, lefts : ndarray of int64, shape (256,)
        Receive the codes, and the tally on the left of a cut after each.

    Returns
    -------
    int
        How many were listed.
    """
    for index in range(entries.size):
        entry = entries[index]
        histogram[column[rows_of(entry)]] += tally_of(entry)
    count = 0
    left = 0
    for start in range(0, CODES, LANES):
        occupied = non_zero(histogram, start)
        while occupied:
            code = (start + lowest_bit(occupied)) & (CODES - 1)
            left += histogram[code]
            codes[np.uint64(count)] = code  # an unsigned index needs no test for being negative
            lefts[np.uint64(count)] = left
            histogram[code] = 0
            occupied &= occupied - 1  # clears the lowest bit
            count += 1
    return count


@step
def list_few_cuts(column: Array, entries: Array, codes: Array, lefts: Array) -> int:
    """List the cuts of up to 32 rows, unsorted and with repeats.

    Most nodes are this small, and this has no branch.

    Parameters
    ----------
    column, entries, codes, lefts
        As for `list_cuts`.

    Returns
    -------
    int
        How many were listed: one for each row.
    """
    for index in range(entries.size):
        codes[index] = column[rows_of(entries[index])]
    for index in range(FEW_LANES):
        lefts[index] = 0
    for index in range(entries.size):
        add_from(lefts, 0, codes, codes[index], tally_of(entries[index]))
    return entries.size


@step
def sort_by_share(codes: Array, lefts: Array, count: int) -> None:
    """Reorder a category's cuts by each code's share of positives.

    With two classes, the best subset of categories is a cut in that order.

    Parameters
    ----------
    codes, lefts : ndarray of int64
        From `list_cuts`. They are changed in place.
    count : int
        How many it listed.

    References
    ----------
    Breiman, L., Friedman, J. H., Olshen, R. A. and Stone, C. J. (1984). Classification and Regression Trees. Wadsworth.
    """
    for index in range(count - 1, 0, -1):  # from running totals to each code's own tally
        lefts[index] -= lefts[index - 1]
    for index in range(1, count):  # an insertion sort
        code, tally = codes[index], lefts[index]
        place = index
        while place and _has_larger_share(lefts[place - 1], tally):
            codes[place], lefts[place] = codes[place - 1], lefts[place - 1]
            place -= 1
        codes[place], lefts[place] = code, tally
    for index in range(1, count):  # and back to running totals
        lefts[index] += lefts[index - 1]


@step
def _has_larger_share(tally: int, other: int) -> bool:
    return positives_of(tally) * draws_of(other) > positives_of(other) * draws_of(tally)


@step
def _gini_gain(left: int, total: int) -> float:
    """The fall in Gini impurity, times a factor that is the same for every cut of the node."""
    gap = float(positives_of(left)) * draws_of(total) - float(positives_of(total)) * draws_of(left)
    return gap * gap / (float(draws_of(left)) * draws_of(total - left))


@step
def _entropy_gain(left: int, total: int, n_log_n: Array) -> float:
    """The fall in entropy times the draws, plus a term that is the same for every cut and keeps it positive."""
    gain = float(draws_of(total))
    for side in (left, total - left):
        negatives = (draws_of(side) - positives_of(side)) & MAX_DRAWS
        gain += n_log_n[positives_of(side)] + n_log_n[negatives] - n_log_n[draws_of(side)]
    return gain


@step
def _merit(gain: float, position: int) -> int:
    return (int(np.float64(gain).view(np.int64)) & -CODES) | position


@step
def best_cut(lefts: Array, count: int, extra: int, total: int, least: int, field: int, n_log_n: Array) -> int:
    """Find the listed cut with the greatest gain.

    Parameters
    ----------
    lefts : ndarray of int64, shape (256,)
        The tally on the left of each cut.
    count : int
        How many cuts to try.
    extra : int
        A tally that joins each left side: that of the missing values, or 0.
    total : int
        The node's tally.
    least : int
        The fewest rows, or draws, that each side needs.
    field : int
        The bit at which that count starts in a tally: ``2 * BITS`` for rows, or ``BITS`` for draws.
    n_log_n : ndarray
        n x log(n) for each number of draws, to gain by entropy; or empty, to gain by Gini impurity.

    Returns
    -------
    int
        The best cut's merit, or `NO_CUT`.
    """
    best = NO_CUT
    for start in range(0, count, _CHUNK):
        for lane in range(_CHUNK):
            position = (start + lane) & (CODES - 1)
            left = lefts[position] + extra
            size = (left >> field) & MAX_DRAWS
            allowed = (position < count) & (size >= least) & (((total >> field) & MAX_DRAWS) - size >= least)
            gain = _entropy_gain(left if allowed else 0, total, n_log_n) if n_log_n.size else _gini_gain(left, total)
            # This is `_merit`, written out. Calling it, or naming its result, makes training by entropy a sixth slower.
            best = max(best, (int(np.float64(gain).view(np.int64)) & -CODES) | position if allowed else NO_CUT)
    return best


@step
def as_gain_ratio(merit: int, left: int, total: int, cuts: int, unit: int, n_log_n: Array) -> int:
    """Judge a cut as C4.5 does: its gain, less the price of choosing it, over the information in the split.

    Parameters
    ----------
    merit : int
        From `best_cut`.
    left, total : int
        The tallies of the cut's left side and of the node.
    cuts : int
        How many cuts it was chosen from.
    unit : int
        The draws that stand for a row of average weight.
    n_log_n : ndarray
        n x log(n) for each number of draws.

    Returns
    -------
    int
        The merit of the gain ratio, or `NO_CUT` if the gain does not pay its price.
    """
    if merit == NO_CUT:
        return NO_CUT
    price = unit * np.log(max(cuts, 1))
    gain = _entropy_gain(left, total, n_log_n) - _entropy_gain(0, total, n_log_n) - price
    information = n_log_n[draws_of(total)] - n_log_n[draws_of(left)] - n_log_n[draws_of(total - left)]
    position = merit & (CODES - 1)
    return _merit(gain / information, position) if gain > 1e-6 else NO_CUT
