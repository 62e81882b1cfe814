"""Folds of square blocks of ground."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from headscarp.core.arrays import Array
from headscarp.folds.splitter import Splitter

_BLOCKS_WITH_LANDSLIDES = 25
_LARGEST_SHARE = 0.2  # of all landslides, in one block


def spatial_blocks(x: Array, y: Array, landslide: Array, unit: Array) -> tuple[Array, float]:
    """Each row's block, and the blocks' side. `landslide` is negative for background rows.

    Blocks shrink until enough of them hold landslides, however small a corner those occupy. A landslide goes
    wholly to the block at its centre, and so does every landslide or background row that shares a unit with it.
    """
    cluster, is_landslide = _clusters(landslide, unit), landslide >= 0
    size = np.bincount(cluster)
    centre_x, centre_y = (np.bincount(cluster, axis - axis.min()) / np.maximum(size, 1) for axis in (x, y))
    with_slides = np.unique(cluster[is_landslide])
    wanted = min(_BLOCKS_WITH_LANDSLIDES, max(with_slides.size // 2, min(with_slides.size, 5)))
    widest = max(np.ptp(x), np.ptp(y), 1.0)
    for side in widest / 4.999 * 0.8 ** np.arange(60):
        block = (centre_y // side).astype(np.int64) * (int(widest // side) + 1) + (centre_x // side).astype(np.int64)
        counts = np.unique(block[with_slides], return_counts=True)[1]
        if counts.size >= wanted and counts.max() <= max(_LARGEST_SHARE * with_slides.size, 2):
            break
    return np.unique(block[cluster], return_inverse=True)[1], float(side)


def _clusters(landslide: Array, unit: Array) -> Array:
    """Join rows that share a landslide or a unit."""
    units = np.unique(unit, return_inverse=True)[1]
    is_landslide, count = landslide >= 0, units.max() + 1
    nodes = count + landslide.max() + 1
    links = sparse.coo_array(
        (np.ones(is_landslide.sum(), bool), (units[is_landslide], count + landslide[is_landslide])), (nodes, nodes)
    )
    return np.asarray(connected_components(links, directed=False)[1][units])


@dataclass
class BlockFolds(Splitter):
    """Deal whole blocks (`groups`) into folds, so that all folds get some landslides and a like share of the rest."""

    n_splits: int = 5
    random_state: int = 0

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        block = np.unique(groups, return_inverse=True)[1]
        slides = np.bincount(block, is_landslide)
        shuffled = np.random.default_rng(self.random_state).permutation(slides.size)
        order = shuffled[np.argsort(-slides[shuffled], kind="stable")]
        folds = max(1, min(self.n_splits, int(np.count_nonzero(slides))))
        lap, seat = np.divmod(np.argsort(order), folds)
        fold = np.where(lap % 2, folds - 1 - seat, seat)[block]  # richest first, there and back
        for number in range(folds):
            yield fold != number, fold == number
