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

_METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "cm": 0.01}
_DEM_FILL_VALUES = (*FILL_VALUES, -999.0, 32767.0, 65535.0)  # other rasters may hold these as real values
_LOWEST_M, _HIGHEST_M = -11_000, 9_000
_CLIFF_M = 50  # zeros mostly beside terrain this high are a margin or the sea, and no land


@dataclass(frozen=True)
class Dem:
    """A raster of heights, to be read in metres on any grid.

    Attributes
    ----------
    raster : Raster
        The file, with the fill values that DEMs often leave undeclared.
    to_metres : float
        Metres in one of the file's units of height.
    """

    raster: Raster
    to_metres: float

    @classmethod
    def open(cls, source: Source, height_unit: str | None = None) -> "Dem":
        """Open a DEM. No cell is read.

        Parameters
        ----------
        source : Source
            The file.
        height_unit : {"m", "ft", "cm"}, optional
            By default what the file or its CRS states, and else metres.

        Returns
        -------
        Dem

        Raises
        ------
        DataError
            If it has no CRS, or its distances are in feet and nothing gives the unit of its heights.
        """
        raster = replace(Raster.open(source), fill_values=_DEM_FILL_VALUES)
        if raster.grid.crs is None:
            raise DataError(
                f"{source.name} states no coordinate system.\n"
                f'Set {source.setting("assume_crs")} ("EPSG:4326" if it is in longitude and latitude).'
            )
        unit = height_unit or _stated_height_unit(raster)
        return cls(raster, _METRES_PER_UNIT[unit])

    def read(self, grid: Grid) -> tuple[Array, int]:
        """Read the heights on a grid, by cubic resampling if its cells differ from the file's.

        Parameters
        ----------
        grid : Grid
            In any CRS.

        Returns
        -------
        heights : ndarray of float32
            In metres, of the grid's shape, with NaN for no data.
        filled : int
            How many cells held an undeclared fill value.
        """
        heights, filled = self.raster.read(grid, "cubic")  # bilinear leaves a mesh in curvature
        heights *= self.to_metres
        return heights, filled


@dataclass(frozen=True)
class Area:
    """The study area on its working grid. Its "land" is every cell that has a height.

    Attributes
    ----------
    dem : TiledArray
        Heights in metres, with NaN for no data.
    surveyed : Spans, optional
        The cells where landslides were looked for. By default all the land.
    """

    dem: TiledArray
    surveyed: Spans | None = None

    @property
    def grid(self) -> Grid:
        """The working grid: north-up, and in true metres."""
        return self.dem.grid

    @property
    def land_cells(self) -> int:
        """How many cells have a height."""
        return self.dem.counts["known"]

    def land(self, tile: Grid) -> Array:
        """Find the cells that have a height.

        Parameters
        ----------
        tile : Grid
            A tile of the area's grid.

        Returns
        -------
        ndarray of bool
            Of the tile's shape.
        """
        return ~np.isnan(self.dem.band(tile))

    def surveyed_land(self, tile: Grid) -> Array:
        """Find the cells that samples may come from: those with a height, inside the surveyed area.

        Parameters
        ----------
        tile : Grid
            A tile of the area's grid.

        Returns
        -------
        ndarray of bool
            Of the tile's shape.
        """
        land = self.land(tile)
        return land & self.surveyed.covers(tile) if self.surveyed else land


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
    """Put a DEM on a grid in true metres. Terrain factors are derived only after this.

    Zeros are taken as no data if most of their edges lie beside terrain over 50 m high, as a margin's or the sea's do.

    Parameters
    ----------
    source : Source
        The DEM.
    workspace : Workspace
        Where the heights are stored.
    notes : Notes
        Told what was read, warped and repaired.
    surveyed : Source, optional
        Polygons round the area where landslides were looked for. By default the whole DEM.
    crs : str, optional
        The CRS to work in. By default the DEM's if that is in true metres, and else a local one.
    cell_size_m : float, optional
        In metres. By default the DEM's.
    height_unit : {"m", "ft", "cm"}, optional
        By default what the file or its CRS states, and else metres.

    Returns
    -------
    Area

    Raises
    ------
    DataError
        If the DEM has no CRS, no heights, or heights above 9,000 m or below -11,000 m; or `surveyed` covers no cell.
    StudyError
        If `crs` is not in true metres over the area, or there would be too few or too many cells.
    """
    opened = Dem.open(source, height_unit)
    raster = opened.raster
    grid = working_grid(raster.grid, crs, cell_size_m)

    dem = _store_heights(opened, grid, workspace)
    zero_is_no_data = dem.counts["cliffs beside zeros"] > dem.counts["beside zeros"] / 2
    if zero_is_no_data:
        without_zeros = replace(raster, fill_values=(*raster.fill_values, 0.0))
        dem = _store_heights(replace(opened, raster=without_zeros), grid, workspace)
    _check_heights(dem, source)
    notes.add("read", source.name, raster.describe())
    if grid != raster.grid:
        notes.add("read", source.name, f"warped to cells of {grid.cell_size[0]:g} m in {crs_name(grid.crs)}")
    note_fill_values(dem, source, notes)
    outline = survey_outline(surveyed, grid, notes) if surveyed else None
    return Area(dem, outline)


