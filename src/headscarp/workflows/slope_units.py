"""Cut a DEM into slope units."""

import shutil
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace, result_file
from headscarp.hydrology.streams import STREAM_M2, stream_lines
from headscarp.io.geotiff import is_our_raster, write_cog
from headscarp.io.source import parse_source
from headscarp.io.vectors import is_our_vector, write_vector
from headscarp.pipeline.inputs.area import load_area
from headscarp.units.basins import BasinUnits
from headscarp.units.polygons import polygons_of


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
        polygons = pd.concat(polygons_of(self.units))
        return polygons.sort_values("unit", kind="stable", ignore_index=True)

    def streams(self, area_m2: float = STREAM_M2) -> gpd.GeoSeries:
        """The lines that drain at least so much ground."""
        segments = stream_lines(self.units.dem, self.workspace, area_m2)
        reaches = shapely.line_merge(shapely.multilinestrings(segments), directed=True)
        return gpd.GeoSeries(shapely.get_parts(reaches), crs=self.grid.crs)

    def write(self, out: str | Path) -> None:
        """A .tif of labels, or else polygons."""
        as_raster = Path(out).suffix.lower() in {".tif", ".tiff"}
        is_ours = is_our_raster if as_raster else is_our_vector
        with result_file(Path(out), self.inputs, is_ours) as path:
            if as_raster:
                write_cog(path, self.grid, self.units.labels, "Slope unit; 0 is a plain", whole=True)
            else:
                write_vector(polygons_of(self.units), path)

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
    is_valid_area = min_area_m2 is None or 0 < min_area_m2 < np.inf
    if not (is_valid_area and 0 <= variance < 1 and height_unit in {None, "m", "ft", "cm"}):
        raise StudyError("`min_area_m2=` must be above 0, `variance=` from 0 up to 1, and `height_unit=` m, ft or cm.")
    source = parse_source(dem)
    source = replace(source, assume_crs=assume_crs or source.assume_crs, inline=False)
    notes = Notes()
    workspace = Workspace(Path(mkdtemp(prefix="headscarp-")))
    weakref.finalize(workspace, shutil.rmtree, workspace.folder, ignore_errors=True)  # the result outlives this call
    area = load_area(source, workspace, notes, height_unit=height_unit)
    units = BasinUnits.of(area.dem, workspace, min_area_m2, variance)
    return Delineation(units, workspace, notes, source.files())
