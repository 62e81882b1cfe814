"""Where a study's polygons come from: slope units cut from its DEM, or a file of its own."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans
from headscarp.core.store import TiledArray, Workspace
from headscarp.io.source import Source
from headscarp.io.vectors import read_vector
from headscarp.pipeline.factors.spec import BuildCost
from headscarp.pipeline.inputs.area import Area
from headscarp.pipeline.mapping_units.base import UnitsSpec
from headscarp.pipeline.mapping_units.polygons import MAX_UNITS, Polygons
from headscarp.units.basins import BasinUnits
from headscarp.units.delineation import MAIN_STREAM
from headscarp.units.polygons import polygons_of
from headscarp.units.zonal import Zones

_USUAL_UNIT_M2 = 100_000  # for an estimate, where their size is yet to be chosen


@dataclass(frozen=True)
class SlopeUnitsSpec(UnitsSpec):
    """Slope units, cut from the DEM along its streams and divides. Plains are in none, and are not assessed.

    Attributes
    ----------
    min_area_m2 : float or None
        The least area of a unit, in square metres. With None, it is chosen from the terrain.
    variance : float
        A larger hillside stays in one piece if the circular variance of its aspect, from 0 to 1, is below this.
    min_share : float
        The share of a unit, from 0 to 1, that landslides must cover for it to have failed.
    """

    min_area_m2: float | None
    variance: float
    min_share: float

    @override
    def cost(self, grid: Grid) -> BuildCost:
        return BuildCost.of_routing(grid, MAIN_STREAM * (self.min_area_m2 or _USUAL_UNIT_M2))

    @override
    def build(self, area: Area, workspace: Workspace, notes: Notes) -> Polygons:
        found = BasinUnits.of(area.dem, workspace, self.min_area_m2, self.variance)

        def numbers_from_zero(tile: Grid) -> tuple[Array, dict[object, int]]:
            labels = found.labels(tile)
            numbers = np.where(labels > 0, labels - 1, np.nan).astype(np.float32)
            return numbers, {"plain": int(np.count_nonzero(labels == 0))}

        labels = workspace.compute("Numbering slope units", area.grid, numbers_from_zero)
        notes.tally("read", "slope units", found.count, "unit", f"of at least {found.min_area_m2:,.0f} m2")
        notes.tally("left out", "slope units", labels.counts["plain"], "cell", "of plains, which are not assessed")
        zones = _zones(labels, found.count, notes)
        return Polygons(zones, self.min_share, found.min_area_m2, partial(polygons_of, found))


@dataclass(frozen=True)
class OwnPolygonsSpec(UnitsSpec):
    """The polygons of a vector file, numbered in its order.

    Attributes
    ----------
    source : Source
        The file.
    min_share : float
        The share of a unit, from 0 to 1, that landslides must cover for it to have failed.
    local_data : str
        See `UnitsSpec`.
    """

    source: Source
    min_share: float
    local_data: ClassVar[str] = "polygons of units"

    @override
    def cost(self, grid: Grid) -> BuildCost:
        return BuildCost(rasters=2)  # the labels are float64

    @override
    def inspect(self, grid: Grid, notes: Notes) -> None:
        _require_few(len(read_vector(self.source, grid, notes)))

    @override
    def build(self, area: Area, workspace: Workspace, notes: Notes) -> Polygons:
        rows = read_vector(self.source, area.grid, notes)
        spans = Spans.of(rows.geometry.to_numpy(), area.grid)
        numbers = np.arange(len(rows))
        labels = workspace.compute(
            "Reading units", area.grid, lambda tile: np.where(area.land(tile), spans.paint(tile, numbers), np.nan)
        )
        outlines = rows.rename(columns={"unit": "own_unit", "fid": "own_fid"}).assign(unit=numbers + 1)
        return Polygons(_zones(labels, len(rows), notes), self.min_share, outlines=lambda: [outlines])


def _require_few(count: int) -> None:
    if count > MAX_UNITS:
        raise DataError(
            f"There are {count:,} units; the limit is {MAX_UNITS:,}.\nSet a larger `min_area` under [units]."
        )


def _zones(labels: TiledArray, count: int, notes: Notes) -> Zones:
    _require_few(count)
    zones = Zones(labels, count)
    notes.tally("left out", "units", (zones.layout.cell_count == 0).sum(), "polygon", "without a cell of the DEM")
    return zones
