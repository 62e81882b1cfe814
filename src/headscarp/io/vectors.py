"""Read points, lines and polygons from any vector file or table of coordinates, into a given CRS."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import ProjError

from headscarp.core.errors import DataError, OutputError, OverlapError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.io.layers import has_marks, openable, plain_name, read_layer
from headscarp.io.numbers import parse_numbers
from headscarp.io.projections import LONGITUDE_LATITUDE, crs_name, extent_text, parse_crs, same_crs
from headscarp.io.source import Source
from headscarp.io.tables import find_column, is_table, plain, read_table

X_NAMES = (
    "x",
    "easting",
    "east",
    "xcoord",
    "coordx",
    "pointx",
    "utmx",
    "longitude",
    "lon",
    "long",
    "lng",
    "經度",
    "经度",
)
Y_NAMES = ("y", "northing", "north", "ycoord", "coordy", "pointy", "utmy", "latitude", "lat", "緯度", "纬度")
_ANGLE_NAMES = ("longitude", "lon", "long", "lng", "經度", "经度")
_LONGEST_EDGE_M = 1000  # a longer straight edge bends noticeably in another CRS


def read_features(source: Source, fields: Collection[str] = (), notes: Notes | None = None) -> gpd.GeoDataFrame:
    """A file's rows as they are, in its own CRS. `fields` helps to find a table's header."""
    source.require()
    if is_table(source):
        names = {*X_NAMES, *Y_NAMES, *(plain(name) for name in (source.x, source.y, *fields) if name)}
        features = points_of(read_table(source, names, notes=notes), source)
    else:
        features = read_layer(source, notes)
    if features.crs is None and source.assume_crs:
        features = features.set_crs(parse_crs(source.assume_crs))
    return features


def read_rows(source: Source, fields: Collection[str], notes: Notes | None = None) -> pd.DataFrame:
    """Any table, with shapes if it has them."""
    source.require()
    if is_table(source):
        return read_table(source, set(map(plain, fields)), notes=notes)
    return read_layer(source, notes, needs_shapes=False)


def points_of(table: pd.DataFrame, source: Source) -> gpd.GeoDataFrame:
    """A table's rows as points. A row without coordinates has no geometry."""
    names = []
    for position, (key, chosen, usual) in enumerate((("x", source.x, X_NAMES), ("y", source.y, Y_NAMES)), 1):
        numbered = [str(position)] if list(table)[:2] == ["1", "2"] else []  # a table without a header
        names.append(source.field(chosen or find_column(table, [*usual, *numbered]) or key, table, key))
    x, y = (parse_numbers(table[name], source) for name in names)
    known = np.isfinite(x + y)
    if not known.any() and (written := table[names[0]][table[names[0]] != ""]).size:
        raise DataError(
            f'{source.name} has no row with numbers in both "{names[0]}" and "{names[1]}"; the first has '
            f'"{written.iloc[0]}".\n'
            f"Write coordinates as decimal numbers, or set {source.setting('x')} and {source.setting('y')}."
        )
    in_degrees = find_column(names[:1], _ANGLE_NAMES) and not source.assume_crs and (np.abs(x[known]) <= 360).all()
    points = np.where(known, shapely.points(x, y), None)
    crs = LONGITUDE_LATITUDE if in_degrees else None
    return gpd.GeoDataFrame(table.drop(columns="geometry", errors="ignore"), geometry=points, crs=crs)


def place(features: gpd.GeoDataFrame, source: Source, grid: Grid, notes: Notes, reach_m: float = 0) -> gpd.GeoDataFrame:
    """Valid shapes in the grid's CRS. It is an error if none comes within `reach_m` of the grid."""
    absent = features.geometry.isna() | features.geometry.is_empty
    rows = f"without a shape or coordinates (row {listed(features.index[absent], 5)})"
    notes.tally("left out", source.name, absent.sum(), "row", rows)
    features = features[~absent]
    if features.empty:
        raise DataError(f"{source.name} has no row with a shape or coordinates.")
    shapes = _projected(features.geometry, source, grid)
    area = shapely.box(*(np.array(grid.bounds) + reach_m * np.array([-1, -1, 1, 1])))
    reachable = np.isfinite(shapes.bounds).all(axis=1)
    if not shapes[reachable].intersects(area).any():
        raise OverlapError(_why_elsewhere(features.geometry, source, grid, area))
    if features.crs is None and grid.crs:
        notes.add("assumed", source.name, f"it states no CRS, and fits the grid's: {crs_name(grid.crs)}")
    rows = f"with impossible or very distant coordinates, perhaps swapped (row {listed(features.index[~reachable], 5)})"
    notes.tally("left out", source.name, (~reachable).sum(), "shape", rows)
    shapes = shapes[reachable]
    invalid = ~shapes.is_valid
    notes.tally("repaired", source.name, invalid.sum(), "invalid shape")
    shapes[invalid] = shapes[invalid].make_valid(method="structure")
    return features[reachable].set_geometry(shapes.array)


