"""The heights of the land: a DEM without what only looks like land."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes, counted
from headscarp.core.store import TiledArray, Workspace
from headscarp.io.fingerprint import fingerprint
from headscarp.io.rasters import WARP_BLOCK
from headscarp.io.source import Source
from headscarp.pipeline.inputs.dem import Dem
from headscarp.pipeline.inputs.fill_values import true_fill_values
from headscarp.pipeline.inputs.water import find_level_water, open_water_mask

_LOWEST_M, _HIGHEST_M = -11_000, 9_000
_CLIFF_M = 50  # zeros mostly beside terrain this high are a margin or the sea, and no land


def land_heights(
    dem: Dem,
    grid: Grid,
    workspace: Workspace,
    notes: Notes,
    *,
    water: bool | Source,
    no_data: Sequence[float] | None,
    keep_zeros: bool,
) -> TiledArray:
    """Store a DEM's heights on a grid, without its fill values, its margin and its water.

    Parameters
    ----------
    dem : Dem
        The file.
    grid : Grid
        The grid to store them on.
    workspace : Workspace
        Where they are kept.
    notes : Notes
        Told of every cell that became no data.
    water : bool or Source
        Whether to leave out level surfaces; or a mask of water.
    no_data : sequence of float or None
        The stored numbers that mean no data. With None, the usual fill values do.
    keep_zeros : bool
        Whether to keep zeros that end in cliffs.

    Returns
    -------
    TiledArray
        Heights in metres, with NaN where there is no land.

    Raises
    ------
    DataError
        If no height is left, or some are impossible.
    """
    dem, stored = _without_fill_values(dem, no_data, grid, workspace, notes)
    if not keep_zeros:
        dem, stored = _without_margin(dem, stored, workspace, notes)
    if isinstance(water, Source):
        stored = _without_masked_water(stored, water, workspace, notes)
    _check_heights(stored, dem.raster.source)
    if water is True:
        stored = _without_level_water(dem, stored, workspace, notes)
    return stored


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


def _check_heights(dem: TiledArray, source: Source) -> None:
    if not dem.counts["known"]:
        raise DataError(f"{source.name} has no heights: every cell is no data.\nCheck its no-data value.")
    if dem.counts["impossible"]:
        raise DataError(
            f"{source.name} has {dem.counts['impossible']:,} cells above {_HIGHEST_M:,} m or below {_LOWEST_M:,} m.\n"
            f"If its heights are not metres, set {source.setting('height_unit')}; else list its fill values "
            f"in {source.setting('no_data')}."
        )
