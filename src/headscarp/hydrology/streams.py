"""The stream network of a DEM, by a threshold on flow accumulation."""

import numpy as np
import shapely

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray, Workspace
from headscarp.hydrology.drainage import MOVES, OUTLET, Drainage
from headscarp.hydrology.squares import SIDE, Squares

STREAM_M2 = 500_000  # the contributing area at which a stream starts


def stream_lines(dem: TiledArray, workspace: Workspace, area_m2: float = STREAM_M2, side: int = SIDE) -> Array:
    """Extract streams: a short line from each cell with enough flow accumulation to its receiver.

    An area with no large basin still gets streams, if it fits one square: those that drain a quarter of its largest.

    Parameters
    ----------
    dem : TiledArray
        Heights in metres, north up, with NaN for gaps.
    workspace : Workspace
        Where the streams' flow directions are stored.
    area_m2 : float
        The least contributing area of a stream, in square metres.
    side : int
        Cells along the squares that a large area is routed in.

    Returns
    -------
    array of shapely.LineString
        From centre to centre, downstream, in the CRS of the DEM.
    """
    grid = dem.grid
    squares = Squares.of(grid, area_m2, side)

    def directions(square: Grid) -> Array:
        """The flow direction of the cells in streams, and OUTLET for all others."""
        window = squares.window(square)
        heights = dem.band(window)
        if np.isnan(heights).all():
            return np.full(square.shape, OUTLET, np.uint8)
        drainage = Drainage.of(heights, grid.cell_size)
        least_cells = area_m2 / grid.cell_area
        if not squares.margin:  # only a square that holds the whole area knows its largest basin
            least_cells = min(least_cells, drainage.flow_accumulation.max() / 4)
        is_stream = drainage.flow_accumulation >= least_cells
        ways = np.where(is_stream, drainage.direction.clip(max=OUTLET), np.uint8(OUTLET))
        return drainage.inner(ways)[square.slices_in(window)]

    stored = workspace.compute("Routing water", grid, directions, squares.shape, lambda: ("streams", dem.key, area_m2))
    lines = []
    for square in grid.tiles(squares.shape):
        ways = stored.band(square)
        is_stream = ways < OUTLET
        cells = np.argwhere(is_stream) + (square.top, square.left)
        receivers = cells + MOVES[ways[is_stream]]
        ends = np.stack([cells, receivers], axis=1)
        x, y = grid.centres(ends[..., 0], ends[..., 1])
        lines.append(np.stack([x, y], axis=-1))
    return np.asarray(shapely.linestrings(np.concatenate(lines)))