def _projected(shapes: gpd.GeoSeries, source: Source, grid: Grid) -> gpd.GeoSeries:
    if shapes.crs is None or same_crs(shapes.crs.to_wkt(), grid.crs):
        return shapes.set_crs(grid.crs, allow_override=True)
    if grid.crs is None:
        raise DataError(
            f"{source.name} has a CRS but the grid has none.\nGive the grid's with {source.setting('assume_crs')}."
        )
    longest = _LONGEST_EDGE_M / 111_000 if shapes.crs.is_geographic else _LONGEST_EDGE_M
    lengths = shapely.length(shapes.array)
    long = (lengths > longest) & (lengths < 1e5 * longest) & shapes.is_valid.to_numpy()
    shapes = shapes.copy()
    shapes[long] = shapes[long].segmentize(longest)
    try:
        return shapes.to_crs(grid.crs)
    except ProjError:
        raise DataError(
            f"{source.name} is in {shapes.crs.name}, which cannot be converted to the grid's CRS."
        ) from None


def _why_elsewhere(shapes: gpd.GeoSeries, source: Source, grid: Grid, area: shapely.Polygon) -> str:
    swapped = _projected(shapes.transform(lambda points: points[:, ::-1]), source, grid)
    if swapped[np.isfinite(swapped.bounds).all(axis=1)].intersects(area).any():
        advice = "It would with x and y (longitude and latitude) swapped: exchange them in the file."
    elif shapes.crs is None:
        advice = f'It states no CRS: set {source.setting("assume_crs")} ("EPSG:4326" for longitude and latitude).'
    else:
        advice = "Check that it is the right file, and that both state the right CRS."
    return (
        f"{source.name} does not overlap the area. It covers {extent_text(shapes.total_bounds)} in "
        f"{crs_name(shapes.crs and shapes.crs.to_wkt())}; the area covers {extent_text(grid.bounds)} in "
        f"{crs_name(grid.crs)}.\n{advice}"
    )


def read_vector(source: Source, grid: Grid, notes: Notes, reach_m: float = 0) -> gpd.GeoDataFrame:
    return place(read_features(source, notes=notes), source, grid, notes, reach_m)


def write_vector(features: gpd.GeoDataFrame | Iterable[gpd.GeoDataFrame], path: Path) -> None:
    """One table, or the parts of one as they come, in the format that the suffix names."""
    if has_marks(path):
        with TemporaryDirectory() as scratch:
            write_vector(features, Path(scratch, plain_name(path)))
            for file in Path(scratch).iterdir():
                shutil.move(file, path.with_suffix(file.suffix))
        return
    parts = [features] if isinstance(features, gpd.GeoDataFrame) else features
    rows, is_package = 0, path.suffix.lower() == ".gpkg"
    try:
        for number, part in enumerate(parts if is_package else [pd.concat(parts, ignore_index=True)]):
            rows += len(part)
            stamp = {"made_by": f"Headscarp, {rows} rows"} if is_package else None
            part.to_file(path, mode="a" if number else "w", index=False, metadata=stamp)
        if rows:  # GDAL reports no error if the disk fills while it closes a file
            last = pyogrio.read_dataframe(path, layer=0, skip_features=rows - 1)
            if len(last) != 1 or last.get("geometry", last).isna().all(axis=None):
                raise ValueError("it was cut short")
    except (DataSourceError, DataLayerError, ValueError) as error:
        raise OutputError(
            f"{path.name} cannot be written: {error}\nCheck that its name ends in .gpkg, and that the disk has room."
        ) from None


def is_our_vector(path: Path) -> bool:
    try:
        with openable(Source(path)) as readable:
            about = pyogrio.read_info(readable, layer=0)
    except (DataSourceError, DataLayerError):
        return False
    return bool((about["layer_metadata"] or {}).get("made_by") == f"Headscarp, {about['features']} rows")
