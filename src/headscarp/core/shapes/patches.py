"""Connected patches of like cells."""

import numpy as np

from headscarp.core.arrays import Array, kernel, step


@step
def root_of(parents: Array, member: int) -> int:
    """The "find" of union-find, for use in kernels.

    Parameters
    ----------
    parents : array of int
        Each member's parent. A root is its own. The path that is followed is shortened in place.
    member : int
        Where to start.

    Returns
    -------
    int
        The root, which stands for the member's whole set.
    """
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel
def patches_of(labels: Array, more: Array, nothing: int) -> tuple[Array, int]:
    """Connected-component labelling: number the patches of cells that are alike in two maps.

    Cells join only across an edge, so that every patch is one valid polygon.

    Parameters
    ----------
    labels, more : array of int
        Rows x columns each. To use one map, give it twice.
    nothing : int
        The value of `labels` that belongs to no patch.

    Returns
    -------
    patches : array of int32
        Each cell's patch, from 0, with -1 where `labels` is `nothing`.
    count : int
        The number of patches.
    """
    rows, columns = labels.shape
    patches = np.empty((rows, columns), np.int32)
    parents = np.empty(labels.size, np.int32)
    count = 0
    # Give each run of like cells a provisional number, and unite it with the runs that it touches in the row above.
    for row in range(rows):
        patch = linked = -1
        for column in range(columns):
            own, own_more = labels[row, column], more[row, column]
            if not column or labels[row, column - 1] != own or more[row, column - 1] != own_more:
                patch = linked = -1
            if own != nothing and row and labels[row - 1, column] == own and more[row - 1, column] == own_more:
                above = patches[row - 1, column]
                if patch < 0:
                    patch = above
                elif above != linked:
                    one, other = root_of(parents, above), root_of(parents, patch)
                    parents[max(one, other)] = min(one, other)
                linked = above
            if own != nothing and patch < 0:
                patch = parents[count] = count
                count += 1
            patches[row, column] = patch
    # Number the roots without gaps, and give every cell its root's number.
    found = 0
    for patch in range(count):  # a parent always comes first, so it has its number already
        is_root = parents[patch] == patch
        parents[patch] = found if is_root else parents[parents[patch]]
        found += is_root
    for row in range(rows):
        for column in range(columns):
            patches[row, column] = parents[patches[row, column]] if patches[row, column] >= 0 else -1
    return patches, found
