"""Slope units as a job of their own, and the units of a study."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np

from headscarp.arrays import Array
from headscarp.errors import DataError, StudyError
from headscarp.factors import Area, load_area
from headscarp.factors.units import MAX_UNITS, Units
from headscarp.grid import Grid
from headscarp.io.geotiff import is_our_raster, write_cog
from headscarp.io.source import named
from headscarp.io.vectors import is_our_vector, polygons_of, read_vector, write_vector
from headscarp.notes import Notes
from headscarp.shapes import Spans
from headscarp.store import Workspace, result_file
from headscarp.study import Study
from headscarp.tasks import stage
from headscarp.units import Drainage, SlopeUnits, delineate

MAX_CELLS = 400_000_000  # routing holds the whole area, at some 40 bytes a cell
STREAM_M2 = 500_000


@dataclass(frozen=True)
class Delineation:
    units: SlopeUnits
    drainage: Drainage
    grid: Grid
    notes: Notes
    inputs: list[Path]

    def polygons(self) -> gpd.GeoDataFrame:
        """Without gaps or overlaps. A plain has the `unit` 0."""
        return _with_measures(polygons_of(self.units.labels, self.grid))

    def streams(self, area_m2: float = STREAM_M2) -> gpd.GeoSeries:
        """The lines that drain at least so much ground."""
        lines = gpd.GeoSeries(self.drainage.streams(self.grid, area_m2), crs=self.grid.crs)
        return (
            gpd.GeoSeries([lines.union_all()], crs=self.grid.crs).line_merge().explode(ignore_index=True)
            if len(lines)
            else lines
        )

    def write(self, out: str | Path) -> None:
        """A .tif of labels, or else polygons."""
        as_raster = Path(out).suffix.lower() in {".tif", ".tiff"}
        with result_file(Path(out), self.inputs, is_our_raster if as_raster else is_our_vector) as path:
            if as_raster:
                write_labels(path, self.units.labels, self.grid)
            else:
                write_vector(self.polygons(), path)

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
    if (
        not (min_area_m2 is None or min_area_m2 > 0)
        or not 0 <= variance < 1
        or height_unit not in {None, "m", "ft", "cm"}
    ):
        raise StudyError("--min-area must be above 0, --variance from 0 up to 1, and --height-unit m, ft or cm.")
    source, notes = named(dem), Notes()
    source = replace(source, assume_crs=assume_crs or source.assume_crs, inline=False)
    with TemporaryDirectory() as scratch:
        area = load_area(source, Workspace(Path(scratch)), notes, height_unit=height_unit)
        heights, drainage = route(area)
    return Delineation(
        delineate(heights, area.grid, min_area_m2, variance, drainage), drainage, area.grid, notes, source.files()
    )


def route(area: Area) -> tuple[Array, Drainage]:
    if area.grid.size > MAX_CELLS:
        raise StudyError(
            f"Water can be routed over {MAX_CELLS:,} cells, and this area has {area.grid.size:,}.\n"
            "Use a larger `cell_size`, or a part of it."
        )
    heights = area.dem.band(area.grid)
    with stage("Routing water"):
        return heights, Drainage.of(heights, area.grid.cell_size)


def write_labels(path: Path, labels: Array, grid: Grid) -> None:
    write_cog(path, grid, lambda tile: labels[tile.slices_in(grid)], "Slope unit; 0 is a plain", whole=True)


def study_units(
    study: Study, area: Area, routed: Callable[[], tuple[Array, Drainage]], workspace: Workspace, notes: Notes
) -> tuple[Units, Callable[[], gpd.GeoDataFrame]]:
    """The study's own polygons, or else slope units; and a function that gives their outlines, by `unit` from 1."""
    section, grid = study.units, area.grid
    if source := study.units_source():
        rows = read_vector(source, grid, notes)
        spans, count = Spans.of(rows.geometry.to_numpy(), grid), len(rows)
        labels = workspace.compute(
            "Reading units", grid, lambda tile: np.where(area.land(tile), spans.paint(tile, np.arange(count)), np.nan)
        )
        outlines, size = partial(_numbered, rows), None
    else:
        found = delineate(routed()[0], grid, section.min_area, section.variance, routed()[1])
        notes.tally("read", "slope units", found.count, "unit", f"of at least {found.min_area_m2:,.0f} m2")
        notes.tally("left out", "slope units", (found.labels == 0).sum(), "cell", "of plains, which are not assessed")
        count, numbers, size = found.count, found.labels, found.min_area_m2
        labels = workspace.compute(
            "Slope units",
            grid,
            lambda tile: np.where((part := numbers[tile.slices_in(grid)]) > 0, part - 1, np.nan).astype("f4"),
        )
        outlines = partial(lambda: _with_measures(polygons_of(numbers, grid)))
    if count > MAX_UNITS:
        raise DataError(
            f"There are {count:,} units; the limit is {MAX_UNITS:,}.\nSet a larger `min_area` under [units]."
        )
    units = Units(labels, count, area, size)
    notes.tally("left out", "units", (units.layout.cells == 0).sum(), "polygon", "without a cell of the DEM")
    return units, outlines


def _numbered(rows: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    return rows.rename(columns={"unit": "own_unit", "fid": "own_fid"}).assign(unit=np.arange(1, len(rows) + 1))


def _with_measures(polygons: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    return polygons.assign(plain=polygons["unit"] == 0, area_m2=polygons.area.round(1))
