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
    grid: Grid
    shape: tuple[int, int]
    margin: int

    @classmethod
    def of(cls, grid: Grid, basin_m2: float, side: int = SIDE) -> Squares:
        margin = max(side // 12, math.ceil(3 * math.sqrt(basin_m2 / grid.cell_area)))
        side = max(side, 3 * margin)
        if min(grid.size, (side + 2 * margin) ** 2) > _MOST_CELLS:
            raise StudyError(
                f"Basins of {basin_m2:,.0f} m2 have too many cells of {grid.cell_size[0]:g} m to route water through.\n"
                "Use a smaller `min_area`, or a larger `cell_size`."
            )
        if grid.size <= (side + 2 * margin) ** 2:
            return cls(grid, grid.shape, 0)
        rows, columns = (math.ceil(length / math.ceil(length / side)) for length in grid.shape)
        return cls(grid, (rows, columns), margin)

    def window(self, square: Grid) -> Grid:
        return square.padded(self.margin).overlap(self.grid)

    def rounds(self) -> list[dict[Grid, Grid]]:
        """For each round, its squares by their windows."""
        rounds: dict[tuple[int, int], dict[Grid, Grid]] = {}
        for square in self.grid.tiles(self.shape):
            turn = square.top // self.shape[0] % 2, square.left // self.shape[1] % 2
            rounds.setdefault(turn, {})[self.window(square)] = square
        return list(rounds.values())
