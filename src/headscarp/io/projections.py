"""Coordinate systems, and the choice of a grid on which a metre is a metre."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
from affine import Affine
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid

LONGITUDE_LATITUDE = "EPSG:4326"
MAX_CELLS = 5_000_000_000
_SCALE_TOLERANCE = 0.02  # national equal-area grids reach this; it moves a slope by 0.6 degrees at most


def parse_crs(text: str | int) -> str:
    """WKT for anything that names a CRS."""
    try:
        return str(CRS.from_user_input(text).to_wkt())
    except CRSError:
        raise StudyError(f'"{text}" is not a coordinate system that PROJ knows. Write one like "EPSG:32633".') from None


def crs_name(crs: str | None) -> str:
    if crs is None:
        return "no CRS"
    system = CRS(crs)
    code = system.to_json_dict().get("id")
    return f"{code['authority']}:{code['code']} ({system.name})" if code else system.name


def same_crs(one: str | None, other: str | None) -> bool:
    return one == other or (None not in (one, other) and CRS(one).equals(other, ignore_axis_order=True))


def is_in_feet(crs: str) -> bool:
    return "foot" in CRS(crs).axis_info[0].unit_name.lower()


def vertical_unit(crs: str | None) -> str:
    """Empty unless the CRS has heights too."""
    return "".join(axis.unit_name.lower() for axis in (CRS(crs).axis_info if crs else ()) if axis.direction == "up")


def bounds_in(grid: Grid, crs: str | None) -> tuple[float, float, float, float]:
    """A grid's bounds in another CRS. They are not finite where that CRS does not reach."""
    if same_crs(grid.crs, crs):
        return grid.bounds
    try:
        return Transformer.from_crs(grid.crs, crs, always_xy=True).transform_bounds(*grid.bounds)
    except ProjError:
        raise DataError(f"There is no way to convert {crs_name(grid.crs)} to {crs_name(crs)}.") from None


def window_of(grid: Grid, other: Grid) -> Grid:
    """The part of a north-up grid that another, in any CRS, covers."""
    west, south, east, north = np.nan_to_num(bounds_in(other, grid.crs), posinf=0, neginf=0)
    (top, bottom), (left, right) = (
        np.round(grid.locate(np.array([west, east]), np.array([north, south]))).astype(int).tolist()
    )
    return grid.overlap(grid.window(top, left, bottom, right))


def extent_text(bounds: tuple[float, float, float, float]) -> str:
    west, south, east, north = (f"{value:,.0f}" if abs(value) > 1000 else f"{value:.3f}" for value in bounds)
    return f"x {west} to {east}, y {south} to {north}"


def working_grid(native: Grid, crs: str | None = None, cell_size: float | None = None) -> Grid:
    """The DEM's own grid if it is north-up in true metres and nothing else is asked for; else one that is."""
    if crs is None and is_true_metres(native):
        crs = native.crs
    if same_crs(crs, native.crs) and native.is_north_up and _has_cell_size(native, cell_size):
        grid = native
    else:
        grid = _covering(native, crs or local_crs(native), cell_size)
    if not is_true_metres(grid):
        raise StudyError(
            f"{crs_name(grid.crs)} does not measure true metres over this area, so slopes would be wrong.\n"
            "Set `crs` under [area] to a projection made for the area, or leave it out to have one chosen."
        )
    if not 9 <= grid.size <= MAX_CELLS:
        raise StudyError(
            f"The area would have {grid.size:,} cells of {grid.cell_size[0]:g} m; it must have from 9 to "
            f"{MAX_CELLS:,}.\nChange `cell_size` under [area]."
        )
    return grid


def _has_cell_size(grid: Grid, cell_size: float | None) -> bool:
    return cell_size is None or bool(np.allclose(grid.cell_size, cell_size, rtol=1e-9))


def _ground_sizes(grid: Grid) -> Array:
    """The width and height on the ground, in metres, of the cells at the centre and at the corners."""
    system = CRS(grid.crs)
    geodetic, geod = system.geodetic_crs, system.get_geod()
    if geodetic is None or geod is None:  # a local site grid
        return np.asarray(np.multiply([grid.cell_size], system.axis_info[0].unit_conversion_factor))
    to_angles = Transformer.from_crs(system, geodetic, always_xy=True).transform
    degrees = np.degrees(geodetic.axis_info[0].unit_conversion_factor)
    rows, columns = np.array([[0.5, 0, 0, 1, 1], [0.5, 0, 1, 0, 1]]) * (np.array(grid.shape)[:, None] - 1)
    here, across, down = (
        degrees * np.array(to_angles(*grid.centres(rows + row, columns + column)))
        for row, column in ((0, 0), (0, 1), (1, 0))
    )
    return np.column_stack([geod.inv(*here, *across)[2], geod.inv(*here, *down)[2]])


def is_true_metres(grid: Grid) -> bool:
    system = CRS(grid.crs)
    if system.is_geographic or "Pseudo-Mercator" in system.name:
        return False
    return bool(np.allclose(_ground_sizes(grid), grid.cell_size, rtol=_SCALE_TOLERANCE, atol=0))


def local_crs(grid: Grid) -> str:
    """The UTM zone at the grid's centre, or an equal-area projection for an area too wide for a zone."""
    west, south, east, north = bounds_in(grid, LONGITUDE_LATITUDE)
    if not (np.isfinite([west, east]).all() and -90 <= south <= north <= 90):
        raise DataError(
            f"The DEM's coordinates ({extent_text(grid.bounds)}) are not possible in {crs_name(grid.crs)}.\n"
            "Correct the file's CRS, or `assume_crs` if the file states none."
        )
    width = (east - west) % 360
    longitude, latitude = (west + width / 2 + 180) % 360 - 180, (south + north) / 2
    if width > 12 or abs(latitude) > 80:
        return parse_crs(f"+proj=laea +lat_0={latitude:.1f} +lon_0={longitude:.1f} +datum=WGS84")
    return parse_crs((32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6))


def plane_for(layers: Sequence[gpd.GeoSeries]) -> Grid:
    """One cell that covers some shapes, in a CRS where their distances are in metres."""
    crs = layers[0].crs
    shapes = pd.concat(
        [layer.to_crs(crs) if crs and layer.crs else layer.set_crs(crs, allow_override=True) for layer in layers]
    )
    west, south, east, north = np.nan_to_num(shapes.total_bounds) + np.array([-1, -1, 1, 1]) * 1e-3
    grid = Grid(crs and crs.to_wkt(), Affine(east - west, 0, west, 0, south - north, north), (1, 1))
    return _covering(grid, local_crs(grid), 1000) if crs and crs.is_geographic else grid


def _covering(native: Grid, crs: str, cell_size: float | None) -> Grid:
    size = cell_size or float(f"{np.sqrt(_ground_sizes(native)[0].prod()):.3g}")
    cells = np.round(np.array(bounds_in(native, crs)) / size, 6)
    if not np.isfinite(cells).all():
        raise StudyError(f"{crs_name(crs)} does not reach the DEM.\nChange `crs` under [area], or leave it out.")
    (west, south), (east, north) = np.floor(cells[:2]), np.ceil(cells[2:])
    return Grid(crs, Affine(size, 0, west * size, 0, -size, north * size), (int(north - south), int(east - west)))
