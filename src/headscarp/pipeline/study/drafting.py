"""Look at a folder of data and draft its study file, marking each guess."""

import json
import os
import re
from contextlib import suppress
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
from headscarp.pipeline.study.map_names import subjects_of

_RASTERS = {".tif", ".tiff", ".asc", ".img", ".vrt", ".hgt", ".jp2"}
_FEATURES = {".shp", ".gpkg", ".geojson", ".kml", ".kmz", ".fgb", ".zip", ".csv", ".xlsx"}
# Regular expressions for the names of files.
_DEM = "dem|dtm|dsm|srtm|aw3d|alos|elev|height"
_SLIDES = "slide|inventor|lsl|(?<![a-z])scar|崩塌|滑坡"
_OUTLINE = "study.?area|aoi|survey|boundary|mapped"
_RAIN = "(?<![a-z])rain|precip|雨量"
_STATIONS = "gauge|station"
_SHOWS_SCARS = "cover|land.?use|lulc|ndvi|veget"  # a map of these that was made after the landslides gives them away
_FROM_SLIDES = f"{_SLIDES}|suscep|hazard|risk|predict|probab|fail|stabil|rock.?fall|debris|desliz|fran[ae]|潛勢|易发"
# Regular expressions for the names of an inventory's fields.
_DATE_FIELD = "year|date|day|time|年|日期"
_EVENT_FIELD = "event|storm|typhoon"

_MOST_FILES = 2000
_MOST_CLASSES = 60  # a map with more distinct values is not taken for a map of classes
_MOST_EVENTS_LISTED = 20
_LEAST_DATED = 0.8  # of a field's values, for it to be taken as the date
_LEAST_COVER = 0.5  # of their hull, for polygons to be a map of the ground; landslides may have a field of geology too
_FIELDS_OF_LINES = {"highway", "waterway"}  # as in OpenStreetMap
_NO_INVENTORY = [
    "# No file looks like landslides. Without them, this study gives only an UNVERIFIED screening map of slope.",
    "# If you have mapped landslides, as a vector file or a table, name them here:",
    "# [inventory]",
    '# path = "landslides.gpkg"',
]
_LINES, _POLYGONS = 1, 2  # their dimensions


def draft_study(folder: Path, home: Path) -> str:
    """Draft a commented study file from a folder of data.

    Each file's role is guessed from its name and its contents. Every guess is marked, and files without a role are
    listed at the end. Folders of Headscarp's own results are passed over.

    A map that is not known for an ordinary kind is commented out, since it may have been made from the landslides. If
    no file looks like landslides, so is [inventory].

    Parameters
    ----------
    folder : Path
        The data of one area. Its subfolders are searched too.
    home : Path
        The folder that the study file will be in. Paths are written relative to it.

    Returns
    -------
    str
        The TOML text. Nothing is written.

    Raises
    ------
    DataError
        If nothing looks like a DEM, or there are over 2,000 data files.
    """
    candidates = [file for file in sorted(folder.rglob("*")) if file.suffix.lower() in _RASTERS | _FEATURES]
    files = [file for file in candidates if not _is_a_result(file, folder)]
    if len(files) > _MOST_FILES:
        raise DataError(
            f"{folder} has {len(files):,} data files.\n"
            f"Name a folder with one area's data, and at most {_MOST_FILES:,} files."
        )
    return _Draft(folder, home, files).text()


def _is_a_result(file: Path, folder: Path) -> bool:
    """Whether a file lies in a subfolder that Headscarp wrote."""
    subfolders = [parent for parent in file.parents if folder in parent.parents]
    return any((parent / SEAL).exists() or parent.name == PRIVATE for parent in subfolders)


def _is_named(path: Path, pattern: str) -> bool:
    return bool(re.search(pattern, path.stem, re.IGNORECASE))


def _is_outline(path: Path) -> bool:
    return _is_named(path, _OUTLINE) and not _is_named(path, "slides|scars")


def _quoted(value: object) -> str:
    """A value as a TOML string."""
    return json.dumps(str(value), ensure_ascii=False)


