"""The rain of a storm to forecast: from the run's own records, new ones, a raster, or a what-if."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.factors.rain import (
    GaugeRainfall,
    Rainfall,
    RasterRainfall,
    UniformRainfall,
    measure_of,
    note_peaks_assumed,
)
from headscarp.io.rasters import is_raster
from headscarp.io.source import Source, expand, parse_source
from headscarp.io.tables import is_table
from headscarp.rain.gauge import record_mm
from headscarp.rain.network import station_key
from headscarp.rain.windows import DURATION_H, NoRainError, from_total
from headscarp.study.loading import validated
from headscarp.study.schema import RainSection, RecordsOptions
from headscarp.workflows.saved import MODEL, SavedRun
from headscarp.workflows.storms import Gauges, load_gauges, note_gauge_rain

Paths = str | Path | Sequence[str | Path]
Window = tuple[datetime, datetime]


@dataclass(frozen=True)
class Storm:
    source: str
    rainfall: Rainfall
    gauges: pd.DataFrame | None = None


def sources_of(paths: Paths | None) -> list[Source]:
    listed = [paths] if isinstance(paths, str | Path) else paths or []
    return [source for path in listed for source in expand(parse_source(path))]


def open_storm_run(folder: str | Path) -> SavedRun:
    saved = SavedRun.open(folder)
    if not saved.about.reference_mm:
        raise StudyError(
            f"The run in {saved.folder} had no rain, so it cannot forecast a storm.\n"
            "Add [rain] to its study and run it again."
        )
    return saved


def rain_raster(files: Sequence[Source]) -> Source | None:
    rasters = [source for source in files if not is_table(source) and is_raster(source)]
    if rasters and len(files) > 1:
        raise StudyError("`rain=` takes gauge records, or one raster of the storm's total.\nSum several rasters first.")
    return rasters[0] if rasters else None


def gauge_settings(
    saved: SavedRun, files: Sequence[Source], stations: str | Path | None, options: Mapping[str, Any]
) -> RainSection:
    """New files are read as the run's were, unless options say otherwise. Its gauges' places are remembered."""
    own = saved.about.study.rain
    if not files and own is None:
        raise StudyError("The run had no gauges.\nGive the storm with `rain=` or `total_mm=`.")
    if options.get("timezone") and not (options.get("local_timezone") or (own and own.local_zone)):
        raise StudyError(
            "The study named no time zone, so there is none to convert the records to.\nGive it with `local_timezone=`."
        )
    keys = own.model_dump(exclude_defaults=True) if own else {}
    if files:
        entries = [entry.model_dump(exclude_defaults=True) for entry in own.records] if own else [{}]
        shared = {key: value for key, value in entries[0].items() if all(entry.get(key) == value for entry in entries)}
        keys |= shared | {"records": [source.path for source in files], "local_timezone": own and own.local_zone}
        keys.pop("path", None)
    if own and own.stations and not own.stations.path.exists():
        del keys["stations"]
    return validated(RainSection, keys | dict(options) | ({"stations": stations} if stations else {}))


def gauge_sources(settings: RainSection) -> list[Source]:
    try:
        records = [source for entry in settings.all_records(None) for source in expand(entry.source)]
        for source in records:
            source.require()
    except DataError as error:
        raise DataError(f"{error}\nName the gauge records with `rain=`.") from None
    return records + [source for source in [settings.stations_source(None)] if source]


def saved_gauges(saved: SavedRun, settings: RainSection, grid: Grid, notes: Notes) -> Gauges:
    known = saved.about.gauge_places
    places = gpd.GeoSeries(
        shapely.points(np.reshape(list(known.values()), (-1, 2))), list(map(station_key, known)), grid.crs
    )
    if stated := settings.model_dump(include=set(RecordsOptions.model_fields), exclude_defaults=True):
        notes.add("assumed", "rain", "read with " + ", ".join(f"{key} = {value}" for key, value in stated.items()))
    return load_gauges(settings, lambda _: None, grid, notes, [(saved.source(MODEL), places)] if known else [])


def from_gauges(saved: SavedRun, gauges: Gauges, window: Window, grid: Grid, notes: Notes) -> Storm:
    names = list(saved.about.reference_mm)
    try:
        fell = gauges.during(*window, names)
    except NoRainError as error:
        raise NoRainError(
            f"{error}\nChoose a `start=` and `end=` for which they have amounts, give other records with `rain=`, or use "
            "`total_mm=`."
        ) from None
    read = set(map(station_key, gauges.network.names))
    absent = [(name, *place) for name, place in saved.about.gauge_places.items() if station_key(name) not in read]
    if absent:
        missing = pd.DataFrame(absent, columns=["station", "x", "y"]).assign(known=0.0, status="no data", used=False)
        fell = replace(fell, gauges=pd.concat([fell.gauges, missing], ignore_index=True))
    note_gauge_rain(fell, "rain", notes, ("stale", "no data", "long gaps", "gaps filled", "dry among wet neighbours"))
    rainfall = GaugeRainfall(names, fell.gauges, grid)
    return Storm(f"rain from {fell.gauges['used'].sum()} of {len(fell.gauges)} gauges", rainfall, fell.gauges)


def from_raster(
    saved: SavedRun, source: Source, window: Window, grid: Grid, workspace: Workspace, notes: Notes
) -> Storm:
    rainfall = RasterRainfall.read(list(saved.about.reference_mm), source, _hours(window), grid, workspace, notes)
    return Storm(f"rain from {source.name}", rainfall)


def what_if(
    saved: SavedRun, total_mm: float, wettest_day_mm: float | None, window: Window | None, notes: Notes
) -> Storm:
    """The same rain everywhere, over the window or else in one day."""
    hours, names = _hours(window) if window else 24, list(saved.about.reference_mm)
    if not 0 <= total_mm <= record_mm(np.array(hours)):
        raise StudyError(
            f"{total_mm:g} mm in {hours:g} hours is not possible.\nChange `total_mm=`, or give a longer `start=` to `end=`."
        )
    mm = {name: float(from_total(total_mm, hours, measure_of(name))) for name in names}
    if wettest_day_mm is None:
        note_peaks_assumed([measure_of(name) for name in names], hours, "what-if storm", notes)
    elif total_mm * min(1, 24 / hours) <= wettest_day_mm <= total_mm:
        for name in names:  # depths follow a power of the duration through both
            duration = min(DURATION_H.get(measure_of(name), hours), hours)
            power = (
                np.log(total_mm / wettest_day_mm) / np.log(hours / 24)
                if hours > 24 and duration >= 24 and total_mm
                else 0.5
            )
            mm[name] = float(wettest_day_mm * (duration / min(hours, 24)) ** power)
    else:
        raise StudyError(
            f"A storm of {total_mm:g} mm in {hours:g} hours cannot have a wettest day of {wettest_day_mm:g} mm."
        )
    return Storm(f"what if {total_mm:g} mm fell everywhere in {hours:g} hours", UniformRainfall(mm))


def _hours(window: Window) -> float:
    return (window[1] - window[0]) / timedelta(hours=1)
