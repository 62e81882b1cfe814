"""From a map of change to the outlines of scars."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.shapes import outlines_of
from headscarp.core.store import TiledArray
from headscarp.core.tasks import run_tasks
from headscarp.imagery.change import ELIGIBLE, GLARE, SCORE

_AROUND = np.ones((3, 3), bool)
_MARGIN, _WIDEST = 4, 2048  # pixels round a patch that are looked at; and across the widest patch
_LEAST_ELIGIBLE = 0.2  # of a patch; a flood that widens a river bed also clips its steep banks
_MOST_SKIRT = 0.1  # faint pixels more than one away from a patch's core, as a share of that core
_GLARING = 7  # a fainter patch's skirt is only noise


@dataclass(frozen=True)
class Scar:
    outline: shapely.Geometry
    confidence: float


def find_scars(change: TiledArray, threshold: float, least_pixels: int) -> tuple[list[Scar], Counter[str]]:
    """Patches above half the threshold that reach it somewhere, and how many were turned down for each reason.

    A patch is judged whole, even across tiles, and is known by its highest pixel.
    """

    def search(tile: Grid) -> dict[tuple[int, int], list[Scar] | str]:
        score, eligible, _ = change.read(tile)
        patches, count = ndimage.label(score >= threshold / 2, _AROUND)
        seeds = np.flatnonzero((score >= threshold) & (eligible == 1))
        seeded, first = np.unique(patches.flat[seeds], return_index=True)
        sizes = np.bincount(patches.ravel(), minlength=count + 1)
        sizes[np.concatenate([patches[[0, -1]].ravel(), patches[:, [0, -1]].ravel()])] = least_pixels  # they may go on
        rows, columns = np.divmod(seeds[first[sizes[seeded] >= least_pixels]], tile.shape[1])
        cells = zip((rows + tile.top).tolist(), (columns + tile.left).tolist(), strict=True)
        return dict(
            _judge(*_patch_at(change, row, column, threshold), threshold, least_pixels) for row, column in cells
        )

    verdicts = {
        key: verdict
        for found in run_tasks(search, change.grid.tiles(change.tile_shape), "Finding scars")
        for key, verdict in found.items()
    }
    scars = [scar for _, verdict in sorted(verdicts.items()) if not isinstance(verdict, str) for scar in verdict]
    return scars, Counter(verdict for verdict in verdicts.values() if isinstance(verdict, str))


def _patch_at(change: TiledArray, row: int, column: int, threshold: float) -> tuple[Grid, Array, Array]:
    """The window that holds a pixel's whole patch with a margin, its planes, and the patch."""
    window = change.grid.window(row, column, row + 1, column + 1).padded(16)
    while True:
        planes = change.read(window)
        patches = ndimage.label(planes[SCORE] >= threshold / 2, _AROUND)[0]
        patch = patches == patches[row - window.top, column - window.left]
        if patch[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].sum() == patch.sum() or window.shape[0] > _WIDEST:
            return window, planes, patch
        window = window.padded(window.shape[0] // 2)


def _judge(
    window: Grid, planes: Array, patch: Array, threshold: float, least_pixels: int
) -> tuple[tuple[int, int], list[Scar] | str]:
    score = np.where(patch, planes[SCORE], 0)
    row, column = np.unravel_index(score.argmax(), score.shape)
    key, level = (int(row) + window.top, int(column) + window.left), float(np.quantile(score[patch], 0.9))
    core = score >= level / 2  # the outline runs at half height, where a pixel is half scar
    if window.shape[0] > _WIDEST or _is_cloud(planes, patch, core):
        return key, "cloud"
    scar = core & (planes[ELIGIBLE] == 1)
    if scar.sum() < _LEAST_ELIGIBLE * core.sum():
        return key, "flat"
    pieces = ndimage.label(scar, _AROUND)[0]
    scars = [
        Scar(_outline(pieces == piece, window), round(float(1 - 0.5 ** (score[pieces == piece].mean() / threshold)), 3))
        for piece in np.flatnonzero(np.bincount(pieces.ravel())[1:] >= least_pixels) + 1
    ]
    return key, scars or "small"


def _is_cloud(planes: Array, patch: Array, core: Array) -> bool:
    """A cloud that no mask caught is bright in the infrared too, and either fades out gradually or saturates."""
    near = ndimage.binary_dilation(core, _AROUND)
    fades = (patch & ~near).sum() > max(_MOST_SKIRT * core.sum(), 2)
    saturates = (np.isnan(planes[GLARE]) & ndimage.binary_fill_holes(patch)).any()
    return bool((fades or saturates) and np.median(planes[GLARE][core]) > 0 and planes[SCORE][core].mean() > _GLARING)


def _outline(pixels: Array, window: Grid) -> shapely.Geometry:
    return shapely.MultiPolygon(list(outlines_of(pixels, window)[0]))
