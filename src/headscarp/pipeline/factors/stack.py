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
    """Factors that are read together, a tile at a time.

    Attributes
    ----------
    factors : tuple of Factor
        One for each band. A category is alone in its layer.
    read : callable
        ``read(tile, out)`` fills `out`, of shape (factors, rows, columns), with NaN where a value is unknown.
    codes : tuple of float
        For a category, the class codes that occur on land, in order.
    is_smoothed : bool
        Whether the values are smoothed, so that their spread within a mapping unit says little.
    """

    factors: tuple[Factor, ...]
    read: Callable[[Grid, Array], object]
    codes: tuple[float, ...] = ()
    is_smoothed: bool = False

    def planes(self, tile: Grid) -> Array:
        """Read a tile into a new array.

        Parameters
        ----------
        tile : Grid
            A window of the study's grid.

        Returns
        -------
        ndarray of float32, shape (factors, rows, columns)
            NaN where a value is unknown.
        """
        return _planes([self], tile)


class TimedLayer(Protocol):
    """Factors that change with time, such as NDVI. They are built only from what was known before a time."""

    @property
    def factors(self) -> tuple[Factor, ...]:
        """Its factors, which are the same at every time."""

    @property
    def changes(self) -> list[datetime]:
        """The times from which something new is known, in order."""

    def before(self, time: datetime) -> Layer:
        """Give the factors as they were known at a time.

        Parameters
        ----------
        time : datetime
            Usually the start of a period. `LATEST` asks for all that is known.

        Returns
        -------
        Layer
            NaN where nothing was known yet.
        """


class FactorStack:
    """The static factors of an area, on one grid.

    Values are read for one tile or for some cells, so the whole table of cells by periods by factors never exists.

    Parameters
    ----------
    layers : sequence of Layer
        The factors that never change.
    timed : sequence of TimedLayer
        Those that change with time.

    Attributes
    ----------
    factors : tuple of Factor
        All of them in the order of their values: the fixed ones, then the timed.
    names : list of str
        Their names.

    Raises
    ------
    StudyError
        If two factors have one name.
    """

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
        """Join several stacks on one grid.

        Parameters
        ----------
        stacks : iterable of FactorStack
            In the order that their factors are to have.

        Returns
        -------
        FactorStack
            All their fixed layers, and then all their timed ones.
        """
        parts = list(stacks)
        layers = [layer for stack in parts for layer in stack.layers]
        return cls(layers, [layer for stack in parts for layer in stack.timed])

    @property
    def last_change(self) -> datetime | None:
        """The time from which all of it is known; None if nothing in it changes."""
        return max((time for layer in self.timed for time in layer.changes), default=None)

    def as_known(self, time: datetime) -> FactorStack:
        """Fix the timed layers as they were known at a time.

        Any zonal summaries for that time are made here, once, and not by each tile that is read.

        Parameters
        ----------
        time : datetime
            Usually the start of a storm, or `LATEST`.

        Returns
        -------
        FactorStack
            The same factors, in fixed layers alone.
        """
        return FactorStack([*self.layers, *(layer.before(time) for layer in self.timed)])

    def with_rain(self, rain: RainField, time: datetime) -> FactorStack:
        """Add a period's rain, which completes a model's columns.

        Parameters
        ----------
        rain : RainField
            The rain, in mm.
        time : datetime
            The time at which the static factors are taken.

        Returns
        -------
        FactorStack
            These factors as they were known then, followed by the rain factors.
        """
        rain_layer = Layer(rain_factors(rain.names), lambda tile, out: np.copyto(out, rain.on(tile)))
        return FactorStack([*self.as_known(time).layers, rain_layer])

    def without_history(self) -> FactorStack:
        """Drop the factors of earlier years.

        Returns
        -------
        FactorStack
            The rest, in the same order.
        """
        return FactorStack(self.layers, [layer for layer in self.timed if not layer.factors[0].is_history])

    def read(self, tile: Grid) -> Array:
        """Read a tile, with the latest values of any factors that change.

        Parameters
        ----------
        tile : Grid
            A window of the study's grid.

        Returns
        -------
        ndarray of float32, shape (factors, rows, columns)
            NaN where a value is unknown.
        """
        return _planes([*self.layers, *(layer.before(LATEST) for layer in self.timed)], tile)

    def at_cells(
        self,
        tiles: Sequence[Grid],
        rows: Array,
        columns: Array,
        times: Sequence[datetime] = (LATEST,),
        time_of_cell: Array | None = None,
    ) -> Array:
        """Read the factors at some cells, each as it was known at its own time.

        Parameters
        ----------
        tiles : sequence of Grid
            All the tiles of the grid. Only those that hold one of the cells are read.
        rows, columns : ndarray of int, shape (cells,)
            The cells, on the whole grid.
        times : sequence of datetime
            The times that are asked for. By default, only the latest.
        time_of_cell : ndarray of int, shape (cells,), optional
            Each cell's position in `times`. By default, the first.

        Returns
        -------
        ndarray, shape (cells, factors)
            NaN where a value is unknown.
        """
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
