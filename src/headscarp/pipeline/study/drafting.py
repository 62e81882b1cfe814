"""Look at a folder of data and draft its study file, marking each guess."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.errors import DataError, HeadscarpError
from headscarp.core.store.results import PRIVATE, SEAL
from headscarp.inventory.reading import presence_fields
from headscarp.io.dates import date_in_name, parse_dates
from headscarp.io.labels import label_of
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.io.tables import is_table, plain
from headscarp.io.vectors import read_features

_RASTERS = {".tif", ".tiff", ".asc", ".img", ".vrt", ".hgt", ".jp2"}
_FEATURES = {".shp", ".gpkg", ".geojson", ".kml", ".kmz", ".fgb", ".zip", ".csv", ".xlsx"}
_DEM, _SLIDES = "dem|dtm|dsm|srtm|aw3d|alos|elev|height", "slide|inventor|lsl|(?<![a-z])scar|崩塌|滑坡"
_OUTLINE, _RAIN, _STATIONS = "study.?area|aoi|survey|boundary|mapped", "(?<![a-z])rain|precip|雨量", "gauge|station"
_SHOWS_SCARS = "cover|land.?use|lulc|ndvi|veget"
_MOST_FILES, _MOST_CLASSES = 2000, 60


def draft_study(folder: Path, home: Path) -> str:
    """The text of a commented study file for a folder of data, with paths relative to the folder `home`."""
    candidates = [file for file in sorted(folder.rglob("*")) if file.suffix.lower() in _RASTERS | _FEATURES]
    files = [file for file in candidates if not _is_a_result(file, folder)]
    if len(files) > _MOST_FILES:
        raise DataError(
            f"{folder} has {len(files):,} data files.\n"
            f"Name a folder with one area's data, and at most {_MOST_FILES:,} files."
        )
    return _Draft(folder, home, files).text()


def _is_a_result(file: Path, folder: Path) -> bool:
    subfolders = [parent for parent in file.parents if folder in parent.parents]
    return any((parent / SEAL).exists() or parent.name == PRIVATE for parent in subfolders)


def _named(path: Path, pattern: str) -> bool:
    return bool(re.search(pattern, path.stem, re.IGNORECASE))


def _is_outline(path: Path) -> bool:
    return _named(path, _OUTLINE) and not _named(path, "slides|scars")


def _quoted(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)


class _Draft:
    def __init__(self, folder: Path, home: Path, files: list[Path]) -> None:
        self.folder, self.home, self.files = folder, home, files
        self.rasters: dict[Path, Raster] = {}
        self.features: dict[Path, gpd.GeoDataFrame] = {}
        self.used: set[Path] = set()
        for file in files:
            with suppress(HeadscarpError):
                if file.suffix.lower() in _RASTERS:
                    self.rasters[file] = Raster.open(Source(file, band=1))
                elif _named(file, _SLIDES) or not _named(file, _RAIN):
                    self.features[file] = read_features(Source(file))

    def text(self) -> str:
        head = [
            "# Drafted by `headscarp init`. Check each GUESS, then run `headscarp check` on this file.",
            f"name = {_quoted(self.folder.resolve().name)}",
        ]
        area, (inventory, by_day) = self._area(), self._inventory()
        parts = [head, area, inventory, self._rain(by_day), self._factors()]
        parts.append([f"# Not used: {self._path(file)}" for file in self.files if file not in self.used])
        return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"

    def _path(self, file: Path) -> str:
        self.used.add(file)
        return _quoted(
            Path(
                os.path.relpath(file, self.home)
                if file.resolve().anchor == self.home.resolve().anchor
                else file.resolve()
            ).as_posix()
        )

    def _area(self) -> list[str]:
        single = {file: raster for file, raster in self.rasters.items() if len(raster.descriptions) == 1}
        named = [file for file in single if _named(file, _DEM)] or [
            file for file in single if not _is_classes(single[file])
        ]
        if not named:
            raise DataError(
                f'{self.folder} has no raster that looks like a DEM.\nPut one there, with "dem" in its name.'
            )
        dem = min(named, key=lambda file: single[file].grid.cell_area)
        self.rasters = {
            file: raster
            for file, raster in self.rasters.items()
            if file not in named or (not _named(file, _DEM) and file != dem)
        }
        lines = ["[area]", f"dem = {self._path(dem)}  # GUESS" + ": the finest of several" * (len(named) > 1)]
        if single[dem].grid.crs is None:
            in_degrees = np.abs(single[dem].grid.bounds).max() <= 360
            lines.append(
                'assume_crs = "EPSG:4326"  # GUESS: it states no CRS'
                if in_degrees
                else '# assume_crs = "EPSG:..."  # REQUIRED: it states no CRS'
            )
        outline = next(
            (file for file, rows in self.features.items() if _is_outline(file) and _dimension(rows) == 2), None
        )
        advice = "where landslides were looked for; without it, all the DEM is taken as surveyed"
        return [
            *lines,
            f"surveyed = {self._path(outline)}  # GUESS: {advice}"
            if outline
            else f'# surveyed = "outline.gpkg"  # {advice}',
        ]

    def _inventory(self) -> tuple[list[str], bool]:
        free = [file for file in self.features if file not in self.used]
        dated = [file for file in free if date_in_name(file)[:4].isdigit() and _dimension(self.features[file]) != 1]
        named = [file for file in free if _named(file, _SLIDES)]
        if len(dated) > 1 and set(named) <= set(dated):
            paths = f"path = [{', '.join(map(self._path, dated))}]  # GUESS: a file for each date"
            return [
                "[inventory]",
                paths,
                'date = "filename"',
                "# outlines = true  # if each has all that is bare, not only what is new",
            ], False
        if not named:
            raise DataError(
                f'{self.folder} has no file that looks like landslides.\nPut one there, with "landslides" in its name.'
            )
        file = max(named, key=lambda file: (not _named(file, "report"), len(self.features[file])))
        rows, lines = self.features[file], ["[inventory]", f"path = {self._path(file)}  # GUESS"]
        for field in presence_fields(rows)[:1]:
            lines.append(
                f"keep = {{ {_quoted(field)} = [true] }}  # GUESS: its other rows seem to be places without a landslide"
            )
        for field in rows.columns.drop("geometry"):
            if re.search("year|date|day|time|年|日期", field, re.IGNORECASE):
                precision = parse_dates(rows[field].astype(object), replace(Source(file), day_first=True))["precision"]
                if (precision != "").mean() >= 0.8:
                    return [*lines, f"date = {_quoted(field)}  # GUESS"], bool(
                        precision.isin(["day", "time"]).mean() > 0.5
                    )
            elif re.search("event|storm|typhoon", field, re.IGNORECASE):
                lines += [f"# date = {_quoted(field)}  # it names events; to use them, give each one's days:"]
                lines += [
                    f"#   [[events]]  name = {_quoted(label_of(name))}  start = ...  end = ..."
                    for name in rows[field].unique()[:20]
                ]
        return lines, False

    def _rain(self, by_day: bool) -> list[str]:
        records = [
            file for file in self.files if _named(file, _RAIN) and is_table(Source(file)) and file not in self.used
        ]
        stations = [file for file in self.features if _named(file, _STATIONS) and file not in self.used]
        lines = [
            "[rain]",
            f"records = [{', '.join(map(self._path, records))}]  # GUESS",
            *(f"stations = {self._path(file)}  # GUESS" for file in stations[:1]),
        ]
        return (
            []
            if not records
            else lines
            if by_day
            else ["# Rain needs landslides with days or events:", *(f"# {line}" for line in lines)]
        )

    def _factors(self) -> list[str]:
        entries: dict[str, tuple[Path, str]] = {}
        for file, raster in self.rasters.items():
            if len(raster.descriptions) == 1:
                entries[plain(file.stem)] = file, f'kind = "{"category" if _is_classes(raster) else "number"}"'
        for (
            file,
            rows,
        ) in self.features.items():  # polygons replace a raster of their name, since they name their classes
            if file not in self.used and not _named(file, f"{_SLIDES}|outline"):
                if _dimension(rows) == 1:
                    entries[plain(file.stem)] = file, 'kind = "distance"'
                elif _dimension(rows) == 2 and (field := _class_field(rows)):
                    entries[plain(file.stem)] = file, f'kind = "category", field = {_quoted(field)}'
        lines = ["[factors]  # terrain factors come from the DEM without being listed"]
        for name, (file, keys) in entries.items():
            key = f"{name}_map" if name in {"slope", "aspect", "curvature"} else name
            line = f"{_quoted(key)} = {{ path = {self._path(file)}, {keys} }}  # GUESS"
            lines.append(
                f"# {line}; use it only if it is older than the landslides" if _named(file, _SHOWS_SCARS) else line
            )
        return lines


def _is_classes(raster: Raster) -> bool:
    return 0 < raster.whole_values().size <= _MOST_CLASSES


def _dimension(rows: gpd.GeoDataFrame) -> int:
    return int(shapely.get_dimensions(rows.geometry.array).max(initial=-1))


def _class_field(rows: pd.DataFrame) -> str | None:
    """Text rather than codes, and then the most classes."""
    fields = [
        name
        for name in rows.columns.drop("geometry")
        if 2 <= rows[name].nunique() <= min(_MOST_CLASSES, max(len(rows) * 0.8, 6))
    ]
    return max(
        fields, key=lambda name: (not pd.api.types.is_numeric_dtype(rows[name]), rows[name].nunique()), default=None
    )
