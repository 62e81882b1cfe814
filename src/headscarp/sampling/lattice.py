"""Every few cells of the area, with their factors: enough for a small map of any model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.store import Workspace
from headscarp.factors import Area, Factor, Stack
from headscarp.factors.rain import Rainfall
from headscarp.inventory import Period
from headscarp.sampling.ground import look_up
from headscarp.terrain import hillshade

_PIXELS = 320


@dataclass(frozen=True)
class Lattice:
    """`light` is a hillshade with NaN off the land. `tables` has, by period, land pixels x the factors in `names`."""

    light: Array
    names: list[str]
    tables: dict[int, Array]

    @classmethod
    def over(
        cls, area: Area, stack: Stack, rain: Sequence[Rainfall], periods: dict[int, Period], workspace: Workspace
    ) -> "Lattice":
        step = -(-max(area.grid.shape) // _PIXELS)
        light = hillshade(area.dem.overview(step), area.grid.coarser(step).cell_size)
        light[np.isnan((area.units or area.dem).overview(step))] = np.nan
        rows, columns = np.array(np.nonzero(~np.isnan(light))) * step
        starts = np.array([period.start or datetime.min for period in periods.values()], "datetime64[s]")
        cells = np.tile(rows, starts.size), np.tile(columns, starts.size), np.repeat(starts, rows.size)
        values = look_up(stack.at, workspace.tiles(area.grid), *cells).reshape(starts.size, rows.size, len(stack.names))
        tables = {
            number: np.hstack([table, rain[number].at(rows, columns).T]) if rain else table
            for number, table in zip(periods, values, strict=True)
        }
        return cls(light, [*stack.names, *(factor.name for factor in (rain[0].factors if rain else ()))], tables)

    def classes(self, model: Any, factors: Sequence[Factor], period: int) -> str:
        """A digit for each land pixel: its class from 1 to 5, at steps of 0.2."""
        table = self.tables[period][:, [self.names.index(factor.name) for factor in factors]]
        classes = np.digitize(model.predict_proba(table)[:, 1], [0.2, 0.4, 0.6, 0.8]) + ord("1")
        return bytes(classes.astype(np.uint8)).decode()
