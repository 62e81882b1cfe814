"""Factors from the study's own maps: categories, numbers and distances, from rasters or vectors."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, OverlapError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans, outlines_of
from headscarp.io.fingerprint import fingerprint
from headscarp.io.inputs import open_raster, require_overlap
from headscarp.io.labels import keys_of, label_of
from headscarp.io.numbers import parse_numbers
from headscarp.io.projections import MAX_CELLS
from headscarp.io.rasters import WARP_BLOCK, Raster, is_raster
from headscarp.io.source import Source
from headscarp.io.tables import is_table
from headscarp.io.vectors import place, read_vector
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.factors.spec import Cost, FactorInputs, FactorSpec
from headscarp.pipeline.factors.stack import FactorStack, Layer
from headscarp.pipeline.inputs.area import Area, note_fill_values
from headscarp.pipeline.inputs.observations import Observations
from headscarp.pipeline.study.recipes import Role
from headscarp.terrain import Distance

Kind = Literal["category", "number", "distance"]
Reader = Callable[[Grid], tuple[Array, int]]  # a tile's values, and how many fill values it had
MAX_CLASSES = 1000
_FEW_VALUES, _LARGEST_CODE = 30, 1 << 24
_REACH_M = 200_000  # features all further away than this are taken for the wrong file


@dataclass(frozen=True)
class _OpenMap:
    read: Reader
    classes: tuple[str, ...] = ()  # their names, if it has polygons
    raster: Raster | None = None


@dataclass(frozen=True)
class MapSpec(FactorSpec):
    """One of the study's own maps. Numbers are interpolated; categories never are."""

    name: str
    source: Source
    kind: Kind
    field: str | None = None
    roles: tuple[Role, ...] = ()

    @property
    @override
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @override
    def cost(self, grid: Grid) -> Cost:
        return Cost(planes=1)

    @override
    def inspect(self, grid: Grid, observed: Observations, notes: Notes) -> Sequence[str]:
        raster = self._open(grid, notes).raster
        if raster and self.kind != "distance":  # features outside the area still have a distance
            require_overlap(raster, grid)
        return self.names

    @override
    def build(self, inputs: FactorInputs) -> FactorStack:
        area, workspace, notes = inputs.area, inputs.workspace, inputs.notes
        opened, is_category = self._open(area.grid, notes), self.kind == "category"

        def values_and_counts(tile: Grid) -> tuple[Array, Counter[Hashable]]:
            values, filled = opened.read(tile)
            on_land = values[area.land(tile) & (values == values)]
            counts: Counter[Hashable] = Counter({"known": on_land.size, "filled": filled})
            if is_category:
                counts.update(pd.unique(on_land)[: MAX_CLASSES + 1].tolist())
            return values, counts

        def key() -> object:
            return fingerprint(self.source, workspace.digests), self.kind, self.field, area.dem.key

        block = WARP_BLOCK if opened.raster else None
        array = workspace.compute(f"Reading {self.source.name}", area.grid, values_and_counts, block, key)
        note_fill_values(array, self.source, notes)
        _check_cover(array.counts, self.source, area, notes)
        codes = tuple(sorted(code for code in array.counts if isinstance(code, float)))
        factor = Factor(self.name, "category" if is_category else "number", opened.classes, roles=self.roles)
        return FactorStack([Layer((factor,), array.read, codes)])

    def _open(self, grid: Grid, notes: Notes) -> _OpenMap:
        source = self.source
        is_vector = self.field or is_table(source) or not is_raster(source)
        raster = None if is_vector else open_raster(source, grid, notes)
        if self.kind == "distance":
            return _OpenMap(_distances(source, raster, grid, notes), raster=raster)
        if raster:
            return _OpenMap(_raster_values(raster, self.kind, notes), raster=raster)
        return _OpenMap(*_polygon_values(source, self.kind, self.field, grid, notes))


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
