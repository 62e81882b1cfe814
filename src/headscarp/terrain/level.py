"""Find the level surfaces of a DEM, and tell seas, lakes and fills from the terraces of a plain.

A DEM in whole metres stores a gentle plain as a staircase of level terraces, so being level proves nothing. The shore
does: a terrace leads down to the next one, and is about as wide as its neighbours. Water leads down to nothing, and is
far wider than the slope of its shore would make a terrace.

Surfaces are measured block by block and joined across the seams, so no result depends on the blocks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid

Heights = Callable[[Grid], Array]  # in metres on any window of the DEM's own cells, with NaN for no data

_NOISE_M = 0.001  # resampling leaves less than this between neighbours on a level surface
_TILT_M = 0.02  # a surface whose ends differ by more is a slope, however gentle
_STEP_M = 1.01  # between the terraces of a DEM in whole metres, or in any finer unit
_BANK_M = 2.5  # three steps up, so near the shore, are a bank and no plain
_CLIFF_M = 50
_FEWEST_CELLS, _LEAST_AREA_M2 = 50, 100_000
_OPEN_WATER_M = 2000  # terraces of real plains are ragged, and never this wide
_MOST_LEADING_DOWN = 0.02  # of a lake's shore: its outlet, and noise
_MOST_LEADING_UP = 0.1  # of a lake's shore, to a terrace that is wide too
_TERRACE_CELLS = 16  # the least width of such a terrace
_MOST_BELOW_SEA = 0.25  # of a sea's shore leads down to low land; half of a terrace's does
_LEAST_RISING = 0.25  # of a shore; with less, the surface is a flat hilltop
_PROBES = (1, 2, 4, 8, 16, 32, 64)  # cells beyond the shore
_PAST_BLUR = 4  # cells; nearer the shore, a DEM that was resampled overshoots
_INLET_CELLS = 16  # how far water is followed into channels too narrow to be level all round
_HALO = _PROBES[-1] + 2
# The columns of a surface's counts. One for each probe follows, from `_SLOPING` on.
_CELLS, _SHORE, _RISING, _LEADING_DOWN, _LEADING_UP, _BANKS, _CLIFFS, _SLOPING = range(8)


@dataclass(frozen=True)
class LevelPieces:
    """The pieces of level surfaces in one block, but for small ones that reach no other block.

    Attributes
    ----------
    block : Grid
        A block of the DEM's own cells.
    known_cells : int
        How many of its cells have a height.
    labels : ndarray of int, shape (pieces,)
        Each piece's number in the block.
    counts : ndarray of int, shape (pieces, columns)
        Its cells, and its stretches of shore of each kind.
    low_m, high_m : ndarray of float, shape (pieces,)
        Its lowest and highest cell, in metres.
    seam_cells, seam_pieces : ndarray of int
        The level cells that are shared with other blocks, by a number for the whole DEM; and the piece of each.
    """

    block: Grid
    known_cells: int
    labels: Array
    counts: Array
    low_m: Array
    high_m: Array
    seam_cells: Array
    seam_pieces: Array

    @classmethod
    def of(cls, heights: Heights, block: Grid) -> "LevelPieces":
        """Measure the level surfaces in a block.

        Parameters
        ----------
        heights : callable
            Gives the heights in metres on a window, with NaN for no data and beyond the DEM.
        block : Grid
            A block of the DEM's own cells. Resampling would blur the shores.

        Returns
        -------
        LevelPieces
        """
        window = block.padded(_HALO)
        heights_m, inside = heights(window), block.slices_in(window)
        is_level = _is_level(heights_m)
        labels, count = _label(is_level, block, window)
        rows, columns = np.nonzero(is_level[inside])
        label = labels[rows, columns]
        cell_counts = np.bincount(label, minlength=count + 1)

        on_seam = np.ones(labels.shape, bool)
        on_seam[1:-1, 1:-1] = False
        seam_rows, seam_columns = np.nonzero(on_seam & (labels > 0))
        seam_labels = labels[seam_rows, seam_columns]
        kept = np.union1d(np.flatnonzero(cell_counts >= _FEWEST_CELLS), seam_labels)

        is_kept = np.isin(label, kept)
        piece = np.searchsorted(kept, label[is_kept])
        cells = (rows[is_kept] + _HALO) * window.shape[1] + columns[is_kept] + _HALO
        low_m, high_m = np.full(kept.size, np.inf, np.float32), np.full(kept.size, -np.inf, np.float32)
        np.minimum.at(low_m, piece, heights_m.ravel()[cells])
        np.maximum.at(high_m, piece, heights_m.ravel()[cells])
        return cls(
            block,
            known_cells=int(np.count_nonzero(~np.isnan(heights_m[inside]))),
            labels=kept,
            counts=np.column_stack([cell_counts[kept], _count_shores(heights_m, is_level, cells, piece, kept.size)]),
            low_m=low_m,
            high_m=high_m,
            seam_cells=((seam_rows + block.top) << 32) + seam_columns + block.left,
            seam_pieces=np.searchsorted(kept, seam_labels),
        )


def _is_level(heights_m: Array) -> Array:
    """The cells that are as high as all eight neighbours."""
    as_next_column = np.abs(np.diff(heights_m, axis=1)) <= _NOISE_M
    as_next_row = np.abs(np.diff(heights_m[:, 1:-1], axis=0)) <= _NOISE_M
    in_row = as_next_column[:, :-1] & as_next_column[:, 1:]
    return np.pad(in_row[:-2] & in_row[1:-1] & in_row[2:] & as_next_row[:-1] & as_next_row[1:], 1)


def _label(is_level: Array, block: Grid, window: Grid) -> tuple[Array, int]:
    """Number a block's pieces, with one more row and column, which are the first of the next blocks."""
    with_seams = block.window(block.top, block.left, block.bottom + 1, block.right + 1)
    labels, count = ndimage.label(is_level[with_seams.slices_in(window)])
    return labels, count


