"""Arrange rows, or the cells of an image, in packs of 64 and back again."""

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
    return np.packbits(wanted.reshape(-1, LANES), axis=1, bitorder="little").view("<i8").ravel()


def score_rows(scorer: Scorer, codes: Array) -> Array:
    """Score codes given as factors x rows."""
    factors, rows = codes.shape
    padded = np.pad(codes, ((0, 0), (0, -rows % LANES)))
    packs = _aligned(padded.reshape(factors, -1, LANES).swapaxes(0, 1))
    return scorer(packs, _masks(np.arange(padded.shape[1]) < rows)).ravel()[:rows]


def _patches(planes: Array) -> Array:
    """Bytes as planes x height x width -> patches x planes x 64. A patch's row of 8 moves as one word."""
    count, height, width = planes.shape
    if height % PATCH or width % PATCH:
        planes = np.pad(planes, ((0, 0), (0, -height % PATCH), (0, -width % PATCH)))
    words = np.ascontiguousarray(planes).view(np.uint64).reshape(count, -1, PATCH, planes.shape[2] // PATCH)
    return _aligned(words.transpose(1, 3, 0, 2)).view(np.uint8).reshape(-1, count, LANES)


def score_image(scorer: Scorer, codes: Array, wanted: Array) -> Array:
    """Score codes given as factors x height x width. Cells that are not wanted get NaN."""
    height, width = wanted.shape
    scores = scorer(_patches(codes), _masks(_patches(wanted[None]))).astype(np.float32)
    down = -(-height // PATCH)
    image = scores.reshape(down, -1, PATCH, PATCH).swapaxes(1, 2).reshape(down * PATCH, -1)
    return np.where(wanted, image[:height, :width], np.float32(np.nan))
