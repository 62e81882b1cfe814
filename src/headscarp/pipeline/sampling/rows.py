"""Join factors and rain to the mapping units that were drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.inventory import Period
from headscarp.pipeline.factors.factor import rain_factors
from headscarp.pipeline.factors.stack import FactorStack
from headscarp.pipeline.rainfall.fields import RainField
from headscarp.pipeline.sampling.samples import Samples


@dataclass(frozen=True)
class FactorTable:
    """The table of every cell x period x factor. It never exists whole: only the rows asked for are made.

    In each period, a cell has the static factors that were known at its start, and that period's rain.

    Attributes
    ----------
    grid : Grid
        The study's grid.
    tiles : sequence of Grid
        All its tiles, by which the factors are read.
    stack : FactorStack
        The static factors.
    periods : tuple of Period
        The storms or years of the inventory.
    rain : sequence of RainField
        One for each period, in mm. In a study without rain, they have no factors.
    """

    grid: Grid
    tiles: Sequence[Grid]
    stack: FactorStack
    periods: tuple[Period, ...]
    rain: Sequence[RainField]

    def samples(
        self,
        cells: Array,
        period: Array,
        landslide: Array,
        weight: Array,
        notes: Notes,
        places: tuple[Array, Array] | None = None,
    ) -> Samples:
        """Make the rows for some cells. Those whose rain is unknown are left out.

        Parameters
        ----------
        cells : ndarray of int, shape (rows,)
            Each as row * columns + column. For a polygon, any one of its cells.
        period, landslide, weight : ndarray, shape (rows,)
            As in `Samples`.
        notes : Notes
            Counts the landslides that are left out.
        places : tuple of ndarray, optional
            Each row's x and y in the grid's CRS. By default, its cell's centre.

        Returns
        -------
        Samples
            With the static factors, and then the rain.

        Raises
        ------
        DataError
            If the rain is unknown at every landslide.
        """
        rows, columns = np.divmod(cells, self.grid.shape[1])
        starts = [span.start or datetime.min for span in self.periods]
        static = self.stack.at_cells(self.tiles, rows, columns, starts, period)
        x, y = places or self.grid.centres(rows, columns)
        samples = Samples(self.stack.factors, self.periods, static, cells, period, landslide, weight, x, y)
        return self._with_rain(samples, rows, columns, notes) if self.rain[0].names else samples

    def _with_rain(self, samples: Samples, rows: Array, columns: Array, notes: Notes) -> Samples:
        names = self.rain[0].names
        rain_mm = np.empty((len(rows), len(names)), np.float32)
        for period, field in enumerate(self.rain):
            inside = samples.period == period
            rain_mm[inside] = field.at(rows[inside], columns[inside]).T
        is_unknown = np.isnan(rain_mm.sum(axis=1))
        lost = round(samples.weight[is_unknown & samples.is_landslide].sum())
        notes.tally("left out", "rain", lost, "landslide", "where a rain raster has no value")
        if is_unknown[samples.is_landslide].all():
            raise DataError("No landslide lies where its storm's raster has rain.\nCheck `rain` under [[events]].")
        factors = samples.factors + rain_factors(names)
        return replace(samples, factors=factors, values=np.hstack([samples.values, rain_mm])).where(~is_unknown)
