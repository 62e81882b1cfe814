"""Rain from a raster of a period's total, such as radar or a weather model gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray, Workspace
from headscarp.inventory import Period
from headscarp.io.inputs import open_raster
from headscarp.io.rasters import WARP_BLOCK
from headscarp.io.source import Source
from headscarp.pipeline.rainfall.fields import RainField
from headscarp.pipeline.rainfall.source import RainSource, Storm, hours_in, note_peaks_assumed
from headscarp.rain.factors import measure_of
from headscarp.rain.gauge import record_mm
from headscarp.rain.windows import from_total


@dataclass(frozen=True)
class RasterSource(RainSource):
    """A raster of rain, taken as the total of whichever period it is asked for.

    Peaks, such as the wettest day, are estimated from that total. Amounts that are negative, or beyond the world record
    for the period's length, are no data.

    Attributes
    ----------
    source : Source
        The raster, in mm, in any CRS and on any grid.
    grid : Grid
        The area's grid.
    workspace : Workspace
        Where the raster is kept once it is on that grid.
    """

    source: Source
    grid: Grid
    workspace: Workspace

    @override
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        name, hours = self.source.name, hours_in(period)
        most_possible_mm = float(record_mm(np.array(max(hours, 1.0))))
        raster = open_raster(self.source, self.grid, notes).within(0, most_possible_mm)

        def total(block: Grid) -> tuple[Array, dict[object, int]]:
            mm, filled = raster.read(block)
            return mm, {"known": int((mm == mm).sum()), "filled": filled}

        total_mm = self.workspace.compute(f"Reading {name}", self.grid, total, WARP_BLOCK)
        if not total_mm.counts["known"]:
            raise DataError(f"{name} has no rain over the area.\nCheck that it is the right file, and its CRS.")
        repair = "with a negative or impossible amount, now no data"
        notes.tally("repaired", name, total_mm.counts["filled"], "cell", repair)
        note_peaks_assumed(names, hours, name, notes)
        return Storm(f"rain from {name}", _RasterRain(tuple(names), total_mm, hours))


@dataclass(frozen=True)
class _RasterRain(RainField):
    factor_names: tuple[str, ...]
    total_mm: TiledArray
    hours: float

    @property
    def names(self) -> tuple[str, ...]:
        return self.factor_names

    def at(self, rows: Array, columns: Array) -> Array:
        return self._measures(self.total_mm.at(rows, columns))

    def on(self, tile: Grid) -> Array:
        return self._measures(self.total_mm.band(tile))

    def _measures(self, total_mm: Array) -> Array:
        return np.array([from_total(total_mm, self.hours, measure_of(name)) for name in self.names])
