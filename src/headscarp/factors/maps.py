"""Factors from the study's own maps: categories, numbers and distances, from rasters or vectors."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Literal

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, OverlapError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans, outlines_of
from headscarp.core.store import Workspace
from headscarp.factors.area import Area, note_fill_values
from headscarp.factors.layers import Factor, Layer
from headscarp.io.fingerprint import fingerprint
from headscarp.io.labels import keys_of, label_of
from headscarp.io.numbers import parse_numbers
from headscarp.io.projections import MAX_CELLS
from headscarp.io.rasters import WARP_BLOCK, Raster, is_raster
from headscarp.io.source import Source
from headscarp.io.tables import is_table
from headscarp.io.vectors import place, read_vector
from headscarp.terrain import Distance

Kind = Literal["category", "number", "distance"]
Reader = Callable[[Grid], tuple[Array, int]]  # a tile's values, and how many fill values it had
MAX_CLASSES = 1000
_FEW_VALUES, _LARGEST_CODE = 30, 1 << 24
_REACH_M = 200_000  # features all further away than this are taken for the wrong file


def map_layer(
    name: str, source: Source, kind: Kind, area: Area, workspace: Workspace, notes: Notes, field: str | None = None
) -> Layer:
    """Lay one map on the area's grid. Numbers are interpolated; categories never are."""
    read, classes, raster = map_reader(source, kind, field, area.grid, notes)

    def values_and_counts(tile: Grid) -> tuple[Array, Counter[Hashable]]:
        values, filled = read(tile)
        on_land = values[area.land(tile) & (values == values)]
        counts: Counter[Hashable] = Counter({"known": on_land.size, "filled": filled})
        if kind == "category":
            counts.update(pd.unique(on_land)[: MAX_CLASSES + 1].tolist())
        return values, counts

    array = workspace.compute(
        f"Reading {source.name}",
        area.grid,
        values_and_counts,
        WARP_BLOCK if raster else None,
        lambda: (fingerprint(source, workspace.digests), kind, field, area.dem.key),
    )
    note_fill_values(array, source, notes)
    _check_cover(array.counts, source, area, notes)
    codes = tuple(sorted(key for key in array.counts if isinstance(key, float)))
    return Layer((Factor(name, "category" if kind == "category" else "number", classes),), array.read, codes)


def map_reader(
    source: Source, kind: Kind, field: str | None, grid: Grid, notes: Notes
) -> tuple[Reader, tuple[str, ...], Raster | None]:
    """How to read a map's tiles; the names of its classes; and its raster, if it is one."""
    raster = None if field or is_table(source) or not is_raster(source) else open_raster(source, grid, notes)
    if kind == "distance":
        return _distances(source, raster, grid, notes), (), raster
    if raster:
        return _raster_values(raster, kind, notes), (), raster
    return *_polygon_values(source, kind, field, grid, notes), None


def open_raster(source: Source, grid: Grid, notes: Notes) -> Raster:
    """A raster that states no CRS is taken to share the grid's. If it then misses the area, that is an error."""
    raster = Raster.open(source)
    notes.add("read", source.name, raster.describe())
    if raster.grid.crs is None and grid.crs:
        notes.add("assumed", source.name, "it states no CRS, so the grid's is used")
        return raster.assuming(grid.crs)
    return raster


def _raster_values(raster: Raster, kind: Kind, notes: Notes) -> Reader:
    def codes(tile: Grid) -> tuple[Array, int]:
        values, filled = raster.read(tile, "nearest")
        if np.fmax.reduce(np.abs(values), None) > _LARGEST_CODE:
            raise DataError(
                f"{raster.source.name} has class codes above {_LARGEST_CODE:,}, which could be taken for each other.\n"
                "Renumber its classes, or correct its no-data value."
            )
        return np.where(np.abs(values - values.round()) < 1e-3, values.round(), values), filled  # 2.9999998 is 3

    if kind == "category":
        return codes
    _note_if_codes(raster.whole_values(), raster.source, notes)
    return raster.read


