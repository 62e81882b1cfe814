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
    """Every few rows and columns of the area, with their factors. Each of those cells is a pixel of a small map.

    Attributes
    ----------
    light : ndarray, shape (rows, columns)
        A hillshade, with NaN at the pixels that get no score.
    names : list of str
        The static factors, and then the rain factors.
    tables : dict of int to ndarray, shape (land pixels, factors)
        By the number of a period, the factors at the pixels where `light` is not NaN, row by row.
    """

    light: Array
    names: list[str]
    tables: dict[int, Array]

    @classmethod
    def over(cls, dem: TiledArray, assessed: TiledArray, table: FactorTable, periods: Collection[int]) -> "Lattice":
        """Lay a lattice of at most 320 pixels a side over an area.

        Parameters
        ----------
        dem : TiledArray
            Elevation, in metres.
        assessed : TiledArray
            A raster that is NaN in the cells that get no score.
        table : FactorTable
            The factors and rain.
        periods : collection of int
            The periods to read, by their positions in the table's. At least one.

        Returns
        -------
        Lattice
            With a table for each of those periods.
        """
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
        """Pick a model's columns for one period.

        Parameters
        ----------
        factors : sequence of Factor
            Some of those in `names`, in the model's order.
        period : int
            One of the keys of `tables`.

        Returns
        -------
        ndarray, shape (land pixels, factors)
            Ready to be scored.
        """
        return self.tables[period][:, [self.names.index(factor.name) for factor in factors]]