class _Draft:
    """The files that could be opened, and those that already have a role in the study.

    A file takes the first role that it fits, so the sections must be drafted in order.
    """

    def __init__(self, folder: Path, home: Path, files: list[Path]) -> None:
        self.folder = folder
        self.home = home
        self.files = files
        self.rasters: dict[Path, Raster] = {}
        self.features: dict[Path, gpd.GeoDataFrame] = {}
        self.used: set[Path] = set()
        for file in files:
            with suppress(HeadscarpError):
                if file.suffix.lower() in _RASTERS:
                    self.rasters[file] = Raster.open(Source(file, band=1))
                elif _is_named(file, _SLIDES) or not _is_named(file, _RAIN):
                    self.features[file] = read_features(Source(file))

    def text(self) -> str:
        head = [
            "# Drafted by `headscarp init`. Check each GUESS, then run `headscarp check` on this file.",
            f"name = {_quoted(self.folder.resolve().name)}",
        ]
        area = ["[area]", *self._dem_lines(), self._surveyed_line()]
        inventory, is_dated_to_the_day = self._inventory_section()
        rain = self._rain_section(is_dated_to_the_day)
        factors = self._factors_section()
        unused = [f"# Not used: {self._path(file)}" for file in self.files if file not in self.used]
        sections = [head, area, inventory, rain, factors, unused]
        return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"

    def _path(self, file: Path) -> str:
        """A file's path in quotes: relative to the study file, unless it is on another drive."""
        is_on_same_drive = file.resolve().anchor == self.home.resolve().anchor
        path = Path(os.path.relpath(file, self.home)) if is_on_same_drive else file.resolve()
        return _quoted(path.as_posix())

    def _use(self, file: Path) -> str:
        """Mark a file as having a role, and give its path in quotes."""
        self.used.add(file)
        return self._path(file)

    def _use_all(self, files: list[Path]) -> str:
        """Mark some files as having a role, and give their paths as a TOML list."""
        paths = [self._use(file) for file in files]
        return f"[{', '.join(paths)}]"

    def _dem_lines(self) -> list[str]:
        """The finest raster that is named like a DEM or, failing those, that is not a map of classes."""
        one_band = {file: raster for file, raster in self.rasters.items() if len(raster.descriptions) == 1}
        named_like_dems = [file for file in one_band if _is_named(file, _DEM)]
        candidates = named_like_dems or [file for file, raster in one_band.items() if not _is_categorical(raster)]
        if not candidates:
            raise DataError(
                f'{self.folder} has no raster that looks like a DEM.\nPut one there, with "dem" in its name.'
            )
        dem = min(candidates, key=lambda file: one_band[file].grid.cell_area)
        for file in named_like_dems or [dem]:  # no DEM is offered as a factor
            del self.rasters[file]

        guess = "GUESS: the finest of several" if len(candidates) > 1 else "GUESS"
        lines = [f"dem = {self._use(dem)}  # {guess}"]
        grid = one_band[dem].grid
        if grid.crs is None:
            may_be_in_degrees = np.abs(grid.bounds).max() <= 360
            if may_be_in_degrees:
                lines.append('assume_crs = "EPSG:4326"  # GUESS: it states no CRS')
            else:
                lines.append('# assume_crs = "EPSG:..."  # REQUIRED: it states no CRS')
        return lines

    def _surveyed_line(self) -> str:
        advice = "where landslides were looked for; without it, all the DEM is taken as surveyed"
        for file, rows in self.features.items():
            if _is_outline(file) and _dimension(rows) == _POLYGONS:
                return f"surveyed = {self._use(file)}  # GUESS: {advice}"
        return f'# surveyed = "outline.gpkg"  # {advice}'

    def _inventory_section(self) -> tuple[list[str], bool]:
        """Its lines, and whether most landslides are dated to the day."""
        free = [file for file in self.features if file not in self.used]
        with_years = [file for file in free if date_in_name(file)[:4].isdigit()]
        surveys = [file for file in with_years if _dimension(self.features[file]) != _LINES]
        named_like_slides = [file for file in free if _is_named(file, _SLIDES)]
        if len(surveys) > 1 and set(named_like_slides) <= set(surveys):
            lines = [
                "[inventory]",
                f"path = {self._use_all(surveys)}  # GUESS: a file for each date",
                'date = "filename"',
                "# outlines = true  # if each has all that is bare, not only what is new",
            ]
            return lines, False
        if not named_like_slides:
            return _NO_INVENTORY, False

        not_reports = [file for file in named_like_slides if not _is_named(file, "report")]
        largest = max(not_reports or named_like_slides, key=lambda file: len(self.features[file]))
        rows = self.features[largest]
        lines = ["[inventory]", f"path = {self._use(largest)}  # GUESS"]
        flags = presence_fields(rows)
        if flags:
            reason = "its other rows seem to be places without a landslide"
            lines.append(f"keep = {{ {_quoted(flags[0])} = [true] }}  # GUESS: {reason}")
        date_lines, is_dated_to_the_day = _date_lines(rows, largest)
        return [*lines, *date_lines], is_dated_to_the_day

    def _rain_section(self, is_dated_to_the_day: bool) -> list[str]:
        """It is commented out unless the landslides can be matched to storms."""
        free = [file for file in self.files if file not in self.used]
        records = [file for file in free if _is_named(file, _RAIN) and is_table(Source(file))]
        stations = [file for file in free if _is_named(file, _STATIONS) and file in self.features]
        if not records:
            return []
        lines = ["[rain]", f"records = {self._use_all(records)}  # GUESS"]
        if stations:
            lines.append(f"stations = {self._use(stations[0])}  # GUESS")
        if is_dated_to_the_day:
            return lines
        return ["# Rain needs landslides with days or events:", *(f"# {line}" for line in lines)]

    def _factors_section(self) -> list[str]:
        lines = ["[factors]  # terrain factors come from the DEM without being listed"]
        for name, (file, keys) in self._factor_maps().items():
            is_terrain_name = name in {"slope", "aspect", "curvature"}
            factor = f"{name}_map" if is_terrain_name else name
            line = f"{_quoted(factor)} = {{ path = {self._use(file)}, {keys} }}  # GUESS"
            doubt = self._doubt_about(file)
            lines.append(f"# {line}; {doubt}" if doubt else line)
        return lines

    def _doubt_about(self, file: Path) -> str | None:
        """Why a map is not switched on. One that was made from the landslides would flatter every test."""
        if _is_named(file, _FROM_SLIDES):
            return "its name suggests that it was made from landslides: use it only if it was not"
        if _is_named(file, _SHOWS_SCARS):
            return "use it only if it is older than the landslides"
        if any(subjects_of(name) - {"distance"} for name in [file.stem, *self._names_within(file)]):
            return None
        return "what it shows is not known: use it only if it was not made from the landslides"

    def _names_within(self, file: Path) -> list[str]:
        """What a file calls its own contents: its band, or its field of classes and those classes."""
        if file in self.rasters:
            names = [str(name) for name in self.rasters[file].descriptions]
        elif _dimension(rows := self.features[file]) == _LINES:
            names = [field for field in rows.columns if plain(field) in _FIELDS_OF_LINES]
        else:
            field, shapes = _class_field(rows), rows.geometry.to_numpy()
            hull = shapely.convex_hull(shapely.geometrycollections(shapes))
            covers_ground = np.nansum(shapely.area(shapes)) >= _LEAST_COVER * hull.area
            names = [field, *map(str, rows[field].unique())] if field and covers_ground else []
        return [] if re.search(_FROM_SLIDES, " ".join(names), re.IGNORECASE) else names

    def _factor_maps(self) -> dict[str, tuple[Path, str]]:
        """For each factor's name, its file and its other keys as TOML."""
        maps = {}
        for file, raster in self.rasters.items():
            if len(raster.descriptions) == 1:
                kind = "category" if _is_categorical(raster) else "number"
                maps[plain(file.stem)] = file, f'kind = "{kind}"'
        # Polygons replace a raster of their name, since they name their classes.
        for file, rows in self.features.items():
            if file in self.used or _is_named(file, f"{_SLIDES}|outline"):
                continue
            dimension = _dimension(rows)
            class_field = _class_field(rows) if dimension == _POLYGONS else None
            if dimension == _LINES:
                maps[plain(file.stem)] = file, 'kind = "distance"'
            elif class_field:
                maps[plain(file.stem)] = file, f'kind = "category", field = {_quoted(class_field)}'
        return maps


