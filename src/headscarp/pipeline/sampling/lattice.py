"""Every few cells of the area, with their factors: enough for a small map of any model."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.store import TiledArray
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.sampling.rows import FactorTable
from headscarp.terrain import hillshade

_PIXELS = 320


@dataclass(frozen=True)
class Lattice:
    """`light` is a hillshade with NaN off the land. `tables` has, by period, land pixels x the factors in `names`."""

    light: Array
    names: list[str]
    tables: dict[int, Array]

    @classmethod
    def over(cls, dem: TiledArray, assessed: TiledArray, table: FactorTable, periods: Collection[int]) -> "Lattice":
        """A lattice over the cells where `assessed` is not NaN, with their factors in some periods."""
        step = math.ceil(max(dem.grid.shape) / _PIXELS)
        light = hillshade(dem.overview(step), dem.grid.coarser(step).cell_size)
        light[np.isnan(assessed.overview(step))] = np.nan
        rows, columns = np.array(np.nonzero(~np.isnan(light))) * step
        starts = [table.periods[period].start or datetime.min for period in periods]
        static = table.stack.at_cells(
            table.tiles,
            np.tile(rows, len(starts)),
            np.tile(columns, len(starts)),
            starts,
            np.repeat(np.arange(len(starts)), rows.size),
        )
        tables = {
            period: np.hstack([values, table.rain[period].at(rows, columns).T])
            for period, values in zip(periods, np.split(static, len(starts)), strict=True)
        }
        return cls(light, [*table.stack.names, *table.rain[0].names], tables)

    def values(self, factors: Sequence[Factor], period: int) -> Array:
        """Land pixels x some of the factors, in one period."""
        return self.tables[period][:, [self.names.index(factor.name) for factor in factors]]
