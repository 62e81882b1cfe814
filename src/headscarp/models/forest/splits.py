"""Find the best way to split one node's rows on one factor.

A *tally* packs three 21-bit counts into one integer: distinct rows, draws, and draws of the second class.
One addition then updates all three. An *entry* is one row's tally, with its index in place of the row count.
"""

from headscarp.arrays import Array, step
from headscarp.models.forest.bins import CODES
from headscarp.models.forest.lanes import LANES, lowest_bit, non_zero

BITS = 21
MAX_DRAWS = (1 << BITS) - 1
ONE_ROW = 1 << (2 * BITS)
NO_GAIN = -1e300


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
def tally_codes(column: Array, entries: Array, histogram: Array, codes: Array, tallies: Array) -> int:
    """List the codes that occur, in order, with their tallies, and return how many. Leaves `histogram` empty."""
    for index in range(entries.size):
        entry = entries[index]
        histogram[column[rows_of(entry)]] += tally_of(entry)
    count = 0
    for start in range(0, CODES, LANES):
        occupied = non_zero(histogram, start)
        while occupied:
            code = (start + lowest_bit(occupied)) & (CODES - 1)
            codes[count], tallies[count] = code, histogram[code]
            histogram[code] = 0
            occupied &= occupied - 1
            count += 1
    return count


@step
def sort_by_share(codes: Array, tallies: Array, count: int) -> None:
    """With two classes, the best subset of categories is a cut in the order of their shares (Breiman, 1984)."""
    for index in range(1, count):
        code, tally, place = codes[index], tallies[index], index
        while place and hits_of(tallies[place - 1]) * draws_of(tally) > hits_of(tally) * draws_of(tallies[place - 1]):
            codes[place], tallies[place] = codes[place - 1], tallies[place - 1]
            place -= 1
        codes[place], tallies[place] = code, tally


@step
def _gain(left: int, total: int, n_log_n: Array) -> float:
    """Grows with the purity of the two sides: by entropy if `n_log_n` is filled in, else by Gini."""
    draws, hits = draws_of(left), hits_of(left)
    other_draws, other_hits = draws_of(total) - draws, hits_of(total) - hits
    if n_log_n.size:
        one = n_log_n[hits] + n_log_n[draws - hits] - n_log_n[draws]
        return float(one + n_log_n[other_hits] + n_log_n[other_draws - other_hits] - n_log_n[other_draws])
    gap = float(hits * other_draws - other_hits * draws)
    return gap * gap / (draws * other_draws)


@step
def best_cut(tallies: Array, cuts: int, left: int, total: int, min_rows: int, n_log_n: Array) -> tuple[float, int, int]:
    """Add tallies to `left` one by one. Return the best gain, the last position added and the left side's tally."""
    best, best_position, best_left = NO_GAIN, 0, 0
    for position in range(cuts):
        left += tallies[position]
        gain = _gain(left, total, n_log_n)
        if min_rows > 1 and min(rows_of(left), rows_of(total - left)) < min_rows:
            continue
        if gain > best:
            best, best_position, best_left = gain, position, left
    return best, best_position, best_left
