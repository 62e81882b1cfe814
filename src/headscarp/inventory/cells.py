"""The cells that each landslide owns."""

from dataclasses import dataclass

import numpy as np
import shapely

from headscarp.arrays import Array
from headscarp.grid import Grid
from headscarp.shapes import Spans, count_up


@dataclass(frozen=True)
class Footprints:
    """Pairs of a landslide and one of its cells, sorted by both. Overlapping landslides each keep the shared cells."""

    landslide: Array
    cell: Array  # row * columns + column

    @classmethod
    def of(cls, shapes: Array, grid: Grid, within: Grid | None = None) -> "Footprints":
        """A polygon owns the cells whose centres it covers. Anything too small for that owns the cell it lies in."""
        within = within or grid
        spans = Spans.of(shapes, within)
        cell, span = count_up(spans.row * grid.shape[1] + spans.start, spans.stop - spans.start)
        small = np.setdiff1d(np.arange(len(shapes)), spans.owner)
        points, which = shapely.get_coordinates(shapely.point_on_surface(shapes[small]), return_index=True)
        rows, columns = np.floor(grid.locate(*points.T)).astype(np.int64)
        inside = within.holds(rows, columns)
        landslide = np.concatenate([spans.owner[span], small[which[inside]]])
        order = np.argsort(landslide, kind="stable")
        return cls(landslide[order], np.concatenate([cell, (rows * grid.shape[1] + columns)[inside]])[order])

    def where(self, wanted: Array) -> "Footprints":
        return Footprints(self.landslide[wanted], self.cell[wanted])

    def count(self) -> int:
        """How many landslides have a cell."""
        return len(np.unique(self.landslide))
