"""Slope units as polygons."""

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import shapely

from headscarp.core.arrays import Array
from headscarp.core.shapes import outlines_of
from headscarp.units.basins import BasinUnits


def polygons_of(units: BasinUnits) -> Iterator[gpd.GeoDataFrame]:
    """Trace slope units as polygons, one square of the DEM at a time, so that memory stays bounded.

    Parameters
    ----------
    units : BasinUnits
        The delineated units.

    Yields
    ------
    GeoDataFrame
        With `unit` (from 1, or 0 for a plain), `plain` and `area_m2`, in the DEM's CRS. The plains come last and
        together, since one may span several squares.
    """
    crs = units.dem.grid.crs
    plains = []
    for piece in units.pieces:
        if piece.count:
            yield _frame(*outlines_of(piece.labels(piece.window), piece.window), crs)
        is_plain = units.labels(piece.square) == 0
        if is_plain.any():
            plains += list(outlines_of(is_plain, piece.square)[0])
    if plains:
        joined = shapely.disjoint_subset_union_all(plains) if len(units.pieces) > 1 else plains
        whole_plains = shapely.get_parts(joined)
        yield _frame(whole_plains, np.zeros(len(whole_plains)), crs)


def _frame(polygons: Array, numbers: Array, crs: str | None) -> gpd.GeoDataFrame:
    columns = {"unit": numbers.astype(int), "plain": numbers == 0, "area_m2": shapely.area(polygons).round(1)}
    return gpd.GeoDataFrame(columns, geometry=polygons, crs=crs).sort_values("unit")
