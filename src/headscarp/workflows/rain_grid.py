"""One rain field, from values at points to the grid of any raster."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pyproj import Transformer

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.io.numbers import parse_numbers
from headscarp.io.outputs import whole_raster, write_raster_file
from headscarp.io.projections import is_true_metres, local_crs, parse_crs, working_grid
from headscarp.io.rasters import FILL_VALUES, Raster
from headscarp.io.source import Source, parse_source
from headscarp.io.tables import find_column
from headscarp.io.vectors import place, read_features
from headscarp.pipeline.study.loading import checked
from headscarp.rain import Idw, Kriging, Variogram
from headscarp.rain.checks import REACH_M
from headscarp.rain.formats.amounts import parse_amounts
from headscarp.rain.records import LATER, Records
from headscarp.rain.variogram import MODELS, Model

_BLOCK = (128, 2048)
_HEIGHT_NAMES = ("elevation", "elevationm", "elev", "altitude", "alt", "height", "z", "海拔高度")
Drift = Literal["elevation", "linear"]


@dataclass(frozen=True)
class RainGrid:
    """A fitted `field` and the raster whose grid it is wanted on. Cells are computed when they are asked for."""

    field: Idw | Kriging
    like: Raster
    plane_crs: str | None
    drift: Drift | None
    notes: Notes
    inputs: tuple[Path, ...]

    @property
    def leave_one_out_rmse(self) -> float:
        return self.field.leave_one_out_rmse()

    def values(self) -> Array:
        return whole_raster(self.like.grid, self._rain, _BLOCK)

    def variance(self) -> Array:
        return whole_raster(self.like.grid, self._variance, _BLOCK)

    def write(self, out: str | Path, variance: str | Path | None = None) -> None:
        """Write the field, and on request its variance, in bounded memory."""
        if variance and Path(variance).resolve() == Path(out).resolve():
            raise StudyError("The variance needs a file of its own.\nChange `variance=`.")
        jobs = [(variance, self._variance, "Kriging variance")] if variance else []
        for path, function, title in [*jobs, (out, self._rain, "Rain")]:
            write_raster_file(path, self.like.grid, function, title, self.inputs)

    def _rain(self, tile: Grid) -> Array:
        x, y, drift = self._cells(tile)
        return self.field.at(x, y, drift) if isinstance(self.field, Kriging) else self.field.at(x, y)

    def _variance(self, tile: Grid) -> Array:
        if not isinstance(self.field, Kriging):
            raise StudyError('Only kriging has a variance.\nUse `method="kriging"`.')
        return self.field.variance(*self._cells(tile))

    def _cells(self, tile: Grid) -> tuple[Array, Array, Array | None]:
        if tile.is_north_up and self.plane_crs == tile.crs:
            x, y = tile.axes()[0], tile.axes()[1][:, None]
        else:
            x, y = tile.centres(*np.mgrid[tile.top : tile.bottom, tile.left : tile.right])
        if self.plane_crs != tile.crs:
            x, y = Transformer.from_crs(tile.crs, self.plane_crs, always_xy=True).transform(x, y)
        if self.drift == "linear":
            return x, y, np.stack(np.broadcast_arrays(x, y), axis=-1)
        return x, y, self.like.read(tile)[0] if self.drift else None


@checked
def rain_grid(
    points: str | Path,
    value: str,
    like: str | Path,
    *,
    method: Literal["kriging", "idw"] = "kriging",
    variogram: Variogram | Model | None = None,
    drift: Drift | None = None,
    power: float = 2,
    assume_crs: str | None = None,
    x: str | None = None,
    y: str | None = None,
) -> RainGrid:
    """Interpolate the column `value` of some points to the grid of the raster `like`.

    Kriging fits a spherical or exponential variogram, unless given a model to fit or a whole `Variogram`. With
    `drift="elevation"`, `like` must be a DEM. IDW weights by distance to the `power`.
    """
    if not 0.5 <= power <= 8 or (method == "idw" and (drift or variogram)):
        raise StudyError(
            "The method is kriging, which may have a variogram and a drift, or idw, with a power from 0.5 to 8."
        )
    source, raster, notes = (
        Source(Path(points), assume_crs=assume_crs, x=x, y=y),
        Raster.open(replace(parse_source(like), band=parse_source(like).band or 1)),
        Notes(),
    )
    rows = read_features(source, [value], notes)
    if raster.grid.crs is None and assume_crs:
        raster = raster.assuming(parse_crs(assume_crs))
    if raster.grid.crs is None and rows.crs is None:
        notes.add("assumed", source.name, f"neither it nor {raster.source.name} states a CRS, so they share one plane")
    if rows.crs is None and raster.grid.crs:
        rows = place(rows, source, raster.grid, notes, REACH_M)
    in_metres = raster.grid.crs is None or is_true_metres(raster.grid)
    plane = raster.grid if in_metres else working_grid(raster.grid, local_crs(raster.grid))
    rows = place(rows, source, plane, notes, REACH_M)
    mm, state = parse_amounts(rows[source.field(value, rows, "value")], "mm", Records(source), notes)
    known = state < LATER
    notes.tally(
        "left out", source.name, (~known).sum(), "point", f"without an amount (row {listed(rows.index[~known], 5)})"
    )
    if drift == "elevation":
        heights = _heights(rows, source, raster)
        notes.tally(
            "left out", source.name, (known & np.isnan(heights)).sum(), "point", "off the DEM and without a height"
        )
        known &= ~np.isnan(heights)
    if not known.any():
        raise DataError(f'{source.name} has no point with an amount in "{value}".\nCheck `value=`.')
    east, north = rows.centroid.get_coordinates().to_numpy()[known].T
    if method == "idw":
        field: Idw | Kriging = Idw(east, north, mm[known], power)
    else:
        terms = heights[known] if drift == "elevation" else np.column_stack([east, north]) if drift else None
        field = Kriging(
            east, north, mm[known], [variogram] if isinstance(variogram, str) else variogram or MODELS[:2], terms
        )
        if drift and not field.uses_drift:
            notes.add("warning", source.name, "the points are too few or too alike to fit a drift, so none is used")
    notes.tally(
        "repaired", source.name, known.sum() - len(field.values), "point", "at the place of another, averaged with it"
    )
    return RainGrid(field, raster, plane.crs, drift, notes, (*source.files(), raster.source.path))


def _heights(rows: pd.DataFrame, source: Source, dem: Raster) -> Array:
    """Each point's stated height, or else the DEM's there."""
    field = find_column(rows.columns, _HEIGHT_NAMES)
    heights = parse_numbers(rows[field], source).copy() if field else np.full(len(rows), np.nan)
    heights[np.isin(heights, (*FILL_VALUES, -999))] = np.nan
    places = (rows.centroid.to_crs(dem.grid.crs) if dem.grid.crs else rows.centroid).get_coordinates().to_numpy()
    cells = np.floor(dem.grid.locate(*places.T)).astype(int).T
    for index in np.flatnonzero(np.isnan(heights)):
        row, column = cells[index].tolist()
        heights[index] = dem.read(dem.grid.window(row, column, row + 1, column + 1))[0].item()
    return heights
