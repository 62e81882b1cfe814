"""Read landslides from one or more files, and account for every row."""

import re
from collections.abc import Collection, Mapping, Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from headscarp.core.errors import DataError, OverlapError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.io.dates import date_in_name, parse_dates
from headscarp.io.labels import key_of, keys_of, label_of
from headscarp.io.source import Source
from headscarp.io.tables import find_column, plain
from headscarp.io.vectors import place, read_features

FROM_FILENAME = "filename"
ANY_DATE = "*"  # the field with a usual name for a date, if there is one
_USUAL_DATE_FIELDS = ("datetime", "timelocal", "localtime", "timestamp", "date", "day", "time", "日期", "時間")
Keep = Mapping[str, Sequence[object]]
_APART_M = 100
_PRESENCE_FIELD = re.compile(r"lsl.*|(is|has)?(land)?slides?|ls|presen.*|occurr.*|label|target")


def read_landslides(
    sources: Sequence[Source],
    grid: Grid,
    notes: Notes,
    date: str | None = None,
    keep: Keep | None = None,
    local_offset_s: float | None = None,
    outlines: bool = False,
) -> gpd.GeoDataFrame:
    """Shapes in the grid's CRS with their `file`; given `date`, also its `label`, `start`, `end` and `precision`."""
    files = {source: _read_file(source, notes, date, keep or {}, local_offset_s) for source in sources}
    placed, elsewhere = [], []
    for source, rows in files.items():
        try:
            placed += [place(rows, source, grid, notes)] if len(rows) else []
        except OverlapError as error:  # one year's file may well have nothing here
            notes.tally("left out", source.name, len(rows), "landslide", f"elsewhere: {error}")
            elsewhere.append(error)
    if not placed:
        names = listed(source.name for source in sources)
        causes = "".join(f"{note.text}.\n" for note in notes if note.kind == "warning")
        advice = f"{causes[:1].upper()}{causes[1:]}Change {sources[0].setting('keep' if keep else 'path')}."
        advice += "" if causes.isascii() else " If those values look garbled, set `encoding`."
        raise elsewhere[0] if elsewhere else DataError(f"No landslide is left in {names}.\n{advice}")
    landslides = _split_scattered(pd.concat(placed, ignore_index=True), notes)
    identities = _identities(landslides)
    repeated = pd.DataFrame({"shape": identities, "when": landslides.get("label")}).duplicated()
    for file, count in landslides["file"][repeated].value_counts().items():
        notes.tally("left out", file, count, "duplicate", "with the same shape and date as another")
    landslides = landslides[~repeated]
    if "start" in landslides and not outlines:
        shapes = identities.loc[landslides[landslides.area > 0].sort_values("start", kind="stable").index]
        old = shapes.index[shapes.duplicated()]
        for file, count in landslides["file"][old].value_counts().items():
            notes.tally("left out", file, count, "outline", "that an earlier date has too, and so not a new landslide")
        landslides = landslides.drop(old)
    return landslides.reset_index(drop=True)


def _identities(landslides: gpd.GeoDataFrame) -> pd.Series:
    """Equal for one shape, wherever its rings start and whether or not it is stored as a collection."""
    shapes = landslides.geometry.to_numpy()
    single = np.where(shapely.get_num_geometries(shapes) == 1, shapely.get_geometry(shapes, 0), shapes)
    return pd.Series(shapely.to_wkb(shapely.normalize(single)), landslides.index)


def _split_scattered(landslides: gpd.GeoDataFrame, notes: Notes) -> gpd.GeoDataFrame:
    """A GIS often dissolves a whole year into one row. Parts that lie close, like a scar and its deposit, stay one."""
    shapes = landslides.geometry.to_numpy()
    several = np.flatnonzero(shapely.get_num_geometries(shapes) > 1)
    if not several.size:
        return landslides
    parts, owner = shapely.get_parts(shapes[several], return_index=True)
    one, other = shapely.STRtree(parts).query(parts, "dwithin", _APART_M)
    links = sparse.coo_array((owner[one] == owner[other], (one, other)), (parts.size,) * 2)
    links.eliminate_zeros()
    group = connected_components(links, directed=False)[1]
    order = np.argsort(group, kind="stable")
    rows = several[owner[order][np.diff(group[order], prepend=-1) > 0]]
    pieces = shapely.geometrycollections(parts[order], indices=group[order])
    is_split = np.bincount(rows, minlength=len(shapes)) > 1
    split = landslides.iloc[rows].set_geometry(pieces, crs=landslides.crs)[is_split[rows]]
    for file, found in split.groupby("file"):
        notes.tally(
            "repaired",
            file,
            found.index.nunique(),
            "row",
            f"with parts over {_APART_M} m apart, taken as {len(found):,} landslides",
        )
    return pd.concat([landslides[~is_split], split]).sort_index(kind="stable", ignore_index=True)


