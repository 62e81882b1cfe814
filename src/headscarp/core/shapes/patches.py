"""Connected patches of like cells."""

import numpy as np

from headscarp.core.arrays import Array, kernel, step


@step
def root_of(parents: Array, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel
def patches_of(labels: Array, more: Array, nothing: int) -> tuple[Array, int]:
    """Number the patches that are alike in two maps, with -1 where the first is `nothing`; and count them.

    Cells join only across an edge, so that every patch is one valid polygon.
    """
    rows, columns = labels.shape
    patches, parents, count = np.empty((rows, columns), np.int32), np.empty(labels.size, np.int32), 0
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
    found = 0
    for patch in range(count):  # a parent always comes first, so it has its number already
        is_root = parents[patch] == patch
        parents[patch] = found if is_root else parents[parents[patch]]
        found += is_root
    for row in range(rows):
        for column in range(columns):
            patches[row, column] = parents[patches[row, column]] if patches[row, column] >= 0 else -1
    return patches, found