def _store_heights(dem: Dem, grid: Grid, workspace: Workspace) -> TiledArray:
    """The DEM on a grid, with the counts of cells that its checks need."""

    def heights(block: Grid) -> tuple[Array, dict[Hashable, int]]:
        heights_m, filled = dem.read(block)
        beside_zeros_m = _heights_beside_zeros(heights_m)
        is_known = heights_m == heights_m  # NaN alone differs from itself
        is_impossible = (heights_m < _LOWEST_M) | (heights_m > _HIGHEST_M)
        return heights_m, {
            "known": int(np.count_nonzero(is_known)),
            "filled": filled,
            "impossible": int(np.count_nonzero(is_impossible)),
            "beside zeros": beside_zeros_m.size,
            "cliffs beside zeros": int(np.count_nonzero(beside_zeros_m > _CLIFF_M)),
        }

    def key() -> object:
        return fingerprint(dem.raster.source, workspace.digests), dem.to_metres, dem.raster.fill_values

    return workspace.compute("Reading the DEM", grid, heights, WARP_BLOCK, key)


def _heights_beside_zeros(heights_m: Array) -> Array:
    """The heights four cells from each edge of a stretch of zeros, which is past any blur from warping."""
    found = [np.empty(0)]
    if (heights_m == 0).any():
        for quarter_turns in range(4):  # so that looking along the rows covers all four directions
            turned = np.rot90(heights_m, quarter_turns)
            # Of six cells in a row, the first two are zero and the third is not. The sixth is the one to read.
            zeros_end = (turned[:, :-5] == 0) & (turned[:, 1:-4] == 0) & (turned[:, 2:-3] != 0)
            found.append(turned[:, 5:][zeros_end])
    beside = np.concatenate(found)
    return np.asarray(beside[~np.isnan(beside)])


def note_fill_values(array: TiledArray, source: Source, notes: Notes) -> None:
    """Note how many cells of a raster held an undeclared fill value, if any did.

    Parameters
    ----------
    array : TiledArray
        The raster on the area's grid, with a count of "filled" cells.
    source : Source
        The file that it was read from.
    notes : Notes
        Told of the repair.
    """
    repair = "with a fill value such as -9999 or 0 that the file does not declare, now no data"
    notes.tally("repaired", source.name, array.counts["filled"], "cell", repair)


def _stated_height_unit(raster: Raster) -> str:
    """The unit that a DEM or its CRS states. Metres are assumed, unless its distances are in feet."""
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
    """Read the outline of the area where landslides were looked for.

    Parameters
    ----------
    source : Source
        A file of polygons.
    grid : Grid
        The area's grid.
    notes : Notes
        Told what was read.

    Returns
    -------
    Spans
        The cells that the polygons cover.

    Raises
    ------
    DataError
        If they cover none.
    """
    shapes = read_vector(source, grid, notes).geometry.to_numpy()
    spans = Spans.of(shapes, grid)
    if not spans.row.size:
        raise DataError(
            f"{source.name} has no polygon that covers a cell.\nSet {source.setting('path')} to an outline."
        )
    notes.tally("read", source.name, len(shapes), "shape", "round the surveyed area")
    return spans
