"""Spatial block cross-validation: each square block goes wholly to one fold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from headscarp.core.arrays import Array
from headscarp.folds.splitter import Splitter

_BLOCKS_WITH_LANDSLIDES = 25
_LARGEST_SHARE = 0.2  # of all landslides, in one block
_FIRST_BLOCKS_ACROSS = 4.999  # just under 5, so that the farthest row does not start a sixth block
_SHRINKAGE = 0.8  # of the blocks' side, from one try to the next
_TRIES = 60


def spatial_blocks(x: Array, y: Array, landslide: Array, unit: Array) -> tuple[Array, float]:
    """Assign rows to square blocks, for spatial cross-validation.

    Blocks shrink until enough of them hold landslides, however small a corner those occupy. A landslide goes
    wholly to the block at its centre, and so does every landslide or non-landslide sample that shares a unit with it.

    Parameters
    ----------
    x, y : ndarray of shape (rows,)
        Projected coordinates, in metres.
    landslide : ndarray of int, shape (rows,)
        The number of each row's landslide; negative for a non-landslide sample.
    unit : ndarray of shape (rows,)
        The number of each row's mapping unit: its cell or slope unit.

    Returns
    -------
    block : ndarray of int, shape (rows,)
        Each row's block, numbered from 0. Give it to `BlockFolds` as `groups`.
    side_m : float
        The side of a block, in metres.

    Examples
    --------
    Landslide 0 has two cells, which stay together although a block's edge runs between them.

    >>> x, y = np.array([0.0, 990, 1030, 3500, 4999]), np.zeros(5)
    >>> block, side_m = spatial_blocks(x, y, landslide=np.array([-1, 0, 0, 1, -1]), unit=np.arange(5))
    >>> block.tolist(), round(side_m)
    ([0, 1, 1, 2, 3], 1000)
    """
    cluster = _clusters(landslide, unit)
    cluster_size = np.maximum(np.bincount(cluster), 1)
    centre_x = np.bincount(cluster, x - x.min()) / cluster_size
    centre_y = np.bincount(cluster, y - y.min()) / cluster_size

    landslide_clusters = np.unique(cluster[landslide >= 0])
    landslides = landslide_clusters.size
    # A small inventory cannot fill the usual number of blocks: ask for one for every two landslides, or for five.
    blocks_wanted = min(_BLOCKS_WITH_LANDSLIDES, max(landslides // 2, min(landslides, 5)))
    most_in_a_block = max(_LARGEST_SHARE * landslides, 2)

    extent_m = max(np.ptp(x), np.ptp(y), 1.0)
    for side_m in extent_m / _FIRST_BLOCKS_ACROSS * _SHRINKAGE ** np.arange(_TRIES):
        blocks_across = int(extent_m // side_m) + 1
        block_row = (centre_y // side_m).astype(np.int64)
        block_column = (centre_x // side_m).astype(np.int64)
        block = block_row * blocks_across + block_column
        counts = np.unique(block[landslide_clusters], return_counts=True)[1]
        if counts.size >= blocks_wanted and counts.max() <= most_in_a_block:
            break
    return np.unique(block[cluster], return_inverse=True)[1], float(side_m)


def group_centres(x: Array, y: Array, landslide: Array, unit: Array) -> Array:
    """Give each row the centre of all the rows that must stay with it: those that share a landslide or a unit.

    Parameters
    ----------
    x, y : ndarray of shape (rows,)
        In metres.
    landslide : ndarray of int, shape (rows,)
        Each row's landslide; negative for a non-landslide sample.
    unit : ndarray of int, shape (rows,)
        Each row's mapping unit.

    Returns
    -------
    ndarray of shape (rows, 2)
        x and y in metres.
    """
    cluster = _clusters(landslide, unit)
    size = np.maximum(np.bincount(cluster), 1)
    return np.column_stack([(np.bincount(cluster, axis) / size)[cluster] for axis in (x, y)])


def _clusters(landslide: Array, unit: Array) -> Array:
    """Join rows that share a landslide or a unit.

    Units and landslides are the nodes of one graph, in which each landslide row links its unit to its landslide.
    """
    is_landslide = landslide >= 0
    unit_node = np.unique(unit, return_inverse=True)[1]
    unit_count = unit_node.max() + 1
    node_count = unit_count + landslide.max() + 1
    ends = unit_node[is_landslide], unit_count + landslide[is_landslide]
    links = sparse.coo_array((np.ones(is_landslide.sum(), bool), ends), (node_count, node_count))
    _, component = connected_components(links, directed=False)
    return np.asarray(component[unit_node])


@dataclass
class BlockFolds(Splitter):
    """Spatial block cross-validation: each block goes wholly to one fold.

    Give each row's block, such as from `spatial_blocks`, as `groups`. All folds get some landslides and a like share
    of the other blocks.

    Parameters
    ----------
    n_splits : int, default 5
        The number of folds. There are fewer if fewer blocks hold landslides.
    random_state : int, default 0
        The seed that orders blocks with equally many landslide rows.

    Examples
    --------
    >>> block = np.array([0, 0, 0, 1, 1, 2, 2])
    >>> is_landslide = [1, 1, 0, 1, 0, 0, 0]
    >>> for train, test in BlockFolds(2).split(None, is_landslide, groups=block):
    ...     print(block[train], block[test])
    [1 1 2 2] [0 0 0]
    [0 0 0] [1 1 2 2]
    """

    n_splits: int = 5
    random_state: int = 0

    def _masks(self, is_landslide: Array, groups: Array) -> Iterator[tuple[Array, Array]]:
        block = np.unique(groups, return_inverse=True)[1]
        landslide_rows = np.bincount(block, is_landslide)
        shuffled = np.random.default_rng(self.random_state).permutation(landslide_rows.size)
        richest_first = shuffled[np.argsort(-landslide_rows[shuffled], kind="stable")]
        rank = np.argsort(richest_first)
        folds = max(1, min(self.n_splits, int(np.count_nonzero(landslide_rows))))
        # Blocks go to folds 0, 1, 2, 2, 1, 0, ..., so that no fold always gets the richer one.
        lap, position = np.divmod(rank, folds)
        fold_of_block = np.where(lap % 2, folds - 1 - position, position)
        fold = fold_of_block[block]
        for number in range(folds):
            yield fold != number, fold == number
