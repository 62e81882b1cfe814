"""What a factor is, and the stack that joins them for one tile or for some cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import StudyError, listed
from headscarp.core.grid import Grid


@dataclass(frozen=True)
class Factor:
    name: str
    kind: Literal["number", "category", "direction", "rain"] = "number"
    classes: tuple[str, ...] = ()  # the names of the codes 0, 1, ..., for a category made from polygons
    origin: Literal["study", "recipe", "history"] = "study"
    of: str | None = None  # the factor that it is a spread or a share of

    def label(self, value: float) -> str:
        return "unknown" if np.isnan(value) else self.classes[int(value)] if self.classes else f"{value:.4g}"


@dataclass(frozen=True)
class Layer:
    """Factors that are read together. `read` fills factors x rows x columns for a tile, with NaN for unknown."""

    factors: tuple[Factor, ...]
    read: Callable[[Grid, Array], object]
    codes: tuple[float, ...] = ()  # that a category has
    is_smoothed: bool = False  # then its spread over a unit says little


class Timed(Protocol):
    """Factors that change, and are built only from what was known before a time."""

    @property
    def factors(self) -> tuple[Factor, ...]: ...

    @property
    def changes(self) -> list[datetime]:
        """The times from which something new is known."""

    def before(self, time: datetime) -> Layer: ...


class Stack:
    """Static layers and timed ones, on one grid. The whole table of cells by periods by factors never exists."""

    def __init__(self, layers: Sequence[Layer], timed: Sequence[Timed] = ()) -> None:
        self.layers, self.timed = tuple(layers), tuple(timed)
        self.factors = tuple(
            factor
            for factors in [*(part.factors for part in layers), *(part.factors for part in timed)]
            for factor in factors
        )
        self.names = [factor.name for factor in self.factors]
        if repeated := {name for name in self.names if self.names.count(name) > 1}:
            raise StudyError(
                f"Headscarp makes its own factor called {listed(repeated)}.\nRename yours under [factors]."
            )

    @property
    def last_change(self) -> datetime | None:
        return max((time for part in self.timed for time in part.changes), default=None)

    def layers_at(self, time: datetime) -> list[Layer]:
        return [*self.layers, *(part.before(time) for part in self.timed)]

    def read(self, tile: Grid, time: datetime = datetime.max) -> Array:
        """Factors x rows x columns, as they were known at a time."""
        return _planes(self.layers_at(time), tile)

    def at(self, tile: Grid, rows: Array, columns: Array, times: Array) -> Array:
        """Cells x factors, for cells of a tile, each as it was known at its own time."""
        values = np.empty((len(rows), len(self.factors)), np.float32)
        static = sum(len(layer.factors) for layer in self.layers)
        values[:, :static] = _picked(self.layers, tile, rows, columns)
        for time in np.unique(times) if self.timed else ():
            then = times == time
            values[then, static:] = _picked(
                [part.before(time.item()) for part in self.timed], tile, rows[then], columns[then]
            )
        return values


def _planes(layers: Sequence[Layer], tile: Grid) -> Array:
    planes, first = np.empty((sum(len(layer.factors) for layer in layers), *tile.shape), np.float32), 0
    for layer in layers:
        layer.read(tile, planes[first : first + len(layer.factors)])
        first += len(layer.factors)
    return planes


def _picked(layers: Sequence[Layer], tile: Grid, rows: Array, columns: Array) -> Array:
    window = tile.window(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    return _planes(layers, window)[:, rows - window.top, columns - window.left].T
