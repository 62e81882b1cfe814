"""The five years before a period: how landslides changed in each, and each one's heaviest rain."""

from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.tasks import Memo
from headscarp.factors.layers import Factor, Layer
from headscarp.factors.rain import Rainfall, measure_of
from headscarp.inventory.changes import YearlyInventory

LAGS = range(1, 6)


class History:
    """A cell's share in each kind of change; over a unit, the mean is that change's share of its area.

    Only calendar years before the period's own are used. A year that was not surveyed, or had no gauge, is unknown.
    """

    def __init__(
        self, yearly: YearlyInventory, rain_names: Sequence[str], rain_in: Callable[[int], Rainfall | None]
    ) -> None:
        names = [*yearly.kinds, *map(measure_of, rain_names)]
        self.factors = tuple(Factor(f"{name}_{lag}y_before", origin="history") for lag in LAGS for name in names)
        self._yearly, self._rain_in, self._cells = yearly, Memo(rain_in), Memo(self._sorted_cells)

    @property
    def changes(self) -> list[datetime]:
        years = self._yearly.surveyed
        return [datetime(year, 1, 1) for year in range(min(years) + 1, max(years) + 2)]

    def before(self, time: datetime) -> Layer:
        year, kinds = self.changes[-1].year if time == datetime.max else time.year, len(self._yearly.kinds)
        has_rain = len(self.factors) > kinds * len(LAGS)
        past = [(self._cells[year - lag], self._rain_in[year - lag] if has_rain else None) for lag in LAGS]

        def read(tile: Grid, out: Array) -> None:
            for planes, (changed, rain) in zip(np.split(out, len(LAGS)), past, strict=True):
                planes[:kinds], planes[kinds:] = 0 if changed else np.nan, rain.on(tile) if rain else np.nan
                for plane, (cells, cover) in zip(planes, changed, strict=False):
                    self._paint(plane, tile, cells, cover)

        return Layer(self.factors, read)

    def _sorted_cells(self, year: int) -> list[tuple[Array, Array]]:
        found = (self._yearly.changes(year) or {}).values()
        return [
            (part.cell[order], part.cover[order]) for part in found for order in [np.lexsort((part.cover, part.cell))]
        ]

    def _paint(self, plane: Array, tile: Grid, cells: Array, cover: Array) -> None:
        width = self._yearly.grid.shape[1]
        part = slice(*np.searchsorted(cells, [tile.top * width, tile.bottom * width]))
        rows, columns = np.divmod(cells[part], width)
        inside = tile.holds(rows, columns)
        plane[rows[inside] - tile.top, columns[inside] - tile.left] = cover[part][inside]
