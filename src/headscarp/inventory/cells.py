"""The cells that each landslide owns."""

from dataclasses import dataclass

import numpy as np
import shapely

from headscarp.core.arrays import Array, distinct
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.shapes import Spans, count_up

MAX_CELLS = 300_000_000


@dataclass(frozen=True)
class Footprints:
    """Pairs of a landslide and one of its cells, sorted by both. Overlapping landslides each keep the shared cells."""

    landslide: Array
    cell: Array  # row * columns + column
    cover: Array  # the share of the cell: 1, but for a polygon smaller than its one cell

    @classmethod
    def of(cls, shapes: Array, grid: Grid, within: Grid | None = None) -> "Footprints":
        """A polygon owns the cells whose centres it covers. Anything too small for that owns the cell it lies in."""
        within = within or grid
        spans = Spans.of(shapes, within)
        if (spans.stop - spans.start).sum() > MAX_CELLS:
            raise DataError(
                f"The landslides' shapes cover more than {MAX_CELLS:,} cells.\n"
                "Check that they are not the outline of the area, or set a larger `cell_size` under [area]."
            )
        cell, span = count_up(spans.row * grid.shape[1] + spans.start, spans.stop - spans.start)
        small = np.flatnonzero(np.bincount(spans.owner, minlength=len(shapes)) == 0)
        points, which = shapely.get_coordinates(shapely.point_on_surface(shapes[small]), return_index=True)
        rows, columns = np.floor(grid.locate(*points.T)).astype(np.int64)
        inside = within.holds(rows, columns)
        landslide = np.concatenate([spans.owner[span], small[which[inside]]])
        order = np.argsort(landslide, kind="stable")
        area = shapely.area(shapes[small[which[inside]]]) / grid.cell_area
        cover = np.concatenate([np.ones(cell.size), np.where(area > 0, np.minimum(area, 1), 1)]).astype(np.float32)
        return cls(
            landslide[order], np.concatenate([cell, (rows * grid.shape[1] + columns)[inside]])[order], cover[order]
        )

    def where(self, wanted: Array) -> "Footprints":
        return Footprints(self.landslide[wanted], self.cell[wanted], self.cover[wanted])

    def count(self) -> int:
        """How many landslides have a cell."""
        return len(distinct(self.landslide))