def _read_file(
    source: Source, notes: Notes, date: str | None, keep: Keep, local_offset_s: float | None
) -> gpd.GeoDataFrame:
    rows = read_features(source, [*keep, date or ""], notes)
    notes.tally("read", source.name, len(rows), "row")
    _refuse_absences(rows, source, keep)
    for wanted, values in keep.items():
        rows = _kept(
            rows,
            source.field(wanted, rows, "keep"),
            values if isinstance(values, list | tuple | set) else [values],
            source,
            notes,
        )
    landslides = rows[["geometry"]].assign(file=source.name)
    if date == ANY_DATE:
        date = find_column(rows.columns, _USUAL_DATE_FIELDS)
    if date is None:
        return landslides
    if date == FROM_FILENAME:
        written = pd.Series(date_in_name(source.path), index=rows.index)
    else:
        written = rows[source.field(date, rows, "date")].astype(object)
    dates = parse_dates(written, source).astype({"precision": str})
    timed = dates["precision"] == "time"
    if (
        dates["start"][timed] == dates["start"][timed].dt.normalize()
    ).all():  # as spreadsheets and databases store days
        dates.loc[timed, "precision"] = "day"
    elif local_offset_s is not None:
        dates["start"] += pd.to_timedelta((local_offset_s - dates["utc_offset_s"]).fillna(0), "s")
    landslides = landslides.assign(label=written.map(label_of), **dates)
    landslides["end"] = dates["start"] + pd.to_timedelta(landslides["precision"].map({"day": 86400}).fillna(1), "s")
    for precision, unit in (("year", "Y"), ("month", "M")):
        spans = dates["start"][dates["precision"] == precision].dt.to_period(unit)
        landslides.loc[spans.index, "end"] = (spans + 1).dt.start_time
    if field := find_column(rows.columns, ["notbefore"]):  # it fell after that day, between two images
        after = parse_dates(rows[field].astype(object), source)["start"].dt.normalize() + pd.Timedelta(days=1)
        between = after < landslides["end"]
        landslides.loc[between, "start"], landslides.loc[between, "precision"] = after[between], "range"
    return landslides


def _refuse_absences(rows: gpd.GeoDataFrame, source: Source, keep: Keep) -> None:
    """Training tables often list stable places too. Taking those for landslides would spoil the map unnoticed."""
    for field in presence_fields(rows):
        if plain(field) not in map(plain, keep):
            raise DataError(
                f'{source.name} seems to list places without a landslide too: "{field}" is false in '
                f"{(keys_of(rows[field]) == '0').sum():,} of its {len(rows):,} rows.\nSet {source.setting('keep')} to "
                f"{{ {field} = [true] }}, or to {{ {field} = [true, false] }} if all are landslides."
            )


def presence_fields(rows: gpd.GeoDataFrame) -> list[str]:
    named = [field for field in rows.columns.drop("geometry") if _PRESENCE_FIELD.fullmatch(plain(field))]
    return [field for field in named if set(keys_of(rows[field])) - {""} == {"0", "1"}]


def _kept(
    rows: gpd.GeoDataFrame, field: str, values: Collection[object], source: Source, notes: Notes
) -> gpd.GeoDataFrame:
    keys = keys_of(rows[field])
    present = set(keys)
    if absent := [label_of(value) for value in values if key_of(value) not in present]:
        notes.add(
            "warning", source.name, f"no row has {field} = {listed(absent)}; its values are {_values(rows[field])}"
        )
    wanted = keys.isin([key_of(value) for value in values])
    notes.tally(
        "left out", source.name, (~wanted).sum(), "row", f"not kept, with {field} = {_values(rows[field][~wanted])}"
    )
    return rows[wanted]


def _values(column: pd.Series) -> str:
    return listed(sorted({label_of(value) or "(empty)" for value in column.unique()}))