def _date_lines(rows: gpd.GeoDataFrame, file: Path) -> tuple[list[str], bool]:
    """The lines for an inventory's first field of dates, and whether most of those dates give the day.

    Any field before it that names events is offered in comments.
    """
    lines = []
    for field in rows.columns.drop("geometry"):
        if re.search(_DATE_FIELD, field, re.IGNORECASE):
            dates = parse_dates(rows[field].astype(object), Source(file, day_first=True))
            dated_share = (dates["precision"] != "").mean()
            if dated_share >= _LEAST_DATED:
                lines.append(f"date = {_quoted(field)}  # GUESS")
                share_to_the_day = dates["precision"].isin(["day", "time"]).mean()
                return lines, bool(share_to_the_day > 0.5)
        elif re.search(_EVENT_FIELD, field, re.IGNORECASE):
            lines.append(f"# date = {_quoted(field)}  # it names events; to use them, give each one's days:")
            for event in rows[field].unique()[:_MOST_EVENTS_LISTED]:
                lines.append(f"#   [[events]]  name = {_quoted(label_of(event))}  start = ...  end = ...")
    return lines, False


def _is_categorical(raster: Raster) -> bool:
    return 0 < raster.whole_values().size <= _MOST_CLASSES


def _dimension(rows: gpd.GeoDataFrame) -> int:
    """The highest dimension among some shapes: 0 for points, 1 for lines, 2 for polygons, and -1 if there are none."""
    return int(shapely.get_dimensions(rows.geometry.array).max(initial=-1))


def _class_field(rows: pd.DataFrame) -> str | None:
    """The field that most likely holds the polygons' classes: text rather than codes, and then the most classes."""
    most_classes = min(_MOST_CLASSES, max(len(rows) * 0.8, 6))  # a field that differs in nearly every row is an id

    def preference(field: str) -> tuple[bool, int]:
        is_text = not pd.api.types.is_numeric_dtype(rows[field])
        return is_text, rows[field].nunique()

    fields = [field for field in rows.columns.drop("geometry") if 2 <= rows[field].nunique() <= most_classes]
    return max(fields, key=preference, default=None)
