"""A small hillshade of the area. A run saves it, so that a forecast knows the land without the DEM."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray
from headscarp.io.geotiff import write_cog
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.terrain import hillshade

HILLSHADE_RASTER = "hillshade.tif"
PIXELS = 1400  # at most, along its longer side
_SHADES = 128


@dataclass(frozen=True)
class Backdrop:
    """`light` is from 0 to 1 on its own `grid`, and NaN off the land. It has a pixel for every `step` cells."""

    light: Array
    grid: Grid
    step: int

    @classmethod
    def of(cls, dem: TiledArray) -> "Backdrop":
        """The backdrop of a DEM."""
        step = math.ceil(max(dem.grid.shape) / PIXELS)
        grid = dem.grid.coarser(step)
        light = hillshade(dem.overview(step), grid.cell_size).clip(0, 1)
        return cls((light * _SHADES).round() / _SHADES, grid, step)

    @classmethod
    def open(cls, folder: Path, area: Grid) -> "Backdrop":
        """The backdrop that a run saved, of an area with this grid."""
        raster = Raster.open(Source(folder / HILLSHADE_RASTER))
        step = round(raster.grid.cell_size[0] / area.cell_size[0])
        return cls(raster.read(raster.grid)[0], raster.grid, step)

    @property
    def is_land(self) -> Array:
        """Whether each pixel is land."""
        return np.asarray(~np.isnan(self.light))

    def land_cells(self) -> tuple[Array, Array]:
        """The row and the column of the area's cell behind each land pixel."""
        rows, columns = np.nonzero(self.is_land)
        return rows * self.step, columns * self.step

    def save(self, folder: Path) -> None:
        """Write it in a run's folder."""
        write_cog(folder / HILLSHADE_RASTER, self.grid, lambda tile: self.light[tile.slices_in(self.grid)], "Hillshade")
