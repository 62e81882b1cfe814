"""The study area: its grid, its heights in metres, and where landslides were looked for."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes, counted
from headscarp.core.shapes import Spans
from headscarp.core.store import TiledArray, Workspace
from headscarp.io.fingerprint import fingerprint
from headscarp.io.projections import crs_name, is_in_feet, vertical_unit, working_grid
from headscarp.io.rasters import FILL_VALUES, WARP_BLOCK, Raster
from headscarp.io.source import Source
from headscarp.io.vectors import read_vector
from headscarp.pipeline.inputs.fill_values import true_fill_values
from headscarp.pipeline.inputs.water import find_level_water, open_water_mask

_METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "cm": 0.01}
_DEM_FILL_VALUES = (*FILL_VALUES, -999.0, 32767.0, 65535.0)  # other rasters may hold these as real values
_LOWEST_M, _HIGHEST_M = -11_000, 9_000
_CLIFF_M = 50  # zeros mostly beside terrain this high are a margin or the sea, and no land
_LEAST_RELIEF_M = 0.01  # warping a flat DEM leaves less than this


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

    def with_fill_values(self, numbers: Sequence[float]) -> "Dem":
        """The same DEM, with other fill values.

        Parameters
        ----------
        numbers : sequence of float
            The stored numbers that mean no data, besides the one that the file declares.

        Returns
        -------
        Dem
        """
        with np.errstate(over="ignore"):
            as_read = np.array(numbers, np.float32)  # cells are compared as float32
        return replace(self, raster=replace(self.raster, fill_values=tuple(as_read.tolist())))

    def with_heights_kept(self) -> "Dem":
        """The same DEM, without the fill values that are real heights in its unit, such as 32,767 cm.

        Returns
        -------
        Dem
            Itself if it is in metres. Any other has all its cells read.
        """
        return self if self.to_metres == 1 else self.with_fill_values(true_fill_values(self.raster, self.to_metres))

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
    water: bool | Source = True,
    no_data: Sequence[float] | None = None,
    keep_zeros: bool = False,
) -> Area:
    """Put a DEM on a grid in true metres. Terrain factors are derived only after this.

    Fill values, a margin of zeros and water become no data, in that order.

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
    water : bool or Source, default True
        Whether to leave out the seas, lakes and fills that the DEM stores as level surfaces; or a mask of them.
    no_data : sequence of float, optional
        The stored numbers that mean no data, besides the declared one. By default the usual fill values, unless the
        DEM uses them as heights.
    keep_zeros : bool, default False
        Without it, zeros are no data if most of their edges lie beside terrain over 50 m high, as a margin's do.

    Returns
    -------
    Area

    Raises
    ------
    DataError
        If the DEM has no CRS, no heights, or heights above 9,000 m or below -11,000 m; or `surveyed` covers no cell,
        or a mask of water covers all.
    StudyError
        If `crs` is not in true metres over the area, or there would be too few or too many cells.
    """
    dem = Dem.open(source, height_unit)
    grid = working_grid(dem.raster.grid, crs, cell_size_m)
    notes.add("read", source.name, dem.raster.describe())
    if grid != dem.raster.grid:
        notes.add("read", source.name, f"warped to cells of {grid.cell_size[0]:g} m in {crs_name(grid.crs)}")

    dem, stored = _without_fill_values(dem, no_data, grid, workspace, notes)
    if not keep_zeros:
        dem, stored = _without_margin(dem, stored, workspace, notes)
    if isinstance(water, Source):
        stored = _without_masked_water(stored, water, workspace, notes)
    _check_heights(stored, source)
    if water is True:
        stored = _without_level_water(dem, stored, workspace, notes)
    outline = survey_outline(surveyed, grid, notes) if surveyed else None
    return Area(stored, outline)


def _without_fill_values(
    dem: Dem, stated: Sequence[float] | None, grid: Grid, workspace: Workspace, notes: Notes
) -> tuple[Dem, TiledArray]:
    source = dem.raster.source
    if stated is not None:
        dem = dem.with_fill_values(stated)
        stored = _store_heights(dem, grid, workspace)
        notes.tally("read", source.name, stored.counts["filled"], "cell", f"of no data by {source.setting('no_data')}")
        return dem, stored
    stored = _store_heights(dem, grid, workspace)
    if stored.counts["filled"]:
        judge = partial(true_fill_values, dem.raster, dem.to_metres)
        fill_values = tuple(workspace.remember(lambda: ("fill values", stored.key), judge))
        if fill_values != dem.raster.fill_values:
            dem = dem.with_fill_values(fill_values)
            stored = _store_heights(dem, grid, workspace)
    repair = (
        "with a fill value such as -9999 that the file does not declare, now no data. If they are heights, list "
        f"only the true fill values in {source.setting('no_data')}"
    )
    notes.tally("repaired", source.name, stored.counts["filled"], "cell", repair)
    return dem, stored


def _without_margin(dem: Dem, stored: TiledArray, workspace: Workspace, notes: Notes) -> tuple[Dem, TiledArray]:
    if stored.counts["cliffs beside zeros"] <= stored.counts["beside zeros"] / 2:
        return dem, stored
    source, dem = dem.raster.source, dem.with_fill_values([*dem.raster.fill_values, 0.0])
    land = _store_heights(dem, stored.grid, workspace)
    repair = (
        f"({_lost_km2(stored, land)}) at 0 m that end in cliffs, as a fill value or the sea does, now no data. "
        f"If they are land, set {_switch_on(source, 'keep_zeros')}"
    )
    notes.tally("repaired", source.name, land.counts["filled"] - stored.counts["filled"], "cell", repair)
    return dem, land


def _without_level_water(dem: Dem, stored: TiledArray, workspace: Workspace, notes: Notes) -> TiledArray:
    """Water is blanked before the DEM is warped, so the land is just as if the file had no data there."""
    water = find_level_water(lambda window: dem.read(window)[0], dem.raster.grid, stored, workspace)
    if water is None:
        return stored
    land = _store_heights(replace(dem, raster=replace(dem.raster, mask=water.covers)), stored.grid, workspace, stored)
    if not land.counts["known"]:  # with no shore at all, it is a flat DEM
        return stored
    source = dem.raster.source
    heights = listed(dict.fromkeys(f"{round(height_m, 1) + 0:g}" for height_m in water.heights_m), 6)
    advice = _switch_on(source, "keep_water")
    if source.section or source.inline:
        advice = f"{source.setting('water')} to false, or to your own mask"
    reason = (
        f"({_lost_km2(stored, land)}) of sea, lake or fill: {counted(len(water.heights_m), 'level surface')} "
        f"at {heights} m. If that is land, set {advice}"
    )
    notes.tally("left out", source.name, stored.counts["known"] - land.counts["known"], "cell", reason)
    return land


def _without_masked_water(stored: TiledArray, mask: Source, workspace: Workspace, notes: Notes) -> TiledArray:
    covers = open_water_mask(mask, stored.grid, notes)

    def heights(block: Grid) -> tuple[Array, dict[Hashable, int]]:
        heights_m = stored.band(block)
        heights_m[covers(block)] = np.nan
        return heights_m, _count_heights(heights_m)

    def key() -> object:
        return "masked", stored.key, fingerprint(mask, workspace.digests)

    land = workspace.compute(f"Reading {mask.name}", stored.grid, heights, WARP_BLOCK, key)
    lost_cells = stored.counts["known"] - land.counts["known"]
    if lost_cells and not land.counts["known"]:
        raise DataError(f"{mask.name} marks the whole DEM as water.\nGive a mask that is 0, or has no shape, on land.")
    if not lost_cells:
        notes.add("warning", mask.name, "it marks no cell of the DEM as water")
    notes.tally("left out", mask.name, lost_cells, "cell", f"({_lost_km2(stored, land)}) of the DEM that are water")
    return land


def _lost_km2(before: TiledArray, after: TiledArray) -> str:
    km2 = (before.counts["known"] - after.counts["known"]) * before.grid.cell_area / 1e6
    return f"{km2:,.0f} km2" if km2 >= 100 else f"{km2:.3g} km2"


def _switch_on(source: Source, key: str) -> str:
    return f"{source.setting(key)} to true" if source.section or source.inline else f"`{key}=True`"


def _store_heights(dem: Dem, grid: Grid, workspace: Workspace, unmasked: TiledArray | None = None) -> TiledArray:
    """The DEM on a grid, with the counts that its checks need. A masked one is known by the heights it was found in."""

    def heights(block: Grid) -> tuple[Array, dict[Hashable, int]]:
        heights_m, filled = dem.read(block)
        beside_zeros_m = _heights_beside_zeros(heights_m)
        return heights_m, _count_heights(heights_m) | {
            "filled": filled,
            "beside zeros": beside_zeros_m.size,
            "cliffs beside zeros": int(np.count_nonzero(beside_zeros_m > _CLIFF_M)),
        }

    def key() -> object:
        if unmasked:
            return "without water", unmasked.key
        return fingerprint(dem.raster.source, workspace.digests), dem.to_metres, dem.raster.fill_values

    return workspace.compute("Reading the DEM", grid, heights, WARP_BLOCK, key)


def _count_heights(heights_m: Array) -> dict[Hashable, int]:
    is_known = heights_m == heights_m  # NaN alone differs from itself
    is_impossible = (heights_m < _LOWEST_M) | (heights_m > _HIGHEST_M)
    return {"known": int(np.count_nonzero(is_known)), "impossible": int(np.count_nonzero(is_impossible))}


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
            f"If its heights are not metres, set {source.setting('height_unit')}; else list its fill values "
            f"in {source.setting('no_data')}."
        )


def require_relief(area: Area, source: Source) -> None:
    """Refuse an area whose surveyed land is all of one height.

    Parameters
    ----------
    area : Area
        The land, and which of it was surveyed.
    source : Source
        The DEM, to be named.

    Raises
    ------
    DataError
        If that land is flat, or there is none.
    """
    low_m, high_m = np.inf, -np.inf
    for block in area.grid.tiles(WARP_BLOCK):
        heights_m = area.dem.band(block)[area.surveyed_land(block)]
        low_m, high_m = heights_m.min(initial=low_m), heights_m.max(initial=high_m)
        if high_m - low_m > _LEAST_RELIEF_M:
            return
    if low_m > high_m:
        raise DataError(
            f"{source.name} has only water or no data in the surveyed area.\nCheck {source.setting('surveyed')}."
        )
    raise DataError(
        f"{source.name} is flat{' wherever it was surveyed' if area.surveyed else ''}, so no land can be ranked.\n"
        f"Check that it holds heights, and that {source.setting('band')} is the right one."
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
