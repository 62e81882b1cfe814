"""Divide a large area into overlapping squares, each small enough to route water through in memory."""

from __future__ import annotations

import math
from dataclasses import dataclass

from headscarp.core.errors import StudyError
from headscarp.core.grid import Grid

SIDE = 3000  # cells along a square, unless its basins need more
_MOST_CELLS = 400_000_000  # routed at once


@dataclass(frozen=True)
class Squares:
    """A division of a grid into squares, each of which is routed with a margin round it.

    Attributes
    ----------
    grid : Grid
        The whole area.
    shape : tuple of int
        A square's rows and columns.
    margin : int
        The margin's width, in cells. It is 0 if one square holds the whole area.
    """

    grid: Grid
    shape: tuple[int, int]
    margin: int

    @classmethod
    def of(cls, grid: Grid, basin_m2: float, side: int = SIDE) -> Squares:
        """Choose squares of even size, with a margin wider than a drainage basin.

        Parameters
        ----------
        grid : Grid
            The whole area, in a CRS of metres.
        basin_m2 : float
            The area of the basins that the margin should hold, in square metres.
        side : int
            The most cells along a square, unless its basins need more.

        Returns
        -------
        Squares
            Only one, if the area is no larger than a square with its margin.

        Raises
        ------
        StudyError
            If a square with its margin has too many cells to route at once.
        """
        margin = max(side // 12, math.ceil(3 * math.sqrt(basin_m2 / grid.cell_area)))
        side = max(side, 3 * margin)
        window_cells = (side + 2 * margin) ** 2
        if min(grid.size, window_cells) > _MOST_CELLS:
            raise StudyError(
                f"Basins of {basin_m2:,.0f} m2 have too many cells of {grid.cell_size[0]:g} m to route water through.\n"
                "Use a smaller `min_area`, or a larger `cell_size`."
            )
        if grid.size <= window_cells:
            return cls(grid, grid.shape, 0)
        squares_down, squares_across = (math.ceil(length / side) for length in grid.shape)
        shape = math.ceil(grid.shape[0] / squares_down), math.ceil(grid.shape[1] / squares_across)
        return cls(grid, shape, margin)

    def window(self, square: Grid) -> Grid:
        """The cells that are routed for a square.

        Parameters
        ----------
        square : Grid
            One of the squares.

        Returns
        -------
        Grid
            The square and its margin, as far as the area goes.
        """
        return square.padded(self.margin).overlap(self.grid)

    def rounds(self) -> list[dict[Grid, Grid]]:
        """Group the squares so that the windows in a group do not overlap, and can be worked at once.

        Returns
        -------
        list of dict of Grid to Grid
            For each of up to four rounds, its squares by their windows.
        """
        rounds: dict[tuple[int, int], dict[Grid, Grid]] = {}
        for square in self.grid.tiles(self.shape):
            row, column = square.top // self.shape[0], square.left // self.shape[1]
            same_round = rounds.setdefault((row % 2, column % 2), {})
            same_round[self.window(square)] = square
        return list(rounds.values())