def _count_shores(heights_m: Array, is_level: Array, cells: Array, piece: Array, pieces: int) -> Array:
    """Look outward from each edge of each piece, along the rows and columns, and count what the ground does."""
    flat_m, width = heights_m.ravel(), heights_m.shape[1]
    counts = np.zeros((pieces, _SLOPING - _SHORE + len(_PROBES)), np.int64)
    for outward in (1, -1, width, -width):
        is_edge = ~is_level.ravel()[cells + outward]
        last = cells[is_edge] + outward  # a level cell's neighbour is still on the surface
        rise_m = {probe: flat_m[last + probe * outward] - flat_m[last] for probe in _PROBES}
        beyond_m = rise_m[_PAST_BLUR]
        stays = (rise_m[_TERRACE_CELLS // 2] == beyond_m) & (rise_m[_TERRACE_CELLS] == beyond_m)
        kinds = [
            ~np.isnan(beyond_m),
            beyond_m > _TILT_M,
            (beyond_m < -_TILT_M) & (beyond_m >= -_STEP_M),
            (beyond_m > _TILT_M) & (beyond_m <= _STEP_M) & stays,
            beyond_m > _BANK_M,
            np.abs(rise_m[2]) > _CLIFF_M,
        ]
        is_sloping = np.zeros(last.size, bool)
        for probe in _PROBES:
            is_sloping = is_sloping | (np.abs(rise_m[probe]) > _STEP_M)
            if probe > _PAST_BLUR:  # three heights in three cells are no terrace, however little they differ
                first, second, third = (flat_m[last + (probe - back) * outward] for back in range(3))
                is_sloping |= np.abs([first - second, second - third, first - third]).min(axis=0) > _NOISE_M
            kinds.append(is_sloping)
        for column, is_kind in enumerate(kinds):
            counts[:, column] += np.bincount(piece[is_edge][is_kind & kinds[0]], minlength=pieces)
    return counts


def choose_water(blocks: Sequence[LevelPieces], cell_area_m2: float) -> tuple[list[Array], Array]:
    """Join pieces into whole surfaces, and choose those that are water or fill.

    Parameters
    ----------
    blocks : sequence of LevelPieces
        Of all the DEM's blocks.
    cell_area_m2 : float
        Of one of the DEM's own cells, in square metres.

    Returns
    -------
    labels : list of ndarray of int
        For each block, the labels of its pieces that were chosen.
    heights_m : ndarray of float
        The height of each chosen surface in metres, the largest surface first.
    """
    starts = np.cumsum([0, *(block.labels.size for block in blocks)])
    cells = np.concatenate([block.seam_cells for block in blocks])
    pieces = np.concatenate([block.seam_pieces + start for block, start in zip(blocks, starts, strict=False)])
    _, first, same = np.unique(cells, return_index=True, return_inverse=True)
    links = coo_array((np.ones(pieces.size, bool), (pieces, pieces[first][same])), shape=(starts[-1], starts[-1]))
    count, surface = connected_components(links, directed=False)

    counts = np.zeros((count, _SLOPING + len(_PROBES)), np.int64)
    low_m, high_m = np.full(count, np.inf), np.full(count, -np.inf)
    np.add.at(counts, surface, np.concatenate([block.counts for block in blocks]))
    np.minimum.at(low_m, surface, np.concatenate([block.low_m for block in blocks]))
    np.maximum.at(high_m, surface, np.concatenate([block.high_m for block in blocks]))

    is_water = (high_m - low_m <= _TILT_M) & _has_shore_of_water(counts, cell_area_m2)
    chosen = np.split(is_water[surface], starts[1:-1])
    labels = [block.labels[is_chosen] for block, is_chosen in zip(blocks, chosen, strict=True)]
    return labels, low_m[is_water][np.lexsort((low_m[is_water], -counts[is_water, _CELLS]))]


def _has_shore_of_water(counts: Array, cell_area_m2: float) -> Array:
    cells, shore = counts[:, _CELLS], counts[:, _SHORE]
    is_large = cells >= max(_FEWEST_CELLS, _LEAST_AREA_M2 / cell_area_m2)
    width_cells = cells / np.maximum(shore, 1)
    is_open = width_cells * np.sqrt(cell_area_m2) > _OPEN_WATER_M
    # Half its own width from a terrace, the ground is still on the next one.
    probe = np.maximum(np.searchsorted(_PROBES, width_cells / 2, side="right") - 1, 0)
    is_too_wide = counts[np.arange(len(counts)), _SLOPING + probe] > shore / 2
    is_terrace = counts[:, _LEADING_DOWN] > _MOST_LEADING_DOWN * shore
    # The lowest terrace of a valley floor leads down to nothing where the DEM ends.
    is_terrace |= (counts[:, _LEADING_UP] > _MOST_LEADING_UP * shore) & (width_cells < 2 * _TERRACE_CELLS)
    is_held = counts[:, _RISING] >= _LEAST_RISING * shore
    has_banks = counts[:, _BANKS] > shore / 2  # a reservoir in a winding valley is narrow

    is_lake = ~is_terrace & is_held & (is_too_wide | has_banks)
    is_sea = is_open & (is_too_wide | (counts[:, _LEADING_DOWN] < _MOST_BELOW_SEA * shore))
    is_fill = (shore == 0) | (~is_terrace & (counts[:, _CLIFFS] > shore / 2))
    return np.asarray(is_large & (is_lake | is_sea | is_fill))


def level_cells(heights: Heights, block: Grid, labels: Array) -> Array:
    """Find the cells of some pieces.

    Parameters
    ----------
    heights : callable
        As for `LevelPieces.of`.
    block : Grid
        The block that the pieces were measured in.
    labels : ndarray of int
        Some of their labels.

    Returns
    -------
    ndarray of bool
        Of the block's shape. The rim of a surface is not level all round: `out_to_the_shore` adds it.
    """
    window = block.padded(2)
    numbered, _ = _label(_is_level(heights(window)), block, window)
    return np.isin(numbered[:-1, :-1], labels)


def out_to_the_shore(heights: Heights, inner: Callable[[Grid], Array], block: Grid) -> Array:
    """Spread surfaces over the cells beside them that are of the same height: their rims, and narrow inlets.

    Parameters
    ----------
    heights : callable
        As for `LevelPieces.of`.
    inner : callable
        Gives the surfaces' `level_cells` on any window.
    block : Grid
        A block of the DEM's own cells.

    Returns
    -------
    ndarray of bool
        Of the block's shape.
    """
    window = block.padded(_INLET_CELLS)
    # With a border of no data, nothing spreads from the end of one row to the start of the next.
    heights_m, is_water = np.pad(heights(window), 1, constant_values=np.nan), np.pad(inner(window), 1)
    flat_m, flat_water, width = heights_m.ravel(), is_water.ravel(), heights_m.shape[1]
    neighbours = np.add.outer([-width, 0, width], [-1, 0, 1]).ravel()
    front = np.flatnonzero(is_water & ~ndimage.minimum_filter(is_water, 3))
    for _ in range(_INLET_CELLS):
        beside = front[:, np.newaxis] + neighbours
        is_reached = ~flat_water[beside] & (np.abs(flat_m[beside] - flat_m[front, np.newaxis]) <= _NOISE_M)
        front = np.unique(beside[is_reached])
        flat_water[front] = True
    return np.asarray(is_water[block.slices_in(window.padded(1))])
