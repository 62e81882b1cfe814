"""A period's rain as factors, from gauges, from a raster or the same everywhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray, Workspace
from headscarp.factors.layers import Factor
from headscarp.factors.maps import open_raster
from headscarp.io.rasters import WARP_BLOCK
from headscarp.io.source import Source
from headscarp.rain import Idw, Kriging
from headscarp.rain.gauge import record_mm
from headscarp.rain.windows import DURATION_H, MEASURES, Measure, from_total

_POWERS = {"idw": 2, "idw3": 3}  # at 2, the many distant gauges together outweigh the near one
RAIN_FACTORS = tuple(f"{measure}_{method}" for measure in MEASURES for method in (*_POWERS, "kriging"))


def measure_of(name: str) -> Measure:
    return cast(Measure, name.rpartition("_")[0])


def rain_factors(names: Sequence[str]) -> tuple[Factor, ...]:
    return tuple(Factor(name, "rain", origin="recipe") for name in names)


class Rainfall(Protocol):
    """Millimetres for each factor along the first axis, with NaN where they are unknown."""

    @property
    def factors(self) -> tuple[Factor, ...]: ...

    def at(self, rows: Array, columns: Array) -> Array: ...

    def on(self, tile: Grid) -> Array: ...


class GaugeRainfall:
    """Fields through the gauges' measures. They are evaluated where they are needed, and never stored."""

    def __init__(self, names: Sequence[str], gauges: pd.DataFrame, grid: Grid) -> None:
        self.factors, self._grid = rain_factors(names), grid
        self._fields = []
        for name in names:
            x, y, mm = gauges[["x", "y", measure_of(name)]].dropna().to_numpy().T
            power = _POWERS.get(name.rpartition("_")[2])
            self._fields.append(Idw(x, y, mm, power) if power else Kriging(x, y, mm))

    def at(self, rows: Array, columns: Array) -> Array:
        return np.array([field.at(*self._grid.centres(rows, columns)) for field in self._fields])

    def on(self, tile: Grid) -> Array:
        x, y = tile.axes()
        return np.array([field.at(x, y[:, None]) for field in self._fields])


@dataclass(frozen=True)
class UniformRainfall:
    mm: Mapping[str, float]  # by factor

    @property
    def factors(self) -> tuple[Factor, ...]:
        return rain_factors(list(self.mm))

    def at(self, rows: Array, columns: Array) -> Array:
        return np.array([np.full(rows.shape, mm, np.float32) for mm in self.mm.values()])

    def on(self, tile: Grid) -> Array:
        return np.array([np.full(tile.shape, mm, np.float32) for mm in self.mm.values()])


@dataclass(frozen=True)
class ScaledRainfall:
    rainfall: Rainfall
    scale: float

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.rainfall.factors

    def at(self, rows: Array, columns: Array) -> Array:
        return self.rainfall.at(rows, columns) * np.float32(self.scale)

    def on(self, tile: Grid) -> Array:
        return self.rainfall.on(tile) * np.float32(self.scale)


@dataclass(frozen=True)
class RasterRainfall:
    """A raster of the period's total, from radar or a weather model."""

    factors: tuple[Factor, ...]
    total_mm: TiledArray
    hours: float

    @classmethod
    def read(
        cls, names: Sequence[str], source: Source, hours: float, grid: Grid, workspace: Workspace, notes: Notes
    ) -> "RasterRainfall":
        raster = open_raster(source, grid, notes).within(0, float(record_mm(np.array(max(hours, 1.0)))))

        def total(block: Grid) -> tuple[Array, dict[object, int]]:
            mm, filled = raster.read(block)
            return mm, {"known": int((mm == mm).sum()), "filled": filled}

        array = workspace.compute(f"Reading {source.name}", grid, total, WARP_BLOCK)
        if not array.counts["known"]:
            raise DataError(f"{source.name} has no rain over the area.\nCheck that it is the right file, and its CRS.")
        notes.tally(
            "repaired", source.name, array.counts["filled"], "cell", "with a negative or impossible amount, now no data"
        )
        note_peaks_assumed([measure_of(name) for name in names], hours, source.name, notes)
        return cls(rain_factors(names), array, hours)

    def at(self, rows: Array, columns: Array) -> Array:
        return self._measures(self.total_mm.at(rows, columns))

    def on(self, tile: Grid) -> Array:
        return self._measures(self.total_mm.band(tile))

    def _measures(self, total_mm: Array) -> Array:
        return np.array([from_total(total_mm, self.hours, measure_of(factor.name)) for factor in self.factors])


def note_peaks_assumed(measures: Sequence[Measure], hours: float, source: str, notes: Notes) -> None:
    for measure in dict.fromkeys(measures):
        if DURATION_H.get(measure, hours) < hours or measure == "rte":
            share = float(from_total(1, hours, measure))
            notes.add("assumed", source, f"it gives only a total, so {measure} is taken as {share:.0%} of that")
