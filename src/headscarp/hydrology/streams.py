"""The stream network of a DEM, by a threshold on flow accumulation."""

import numpy as np
import shapely

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray, Workspace
from headscarp.hydrology.drainage import MOVES, OUTLET, Drainage
from headscarp.hydrology.squares import SIDE, Squares

STREAM_M2 = 500_000


def stream_lines(dem: TiledArray, workspace: Workspace, area_m2: float = STREAM_M2, side: int = SIDE) -> Array:
    """A short line from each cell that drains at least so much ground to its receiver.

    An area with no large basin still gets streams: those that drain a quarter of its largest.
    """
    grid, squares = dem.grid, Squares.of(dem.grid, area_m2, side)

    def directions(square: Grid) -> Array:
        heights = dem.band(window := squares.window(square))
        if np.isnan(heights).all():
            return np.full(square.shape, OUTLET, np.uint8)
        drainage, least = Drainage.of(heights, grid.cell_size), area_m2 / grid.cell_area
        least = least if squares.margin else min(least, drainage.flow_accumulation.max() / 4)
        ways = np.where(drainage.flow_accumulation >= least, drainage.direction.clip(max=OUTLET), np.uint8(OUTLET))
        return drainage.inner(ways)[square.slices_in(window)]

    stored = workspace.compute("Routing water", grid, directions, squares.shape, lambda: ("streams", dem.key, area_m2))
    lines = []
    for square in grid.tiles(squares.shape):
        ways = stored.band(square)
        cells = np.argwhere(ways < OUTLET) + (square.top, square.left)
        ends = np.stack([cells, cells + MOVES[ways[ways < OUTLET]]], axis=1)
        lines.append(np.stack(grid.centres(ends[..., 0], ends[..., 1]), axis=-1))
    return np.asarray(shapely.linestrings(np.concatenate(lines)))
