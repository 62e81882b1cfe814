"""Slope units as a job of their own, and the units of a study."""

import shutil
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans, outlines_of
from headscarp.core.store import Workspace, result_file
from headscarp.factors import Area, load_area
from headscarp.factors.units import MAX_UNITS, Units
from headscarp.hydrology.streams import STREAM_M2, stream_lines
from headscarp.io.geotiff import is_our_raster, write_cog
from headscarp.io.source import parse_source
from headscarp.io.vectors import is_our_vector, read_vector, write_vector
from headscarp.units.basins import BasinUnits

if TYPE_CHECKING:
    from headscarp.study import Study

Outlines = Callable[[], Iterator[gpd.GeoDataFrame]]  # the units' polygons, some at a time, by `unit` from 1


@dataclass(frozen=True)
class Delineation:
    """Its arrays are in a temporary folder, for as long as it is in use."""

    units: BasinUnits
    workspace: Workspace
    notes: Notes
    inputs: list[Path]

    @property
    def grid(self) -> Grid:
        return self.units.dem.grid

    def labels(self) -> Array:
        """From 1, with 0 on plains and -1 where the DEM has no data."""
        return self.units.labels(self.grid)

    def polygons(self) -> gpd.GeoDataFrame:
        """Without gaps or overlaps. A plain has the `unit` 0."""
        return pd.concat(_polygons(self.units)).sort_values("unit", kind="stable", ignore_index=True)

    def streams(self, area_m2: float = STREAM_M2) -> gpd.GeoSeries:
        """The lines that drain at least so much ground."""
        lines = shapely.multilinestrings(stream_lines(self.units.dem, self.workspace, area_m2))
        return gpd.GeoSeries(shapely.get_parts(shapely.line_merge(lines, directed=True)), crs=self.grid.crs)

    def write(self, out: str | Path) -> None:
        """A .tif of labels, or else polygons."""
        as_raster = Path(out).suffix.lower() in {".tif", ".tiff"}
        with result_file(Path(out), self.inputs, is_our_raster if as_raster else is_our_vector) as path:
            if as_raster:
                write_cog(path, self.grid, self.units.labels, "Slope unit; 0 is a plain", whole=True)
            else:
                write_vector(_polygons(self.units), path)

    def write_streams(self, out: str | Path) -> None:
        with result_file(Path(out), self.inputs, is_our_vector) as path:
            write_vector(gpd.GeoDataFrame(geometry=self.streams()), path)


def slope_units(
    dem: str | Path,
    *,
    min_area_m2: float | None = None,
    variance: float = 0.1,
    assume_crs: str | None = None,
    height_unit: str | None = None,
) -> Delineation:
    """Cut a DEM into slope units. Without `min_area_m2`, their size is chosen from the terrain."""
    is_size = min_area_m2 is None or 0 < min_area_m2 < np.inf
    if not (is_size and 0 <= variance < 1 and height_unit in {None, "m", "ft", "cm"}):
        raise StudyError("`min_area_m2=` must be above 0, `variance=` from 0 up to 1, and `height_unit=` m, ft or cm.")
    source, notes, workspace = parse_source(dem), Notes(), Workspace(Path(mkdtemp(prefix="headscarp-")))
    weakref.finalize(workspace, shutil.rmtree, workspace.folder, ignore_errors=True)
    source = replace(source, assume_crs=assume_crs or source.assume_crs, inline=False)
    area = load_area(source, workspace, notes, height_unit=height_unit)
    return Delineation(BasinUnits.of(area.dem, workspace, min_area_m2, variance), workspace, notes, source.files())


def study_units(study: "Study", area: Area, workspace: Workspace, notes: Notes) -> tuple[Units, Outlines]:
    """The study's own polygons, or else slope units."""
    grid = area.grid
    if source := study.units_source():
        rows = read_vector(source, grid, notes)
        spans, count, size = Spans.of(rows.geometry.to_numpy(), grid), len(rows), None
        labels = workspace.compute(
            "Reading units", grid, lambda tile: np.where(area.land(tile), spans.paint(tile, np.arange(count)), np.nan)
        )
        outlines = partial(_numbered, rows)
    else:
        found = BasinUnits.of(area.dem, workspace, study.units.min_area, study.units.variance)
        labels = workspace.compute("Numbering slope units", grid, partial(_from_zero, found))
        count, size, outlines = found.count, found.min_area_m2, partial(_polygons, found)
        notes.tally("read", "slope units", count, "unit", f"of at least {size:,.0f} m2")
        notes.tally("left out", "slope units", labels.counts["plain"], "cell", "of plains, which are not assessed")
    if count > MAX_UNITS:
        raise DataError(
            f"There are {count:,} units; the limit is {MAX_UNITS:,}.\nSet a larger `min_area` under [units]."
        )
    units = Units(labels, count, area, size)
    notes.tally("left out", "units", (units.layout.cells == 0).sum(), "polygon", "without a cell of the DEM")
    return units, outlines


def _from_zero(found: BasinUnits, tile: Grid) -> tuple[Array, dict[object, int]]:
    labels = found.labels(tile)
    return np.where(labels > 0, labels - 1, np.nan).astype(np.float32), {"plain": int(np.count_nonzero(labels == 0))}


def _numbered(rows: gpd.GeoDataFrame) -> Iterator[gpd.GeoDataFrame]:
    yield rows.rename(columns={"unit": "own_unit", "fid": "own_fid"}).assign(unit=np.arange(1, len(rows) + 1))


def _polygons(found: BasinUnits) -> Iterator[gpd.GeoDataFrame]:
    """Plains come last, since one may span many squares."""

    def frame(polygons: Array, units: Array) -> gpd.GeoDataFrame:
        columns = {"unit": units.astype(int), "plain": units == 0, "area_m2": shapely.area(polygons).round(1)}
        return gpd.GeoDataFrame(columns, geometry=polygons, crs=found.dem.grid.crs).sort_values("unit")

    plains = []
    for piece in found.pieces:
        if piece.count:
            yield frame(*outlines_of(piece.labels(piece.window), piece.window))
        if (is_plain := found.labels(piece.square) == 0).any():
            plains += list(outlines_of(is_plain, piece.square)[0])
    if plains:
        whole = shapely.get_parts(shapely.disjoint_subset_union_all(plains) if len(found.pieces) > 1 else plains)
        yield frame(whole, np.zeros(len(whole)))
