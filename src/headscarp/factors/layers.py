"""What a factor is, and the stack that joins them for one tile or for some cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from headscarp.arrays import Array
from headscarp.errors import StudyError, listed
from headscarp.grid import Grid


@dataclass(frozen=True)
class Factor:
    name: str
    kind: Literal["number", "category", "direction", "rain"] = "number"
    classes: tuple[str, ...] = ()  # the names of the codes 0, 1, ..., for a category made from polygons


@dataclass(frozen=True)
class Layer:
    """Factors that are read together. `read` fills factors x rows x columns for a tile, with NaN for unknown."""

    factors: tuple[Factor, ...]
    read: Callable[[Grid, Array], object]


class Stack:
    """Layers on one grid. The whole table of cells by factors never exists."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = tuple(layers)
        self.factors = tuple(factor for layer in layers for factor in layer.factors)
        self.names = [factor.name for factor in self.factors]
        if repeated := {name for name in self.names if self.names.count(name) > 1}:
            raise StudyError(
                f"Headscarp makes its own factor called {listed(repeated)}.\nRename yours under [factors]."
            )

    def read(self, tile: Grid) -> Array:
        planes, first = np.empty((len(self.factors), *tile.shape), np.float32), 0
        for layer in self.layers:
            layer.read(tile, planes[first : first + len(layer.factors)])
            first += len(layer.factors)
        return planes

    def at(self, tile: Grid, rows: Array, columns: Array) -> Array:
        """Cells x factors, for cells of a tile."""
        window = tile.window(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
        return self.read(window)[:, rows - window.top, columns - window.left].T
