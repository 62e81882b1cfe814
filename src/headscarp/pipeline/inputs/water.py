"""Where a DEM holds water and no land: guessed from its level surfaces, or read from the study's own mask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans
from headscarp.core.store import TiledArray, Workspace
from headscarp.core.tasks import run_tasks
from headscarp.io.inputs import open_raster, require_overlap
from headscarp.io.rasters import WARP_BLOCK, is_raster
from headscarp.io.source import Source
from headscarp.io.vectors import read_vector
from headscarp.terrain.level import Heights, LevelPieces, choose_water, level_cells, out_to_the_shore

_LABEL = "Looking for water"


@dataclass(frozen=True)
class LevelWater:
    """The seas, lakes and fills that a DEM stores as level surfaces.

    Attributes
    ----------
    covers : callable
        Takes a window of the file's own cells, and gives a flag for each.
    heights_m : list of float
        The height of each surface in metres, the largest surface first.
    """

    covers: Callable[[Grid], Array]
    heights_m: list[float]


def find_level_water(heights: Heights, cells: Grid, stored: TiledArray, workspace: Workspace) -> LevelWater | None:
    """Find water in a DEM's own cells, where no warping has blurred its shores.

    Parameters
    ----------
    heights : callable
        Gives the heights in metres on a window of `cells`.
    cells : Grid
        The file's own grid, in any CRS.
    stored : TiledArray
        The same heights on the working grid, with a count of "known" cells. It gives their area, and the cache's key.
    workspace : Workspace
        Where the mask is stored.

    Returns
    -------
    LevelWater or None
        None if there is none.
    """
    blocks = cells.tiles(WARP_BLOCK)

    def survey() -> dict[str, Any]:
        pieces = run_tasks(partial(LevelPieces.of, heights), blocks, _LABEL, anywhere=True)
        area_m2 = stored.counts["known"] * stored.grid.cell_area
        labels, heights_m = choose_water(pieces, area_m2 / sum(block.known_cells for block in pieces))
        return {"labels": [chosen.tolist() for chosen in labels], "heights_m": heights_m.tolist()}

    found = workspace.remember(lambda: ("level surfaces", stored.key), survey)
    if not found["heights_m"]:
        return None
    labels = {(block.top, block.left): chosen for block, chosen in zip(blocks, found["labels"], strict=True)}

    def inner_cells(block: Grid) -> Array:
        chosen = labels[block.top, block.left]
        return level_cells(heights, block, np.array(chosen)) if chosen else np.zeros(block.shape, bool)

    inner = workspace.compute(_LABEL, cells, inner_cells, WARP_BLOCK, lambda: ("level cells", stored.key))
    to_shore = partial(out_to_the_shore, heights, partial(_flags, inner))
    whole = workspace.compute(_LABEL, cells, to_shore, WARP_BLOCK, lambda: ("water", stored.key))
    return LevelWater(partial(_flags, whole), found["heights_m"])


def _flags(mask: TiledArray, window: Grid) -> Array:
    return np.asarray(mask.read(window, outside=False)[0])


def open_water_mask(source: Source, grid: Grid, notes: Notes) -> Callable[[Grid], Array]:
    """Open the study's own mask of water.

    Parameters
    ----------
    source : Source
        Polygons round the water, or a raster that is neither 0 nor no data on it.
    grid : Grid
        The area's grid.
    notes : Notes
        Told what was read.

    Returns
    -------
    callable
        Takes a tile of the grid, and gives a flag for each cell.

    Raises
    ------
    DataError
        If the file lies elsewhere, or has only lines or points.
    """
    if is_raster(source):
        raster = open_raster(source, grid, notes)
        require_overlap(raster, grid)
        return lambda tile: np.nan_to_num(raster.read(tile, "nearest")[0]) != 0
    shapes = read_vector(source, grid, notes).geometry.to_numpy()
    is_polygon = shapely.area(shapes) > 0
    if not is_polygon.any():
        raise DataError(f"{source.name} has no polygons.\nSet {source.setting('path')} to outlines of the water.")
    notes.tally("read", source.name, is_polygon.sum(), "polygon", "of water")
    notes.tally("left out", source.name, (~is_polygon).sum(), "shape", "with no area")
    return Spans.of(shapes[is_polygon], grid).covers
