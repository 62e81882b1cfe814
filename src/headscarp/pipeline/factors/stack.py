"""The stack of factors, which joins them for one tile or for some cells."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.lookup import look_up
from headscarp.pipeline.factors.factor import Factor, rain_factors, require_distinct
from headscarp.pipeline.rainfall.fields import RainField

LATEST = datetime.max  # the time by which everything is known


@dataclass(frozen=True)
class Layer:
    """Factors that are read together. `read` fills factors x rows x columns for a tile, with NaN for unknown."""

    factors: tuple[Factor, ...]
    read: Callable[[Grid, Array], object]
    codes: tuple[float, ...] = ()  # that a category has
    is_smoothed: bool = False  # then its spread over a unit says little

    def planes(self, tile: Grid) -> Array:
        """Factors x rows x columns for a tile, as a new array."""
        return _planes([self], tile)


class TimedLayer(Protocol):
    """Factors that change, and are built only from what was known before a time."""

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The same at every time."""

    @property
    def changes(self) -> list[datetime]:
        """The times from which something new is known, in order."""

    def before(self, time: datetime) -> Layer:
        """The factors as they were known at a time."""


class FactorStack:
    """Fixed layers and timed ones, on one grid. The whole table of cells by periods by factors never exists."""

    def __init__(self, layers: Sequence[Layer] = (), timed: Sequence[TimedLayer] = ()) -> None:
        self.layers = tuple(layers)
        self.timed = tuple(timed)
        fixed_factors = [factor for layer in layers for factor in layer.factors]
        timed_factors = [factor for layer in timed for factor in layer.factors]
        self.factors = (*fixed_factors, *timed_factors)
        self.names = [factor.name for factor in self.factors]
        require_distinct(self.names)

    @classmethod
    def joined(cls, stacks: Iterable[FactorStack]) -> FactorStack:
        """All the layers of some stacks, in their order."""
        parts = list(stacks)
        layers = [layer for stack in parts for layer in stack.layers]
        return cls(layers, [layer for stack in parts for layer in stack.timed])

    @property
    def last_change(self) -> datetime | None:
        """The time from which all of it is known; None if nothing in it changes."""
        return max((time for layer in self.timed for time in layer.changes), default=None)

    def as_known(self, time: datetime) -> FactorStack:
        """A stack of fixed layers alone. Any summaries for that time are made now, once, and not by each tile."""
        return FactorStack([*self.layers, *(layer.before(time) for layer in self.timed)])

    def with_rain(self, rain: RainField, time: datetime) -> FactorStack:
        """All of a model's columns: these factors as they were known at a time, and then a period's rain."""
        rain_layer = Layer(rain_factors(rain.names), lambda tile, out: np.copyto(out, rain.on(tile)))
        return FactorStack([*self.as_known(time).layers, rain_layer])

    def without_history(self) -> FactorStack:
        """The stack without the factors of earlier years."""
        return FactorStack(self.layers, [layer for layer in self.timed if not layer.factors[0].is_history])

    def read(self, tile: Grid) -> Array:
        """Factors x rows x columns, with the latest of any that change."""
        return _planes([*self.layers, *(layer.before(LATEST) for layer in self.timed)], tile)

    def at_cells(
        self,
        tiles: Sequence[Grid],
        rows: Array,
        columns: Array,
        times: Sequence[datetime] = (LATEST,),
        time_of_cell: Array | None = None,
    ) -> Array:
        """Cells x factors. Each cell is as it was known at its own one of `times`: by default, the first."""
        fixed, factor_count = self.layers, len(self.factors)
        fixed_count = sum(len(layer.factors) for layer in fixed)
        timed_at = [[layer.before(time) for layer in self.timed] for time in times]

        def in_tile(tile: Grid, rows: Array, columns: Array, time_of_cell: Array) -> Array:
            values = np.empty((len(rows), factor_count), np.float32)
            values[:, :fixed_count] = _picked(fixed, tile, rows, columns)
            for time in np.unique(time_of_cell) if fixed_count < factor_count else ():
                then = time_of_cell == time
                values[then, fixed_count:] = _picked(timed_at[time], tile, rows[then], columns[then])
            return values

        which = np.zeros(rows.size, np.intp) if time_of_cell is None else time_of_cell
        return look_up(in_tile, tiles, rows, columns, which).reshape(rows.size, factor_count)


def _planes(layers: Sequence[Layer], tile: Grid) -> Array:
    planes = np.empty((sum(len(layer.factors) for layer in layers), *tile.shape), np.float32)
    first = 0
    for layer in layers:
        layer.read(tile, planes[first : first + len(layer.factors)])
        first += len(layer.factors)
    return planes


def _picked(layers: Sequence[Layer], tile: Grid, rows: Array, columns: Array) -> Array:
    window = tile.window(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    return _planes(layers, window)[:, rows - window.top, columns - window.left].T
