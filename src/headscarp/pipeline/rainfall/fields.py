"""One period's rain over the area. A field is evaluated where it is needed, and never stored."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.units.zonal import Zones, palette_of


class RainField(ABC):
    """Millimetres for each rain factor along the first axis, with NaN where they are unknown."""

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The rain factors that it gives, in order."""

    @abstractmethod
    def at(self, rows: Array, columns: Array) -> Array:
        """Factors x cells, for some cells of the area's grid."""

    @abstractmethod
    def on(self, tile: Grid) -> Array:
        """Factors x rows x columns, for a tile of the area's grid."""

    def averaged_over(self, zones: Zones) -> RainField:
        """The field that gives every cell the mean of its zone."""
        return _ZonalRain(self.names, zones, palette_of(zones.means(self.on)))

    def scaled(self, scale: float) -> RainField:
        """The field with every amount multiplied."""
        return _ScaledRain(self, scale)


@dataclass(frozen=True)
class UniformRain(RainField):
    """The same millimetres everywhere, by rain factor."""

    rain_mm: Mapping[str, float]

    @property
    @override
    def names(self) -> tuple[str, ...]:
        return tuple(self.rain_mm)

    @override
    def at(self, rows: Array, columns: Array) -> Array:
        return self._filled(rows.shape)

    @override
    def on(self, tile: Grid) -> Array:
        return self._filled(tile.shape)

    @override
    def averaged_over(self, zones: Zones) -> RainField:
        return self

    def _filled(self, shape: tuple[int, ...]) -> Array:
        planes = np.empty((len(self.rain_mm), *shape), np.float32)
        for plane, mm in zip(planes, self.rain_mm.values(), strict=True):
            plane.fill(mm)
        return planes


#: What a study without rain has in every period: no rain factors at all, which is not the same as 0 mm.
NO_RAIN_FACTORS = UniformRain({})


@dataclass(frozen=True)
class _ScaledRain(RainField):
    field: RainField
    scale: float

    @property
    def names(self) -> tuple[str, ...]:
        return self.field.names

    def at(self, rows: Array, columns: Array) -> Array:
        return self.field.at(rows, columns) * np.float32(self.scale)

    def on(self, tile: Grid) -> Array:
        return self.field.on(tile) * np.float32(self.scale)


@dataclass(frozen=True)
class _ZonalRain(RainField):
    factor_names: tuple[str, ...]
    zones: Zones
    palette: Array

    @property
    def names(self) -> tuple[str, ...]:
        return self.factor_names

    def at(self, rows: Array, columns: Array) -> Array:
        return np.asarray(self.palette[:, self.zones.at(rows, columns)])

    def on(self, tile: Grid) -> Array:
        return self.zones.paint(self.palette, tile)
