"""The grid of cells that every raster is laid on, and its tiles."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from affine import Affine

from headscarp.core.arrays import Array


@dataclass(frozen=True)
class Grid:
    """A block of cells. A tile is a smaller grid that keeps its parent's `anchor` and so its cell numbers.

    Coordinates always come from the anchor, so a cell lies at exactly the same place in any tile.

    >>> grid = Grid("EPSG:32633", Affine(10, 0, 500_000, 0, -10, 4_000_000), (3, 5))
    >>> [(tile.top, tile.left, tile.shape) for tile in grid.tiles((3, 3))]
    [(0, 0, (3, 3)), (0, 3, (3, 2))]
    """

    crs: str | None
    anchor: Affine  # the transform of row 0, column 0
    shape: tuple[int, int]
    top: int = 0
    left: int = 0

    @property
    def transform(self) -> Affine:
        return self.anchor @ Affine.translation(self.left, self.top)

    @property
    def profile(self) -> dict[str, object]:
        """The grid as rasterio's keywords."""
        return {"crs": self.crs, "transform": self.transform, "height": self.shape[0], "width": self.shape[1]}

    @property
    def bottom(self) -> int:
        return self.top + self.shape[0]

    @property
    def right(self) -> int:
        return self.left + self.shape[1]

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def cell_size(self) -> tuple[float, float]:
        """A cell's width and height, in the units of the CRS."""
        return float(np.hypot(self.anchor.a, self.anchor.d)), float(np.hypot(self.anchor.b, self.anchor.e))

    @property
    def cell_area(self) -> float:
        return float(abs(self.anchor.determinant))

    @property
    def is_north_up(self) -> bool:
        return bool(self.anchor.b == self.anchor.d == 0 and self.anchor.a > 0 > self.anchor.e)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north."""
        x, y = self.anchor @ np.meshgrid([self.left, self.right], [self.top, self.bottom])
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def centres(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        x, y = self.anchor @ (columns + 0.5, rows + 0.5)
        return x, y

    def axes(self) -> tuple[Array, Array]:
        """The x of each column's centre and the y of each row's, for a grid that is not rotated."""
        x = self.anchor.c + self.anchor.a * (np.arange(self.left, self.right) + 0.5)
        return x, self.anchor.f + self.anchor.e * (np.arange(self.top, self.bottom) + 0.5)

    def locate(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Fractional rows and columns; a cell's centre is at a half."""
        columns, rows = ~self.anchor @ (x, y)
        return rows, columns

    def holds(self, rows: Array, columns: Array) -> Array:
        return (rows >= self.top) & (rows < self.bottom) & (columns >= self.left) & (columns < self.right)

    def window(self, top: int, left: int, bottom: int, right: int) -> Grid:
        return replace(self, top=top, left=left, shape=(max(bottom - top, 0), max(right - left, 0)))

    def padded(self, cells: int) -> Grid:
        return self.window(self.top - cells, self.left - cells, self.bottom + cells, self.right + cells)

    def overlap(self, other: Grid) -> Grid:
        top, left = max(self.top, other.top), max(self.left, other.left)
        return self.window(top, left, min(self.bottom, other.bottom), min(self.right, other.right))

    def slices_in(self, outer: Grid) -> tuple[slice, slice]:
        """Where this grid's cells are in an array that is laid on `outer`."""
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)

    def coarser(self, step: int) -> Grid:
        """The cells, `step` times as wide, that cover this grid."""
        window = self.window(self.top // step, self.left // step, -(-self.bottom // step), -(-self.right // step))
        return replace(window, anchor=self.anchor @ Affine.scale(step))

    def finer(self, step: int) -> Grid:
        window = self.window(self.top * step, self.left * step, self.bottom * step, self.right * step)
        return replace(window, anchor=self.anchor @ Affine.scale(1 / step))

    def tiles(self, shape: tuple[int, int], touching: Grid | None = None) -> list[Grid]:
        """Tiles of a shape, row by row from the corner: all, or those that overlap another grid."""
        part, (rows, columns) = self.overlap(touching or self), shape
        return [
            self.window(top, left, min(top + rows, self.bottom), min(left + columns, self.right))
            for top in range(part.top - (part.top - self.top) % rows, part.bottom, rows)
            for left in range(part.left - (part.left - self.left) % columns, part.right, columns)
            if part.size
        ]
