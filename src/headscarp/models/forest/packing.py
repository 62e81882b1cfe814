"""Arrange rows, or the cells of an image, in packs of 64 and back again."""

import math
from collections.abc import Callable

import numpy as np

from headscarp.core.arrays import Array
from headscarp.models.forest.lanes import LANES, aligned_zeros

PATCH = 8  # a pack of cells is a square, since near cells are alike

Scorer = Callable[[Array, Array], Array]  # packs x factors x 64 codes, and a bit mask per pack -> packs x 64


def _aligned(values: Array) -> Array:
    copy = aligned_zeros(values.shape, values.dtype)
    copy[...] = values
    return copy


def _masks(wanted: Array) -> Array:
    """Flags, 64 to a pack, as one word of bits for each pack."""
    return np.packbits(wanted.reshape(-1, LANES), axis=1, bitorder="little").view("<i8").ravel()


def score_rows(scorer: Scorer, codes: Array) -> Array:
    """Score the rows of a table, in packs of 64 consecutive rows.

    Parameters
    ----------
    scorer : Scorer
        The model.
    codes : ndarray of uint8, shape (factors, rows)
        From `Bins.encode`.

    Returns
    -------
    ndarray of shape (rows,)
        The scores.
    """
    factors, rows = codes.shape
    padded = np.pad(codes, ((0, 0), (0, -rows % LANES)))
    packs = _aligned(padded.reshape(factors, -1, LANES).swapaxes(0, 1))
    is_real_row = np.arange(padded.shape[1]) < rows
    return scorer(packs, _masks(is_real_row)).ravel()[:rows]


def _patches(planes: Array) -> Array:
    """Bytes as planes x height x width -> patches x planes x 64. A patch's row of 8 moves as one word."""
    count, height, width = planes.shape
    if height % PATCH or width % PATCH:
        planes = np.pad(planes, ((0, 0), (0, -height % PATCH), (0, -width % PATCH)))
    patches_across = planes.shape[2] // PATCH
    words = np.ascontiguousarray(planes).view(np.uint64).reshape(count, -1, PATCH, patches_across)
    by_patch = _aligned(words.transpose(1, 3, 0, 2))  # patches down x patches across x planes x a patch's rows
    return by_patch.view(np.uint8).reshape(-1, count, LANES)


def score_image(scorer: Scorer, codes: Array, wanted: Array) -> Array:
    """Score the cells of a raster, in packs of 8 x 8.

    Parameters
    ----------
    scorer : Scorer
        The model.
    codes : ndarray of uint8, shape (factors, height, width)
        From `Bins.encode`.
    wanted : ndarray of bool, shape (height, width)
        The cells to score.

    Returns
    -------
    ndarray of float32, shape (height, width)
        The scores. Cells that are not wanted get NaN.
    """
    height, width = wanted.shape
    masks = _masks(_patches(wanted[None]))
    scores = scorer(_patches(codes), masks).astype(np.float32)
    patches_down = math.ceil(height / PATCH)
    by_patch = scores.reshape(patches_down, -1, PATCH, PATCH)
    image = by_patch.swapaxes(1, 2).reshape(patches_down * PATCH, -1)
    return np.where(wanted, image[:height, :width], np.float32(np.nan))
