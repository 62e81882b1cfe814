"""The study area: its grid, its heights in metres, and where landslides were looked for."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans
from headscarp.core.store import TiledArray, Workspace
from headscarp.io.fingerprint import fingerprint
from headscarp.io.projections import crs_name, is_in_feet, vertical_unit, working_grid
from headscarp.io.rasters import FILL_VALUES, WARP_BLOCK, Raster
from headscarp.io.source import Source
from headscarp.io.vectors import read_vector
from headscarp.pipeline.study import Study

_METRES = {"m": 1.0, "ft": 0.3048, "cm": 0.01}
_LOWEST_M, _HIGHEST_M = -11_000, 9_000
_CLIFF_M = 50  # zeros mostly beside ground this high are a margin or the sea, and no land


@dataclass(frozen=True)
class Dem:
    """A raster of heights, to be read in metres on any grid."""

    raster: Raster
    to_metres: float

    @classmethod
    def open(cls, source: Source, height_unit: str | None = None) -> "Dem":
        raster = replace(Raster.open(source), fill_values=(*FILL_VALUES, -999.0, 32767.0, 65535.0))
        if raster.grid.crs is None:
            raise DataError(
                f"{source.name} states no coordinate system.\n"
                f'Set {source.setting("assume_crs")} ("EPSG:4326" if it is in longitude and latitude).'
            )
        return cls(raster, _METRES[height_unit or _height_unit(raster)])

    def read(self, grid: Grid) -> tuple[Array, int]:
        values, filled = self.raster.read(grid, "cubic")  # bilinear leaves a mesh in curvature
        values *= self.to_metres
        return values, filled


@dataclass(frozen=True)
class Area:
    dem: TiledArray
    surveyed: Spans | None = None

    @property
    def grid(self) -> Grid:
        return self.dem.grid

    @property
    def land_cells(self) -> int:
        return self.dem.counts["known"]

    def land(self, tile: Grid) -> Array:
        return ~np.isnan(self.dem.band(tile))

    def surveyed_land(self, tile: Grid) -> Array:
        """Where samples may come from."""
        return self.land(tile) & self.surveyed.covers(tile) if self.surveyed else self.land(tile)


def grid_of(study: Study) -> tuple[Grid, Dem]:
    """The grid that a study works on, and its DEM. No cell is read."""
    dem = Dem.open(study.dem_source(), study.area.height_unit)
    return working_grid(dem.raster.grid, study.area.crs, study.area.cell_size), dem


def load_area(
    source: Source,
    workspace: Workspace,
    notes: Notes,
    *,
    surveyed: Source | None = None,
    crs: str | None = None,
    cell_size_m: float | None = None,
    height_unit: str | None = None,
) -> Area:
    """Put the DEM on a grid in true metres. Terrain is derived only after this."""
    opened = Dem.open(source, height_unit)
    raster = opened.raster
    grid = working_grid(raster.grid, crs, cell_size_m)

    dem = _stored(opened, grid, workspace)
    if dem.counts["cliffs beside zeros"] > dem.counts["beside zeros"] / 2:
        dem = _stored(replace(opened, raster=replace(raster, fill_values=(*raster.fill_values, 0.0))), grid, workspace)
    _check_heights(dem, source)
    notes.add("read", source.name, raster.describe())
    if grid != raster.grid:
        notes.add("read", source.name, f"warped to cells of {grid.cell_size[0]:g} m in {crs_name(grid.crs)}")
    note_fill_values(dem, source, notes)
    return Area(dem, survey_outline(surveyed, grid, notes) if surveyed else None)


def _stored(dem: Dem, grid: Grid, workspace: Workspace) -> TiledArray:
    def heights(block: Grid) -> tuple[Array, dict[Hashable, int]]:
        values, filled = dem.read(block)
        beside = _beside_zeros(values)
        return values, {
            "known": int(np.count_nonzero(values == values)),
            "filled": filled,
            "impossible": int(np.count_nonzero((values < _LOWEST_M) | (values > _HIGHEST_M))),
            "beside zeros": beside.size,
            "cliffs beside zeros": int(np.count_nonzero(beside > _CLIFF_M)),
        }

    def key() -> object:
        return fingerprint(dem.raster.source, workspace.digests), dem.to_metres, dem.raster.fill_values

    return workspace.compute("Reading the DEM", grid, heights, WARP_BLOCK, key)


def _beside_zeros(heights: Array) -> Array:
    """The ground four cells from each edge of a stretch of zeros, which is past any blur from warping."""
    turns = [np.rot90(heights, turn) for turn in range(4)] if (heights == 0).any() else []
    found = [part[:, 5:][(part[:, :-5] == 0) & (part[:, 1:-4] == 0) & (part[:, 2:-3] != 0)] for part in turns]
    beside = np.concatenate([np.empty(0), *found])
    return np.asarray(beside[~np.isnan(beside)])


def note_fill_values(array: TiledArray, source: Source, notes: Notes) -> None:
    rest = "with a fill value such as -9999 or 0 that the file does not declare, now no data"
    notes.tally("repaired", source.name, array.counts["filled"], "cell", rest)


def _height_unit(raster: Raster) -> str:
    unit = raster.unit.lower() or vertical_unit(raster.grid.crs)
    if unit.startswith(("cm", "centimet")):
        return "cm"
    if unit in {"ft", "feet"} or "foot" in unit:
        return "ft"
    if not unit.startswith("m") and raster.grid.crs and is_in_feet(raster.grid.crs):
        raise DataError(
            f"{raster.source.name} measures distances in feet and does not say what its heights are in.\n"
            f'Set {raster.source.setting("height_unit")} to "ft" or "m".'
        )
    return "m"


def _check_heights(dem: TiledArray, source: Source) -> None:
    if not dem.counts["known"]:
        raise DataError(f"{source.name} has no heights: every cell is no data.\nCheck its no-data value.")
    if dem.counts["impossible"]:
        raise DataError(
            f"{source.name} has {dem.counts['impossible']:,} cells above {_HIGHEST_M:,} m or below {_LOWEST_M:,} m.\n"
            f"If its heights are not metres, set {source.setting('height_unit')}; else correct its no-data value."
        )


def survey_outline(source: Source, grid: Grid, notes: Notes) -> Spans:
    shapes = read_vector(source, grid, notes).geometry.to_numpy()
    spans = Spans.of(shapes, grid)
    if not spans.row.size:
        raise DataError(
            f"{source.name} has no polygon that covers a cell.\nSet {source.setting('path')} to an outline."
        )
    notes.tally("read", source.name, len(shapes), "shape", "round the surveyed area")
    return spans