def _note_if_codes(whole_values: Array, source: Source, notes: Notes) -> None:
    """Only the user knows whether a few whole numbers are amounts. With two, it makes no difference."""
    if 2 < whole_values.size <= _FEW_VALUES:
        values = listed((f"{value:g}" for value in whole_values), 6)
        notes.add(
            "warning",
            source.name,
            f"it is read as amounts, but has only the whole numbers {values}. If those are class codes, set "
            f'{source.setting("kind")} to "category"',
        )


def _distances(source: Source, raster: Raster | None, grid: Grid, notes: Notes) -> Reader:
    if raster and raster.grid.size > MAX_CELLS:
        raise DataError(f"{source.name} has over {MAX_CELLS:,} cells to look for features in.\nClip it to the region.")
    if raster:
        features = place(_marked_cells(raster), source, grid, notes, _REACH_M)
    else:
        features = read_vector(source, grid, notes, _REACH_M)
        notes.tally("read", source.name, len(features), "shape")
    distance = Distance(features.geometry.to_numpy(), grid)
    return lambda tile: (distance.on(tile), 0)


def _marked_cells(raster: Raster) -> gpd.GeoDataFrame:
    """Outlines of the cells that are neither zero nor no data."""
    outlines = [
        outlines_of(np.nan_to_num(raster.read(block)[0]) != 0, block)[0] for block in raster.grid.tiles(WARP_BLOCK)
    ]
    return gpd.GeoDataFrame(geometry=np.concatenate(outlines), crs=raster.grid.crs)


def _polygon_values(
    source: Source, kind: Kind, field: str | None, grid: Grid, notes: Notes
) -> tuple[Reader, tuple[str, ...]]:
    features = read_vector(source, grid, notes)
    fields = features.columns.drop("geometry")
    if field is None and len(fields) != 1:
        raise DataError(
            f"{source.name} has the fields {listed(fields, 30) or '(none)'}.\n"
            f"Choose one with {source.setting('field')}."
        )
    if not (shapely.area(features.geometry.array) > 0).any():
        raise DataError(
            f'{source.name} has no polygons.\nFor lines or points, set {source.setting("kind")} to "distance".'
        )
    column = features[source.field(field or fields[0], fields, "field")]
    values, classes = class_codes(column) if kind == "category" else (parse_numbers(column, source), ())
    known = ~np.isnan(values)
    if not known.any():
        raise DataError(
            f'{source.name} has no {kind} in its field "{column.name}".\nChange {source.setting("field")} or `kind`.'
        )
    if kind == "number" and (values[known] == values[known].round()).all():
        _note_if_codes(np.unique(values[known]), source, notes)
    notes.tally("read", source.name, len(features), "polygon")
    notes.tally("left out", source.name, (~known).sum(), "polygon", f'with no {kind} in "{column.name}"')
    spans, values = Spans.of(features.geometry.to_numpy()[known], grid), values[known]
    return lambda tile: (spans.paint(tile, values), 0), classes


def class_codes(column: pd.Series) -> tuple[Array, tuple[str, ...]]:
    keys = keys_of(column)
    codes, _ = pd.factorize(keys.where(keys != ""), sort=True)
    names = column[codes >= 0].groupby(codes[codes >= 0]).first().map(label_of)
    return np.where(codes < 0, np.nan, codes), tuple(names)


def _check_cover(counts: Counter[Hashable], source: Source, area: Area, notes: Notes) -> None:
    if not counts["known"]:
        raise OverlapError(
            f"{source.name} does not overlap the DEM, or has no data there.\n"
            f"Check that it is the right file. If it states no CRS, set {source.setting('assume_crs')}."
        )
    if sum(isinstance(key, float) for key in counts) > MAX_CLASSES:
        raise DataError(
            f"{source.name} has more than {MAX_CLASSES:,} different values, too many for categories.\n"
            f'Set {source.setting("kind")} to "number", or use a field with fewer classes.'
        )
    if unknown := area.land_cells - counts["known"]:
        rest = f"without a value ({unknown / area.land_cells:.1%} of the land); the other factors score them"
        notes.tally("warning" if unknown > area.land_cells / 100 else "read", source.name, unknown, "cell", rest)
