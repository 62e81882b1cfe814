"""Ordinary tables: long (a row for each reading) or wide (a column for each gauge, day or hour)."""

import re
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from headscarp.core.errors import DataError, listed
from headscarp.core.notes import Notes
from headscarp.io.dates import parse_dates
from headscarp.io.labels import codes_of
from headscarp.io.numbers import parse_numbers
from headscarp.io.tables import find_column, plain
from headscarp.io.vectors import X_NAMES, Y_NAMES, points_of
from headscarp.rain.formats.amounts import parse_amounts, unit_of
from headscarp.rain.formats.clock import intervals
from headscarp.rain.records import AMOUNT, HOUR_S, Readings, Records

# The usual names of columns, in the form that `plain` gives them.
STATION_NAMES = (
    *("stationid", "stationcode", "stationno", "stationnumber", "gaugeid", "siteid", "stno", "stid", "stn"),
    *("codestacao", "站號", "站号", "測站代碼"),
    *("station", "gauge", "site", "location", "estacao", "estacion", "stationname", "站名", "測站"),
)
_LOOSE_STATION_NAMES = ("id", "code", "name")  # which may as well number the rows
_STAMP_NAMES = (
    *("timeend", "endtime", "datetime", "timestamp", "timelocal", "localtime", "timeutc", "datetimeutc", "obstime"),
    *("datahora", "fechahora", "觀測時間", "timestart", "starttime"),
)
_DAY_NAMES = ("date", "data", "fecha", "datum", "日期", "day")
_CLOCK_NAMES = (
    *("time", "hour", "hourending", "timeutc", "timelocal", "localtime", "hr"),
    *("hora", "時間", "时间", "時", "小時"),
)
_DAY_PARTS = (("year", "yr", "年"), ("month", "mon", "月"), ("day", "日"))
_RAIN_NAME = re.compile(
    r"(hourly|daily)?(rain(fall)?|precip(itation|itacao|itacion)?|prcp|precp|ppt|hpcp|pp01|rr|chuva|lluvia|pluie"
    r"|niederschlag|valormedida|[時日]?降?[雨水]量)(amount|depth|total|sum|1h)?(01mm|mm|cm|in|inch|inches)?"
)
_LOOSE_RAIN_NAMES = ("value", "amount", "mm", "inches")
_TOTAL_NAMES = ("total", "sum", "mean", "average", "總和", "合計")
_NOT_A_GAUGE = re.compile(
    r"temp(erature)?[cf]?|(rel(ative)?)?humidity|rh|wind(speed|dir.*)?|pressure|lon(gitude)?|lat(itude)?|x|y"
)
_HOUR_NAME = re.compile(r"(?:h|hr|hour)?(\d\d?)(?:00|h|時)?")
_BRACKETED = re.compile(r"[(\[].*")  # the end of a name, where its unit stands


def header_names(records: Records) -> set[str]:
    """List the column names by which a table's header row is told from the lines above it.

    Parameters
    ----------
    records : Records
        The file's settings. The columns that they name are included.

    Returns
    -------
    set of str
        In the form that `plain` gives them.
    """
    stated = (plain(name) for name in (records.station, records.time, records.value) if name)
    return {*STATION_NAMES, *_STAMP_NAMES, *_DAY_NAMES, *_CLOCK_NAMES, *stated, "year", "rain", "rainmm", "rainfall"}


def read_plain(table: pd.DataFrame, records: Records, local_zone: str | None, notes: Notes) -> Readings:
    """Read an ordinary table of rain.

    It has a row for each reading; or for each station, with a column for each day; or for each day, with a column for
    each hour; or for each time, with a column for each gauge. Without a station column or a column for each gauge, the
    file's name is the station. Intensities per hour are turned into amounts.

    Parameters
    ----------
    table : DataFrame
        The file's content.
    records : Records
        The file and its settings.
    local_zone : str or None
        The zone to whose standard time the readings are converted; None for the file's own.
    notes : Notes
        Told what was assumed and left out.

    Returns
    -------
    Readings

    Raises
    ------
    DataError
        If the table is empty, it is not clear which column is rain, or its gauges have different units.
    """
    source = records.source
    if table.empty:
        raise DataError(f"{source.name} has a header but no readings.")
    station_column = _station_column(table, records)
    rain_column = _rain_column(table, records)
    stations = table[station_column] if station_column else pd.Series(source.path.stem, table.index)
    places = places_of(table, stations, records)
    unit = unit_of(rain_column, records)
    has_gauge_columns = False

    days = _day_columns(table, records) if station_column and rain_column is None else []
    if days:
        stations = _repeated(stations, len(days))
        written = pd.Series(np.repeat(days, len(table)))
        amounts = _melted(table, days)
    else:
        written, time_columns = _written_times(table, records)
        records = _with_hints(records, time_columns)
        if rain_column:
            amounts = table[rain_column]
        elif hours := _hour_columns(table.columns.difference(time_columns, sort=False)):
            stations = _repeated(stations, len(hours))
            amounts = _melted(table, list(hours))
            written = pd.concat([_day_text(written) + f" {hour}:00" for hour in hours.values()], ignore_index=True)
        elif station_column:
            raise DataError(
                f"{source.name} has no column with a usual name for rain. It has {listed(table, 30)}.\n"
                f"Set {source.setting('value')}."
            )
        else:
            stations, written, amounts, places = _gauge_columns(table.drop(columns=time_columns), written, records)
            unit = _common_unit(stations, records)
            has_gauge_columns = True

    mm, state = parse_amounts(amounts, unit, records, notes)
    if not records.omits_dry and mm.size >= 50 and not ((mm == 0) & (state == AMOUNT)).any():
        notes.add(
            "warning", source.name, f"no reading is dry; if dry times are left out, set {source.setting('omits_dry')}"
        )
    shape = (len(stations), len(written)) if has_gauge_columns else (-1,)
    gauges = intervals(stations, written, mm.reshape(shape), state.reshape(shape), records, local_zone, notes)
    is_intensity = re.search(r"/ ?h|per.?hour", str(rain_column).lower())
    if is_intensity:
        gauges = {name: rows._replace(mm=rows.mm * (rows.end - rows.start) / HOUR_S) for name, rows in gauges.items()}
    return Readings(gauges, places)


def places_of(table: pd.DataFrame, stations: pd.Series, records: Records) -> gpd.GeoSeries:
    """Take each station's last stated coordinates from a table.

    Parameters
    ----------
    table : DataFrame
        The file's content.
    stations : Series
        The station of each row.
    records : Records
        The file and its settings.

    Returns
    -------
    GeoSeries
        Points by station, in the file's own CRS; empty if the table has no coordinates.
    """
    source = records.source
    x = source.x or find_column(table, X_NAMES)
    y = source.y or find_column(table, Y_NAMES)
    if not (x and y):
        return gpd.GeoSeries()
    x, y = source.field(x, table, "x"), source.field(y, table, "y")
    stated = table[(table[x] != "") & (table[y] != "")]
    if not np.isfinite(parse_numbers(stated[x].head(1000), source)).any():
        return gpd.GeoSeries()  # a list of stations may still place them
    last = stated[~stations[stated.index].duplicated(keep="last")]
    return points_of(last, source).geometry.set_axis(stations[last.index].astype(str))


def _with_hints(records: Records, time_columns: list[str]) -> Records:
    """Names such as "start_time" and "time_utc" supply the settings that the user left open."""
    if records.stamps is None and "start" in plain(time_columns[0]):
        records = replace(records, stamps="start")
    if records.timezone is None and any("utc" in plain(name) for name in time_columns):
        records = replace(records, timezone="UTC")
    return records


def _common_unit(gauge_columns: pd.Series, records: Records) -> str:
    """Only what stands in brackets can be a unit: the rest of the name is the gauge's."""
    units = set()
    for name in gauge_columns.unique():
        bracketed = _BRACKETED.search(name)
        units.add(unit_of(bracketed[0] if bracketed else "", records))
    if len(units) > 1:
        raise DataError(
            f"{records.source.name} mixes the units {listed(sorted(units))}.\nPut each in a file of its own."
        )
    return units.pop()


def _station_column(table: pd.DataFrame, records: Records) -> str | None:
    if records.station:
        return records.source.field(records.station, table, "station")
    loose = find_column(table, _LOOSE_STATION_NAMES)
    repeats = loose and (table[loose].duplicated().any() or _day_columns(table, records))
    return find_column(table, STATION_NAMES) or (loose if repeats else None)


def _rain_column(table: pd.DataFrame, records: Records) -> str | None:
    if records.value:
        return records.source.field(records.value, table, "value")
    found = [name for name in table if _RAIN_NAME.fullmatch(plain(_BRACKETED.sub("", name)))]
    if len(found) > 1:
        raise DataError(
            f"{records.source.name} has several rain columns: {listed(found)}.\nSet {records.source.setting('value')}."
        )
    return found[0] if found else find_column(table, _LOOSE_RAIN_NAMES)


def _written_times(table: pd.DataFrame, records: Records) -> tuple[pd.Series, list[str]]:
    """Each row's time as text, and the columns that it came from."""
    source = records.source
    stamp = source.field(records.time, table, "time") if records.time else find_column(table, _STAMP_NAMES)
    if stamp and not table[stamp].head(50).astype(str).str.fullmatch(r"\d{0,2}(:\d\d){0,2}").all():
        return table[stamp], [stamp]
    day = find_column(table, _DAY_NAMES)
    clock = stamp or find_column(table, _CLOCK_NAMES)  # a stamp that got this far holds only times of day
    parts = [find_column(table, usual) for usual in _DAY_PARTS]
    used = [name for name in parts if name]
    if len(used) == len(_DAY_PARTS):
        year, month, date = (table[name].astype(str).str.removesuffix(".0") for name in used)
        days = year + "-" + month + "-" + date
    elif day and clock:
        days = _day_text(table[day])
        used = [day]
    else:
        only = day or clock or table.columns[0]
        return table[only], [only]
    if not clock:
        return days, used
    times = table[clock].astype(str)
    if minute := find_column(table, ("minute", "min", "分")):
        minutes = table[minute].astype(str).str.zfill(2)
        return days + " " + times + ":" + minutes, [*used, clock, minute]
    times = times.replace("", "(no time)")  # else the row would pass for a whole day
    times = times.str.replace(r"^(\d\d?)(\d\d)$", r"\1:\2", regex=True)  # 930 is 9:30
    times = times.str.replace(r"^(\d\d?)(\.0)?$", r"\1:00", regex=True)  # 9 is 9:00
    return days + " " + times, [*used, clock]


def _day_text(column: pd.Series) -> pd.Series:
    return column.astype(str).str.removesuffix(" 00:00:00")


def _day_columns(table: pd.DataFrame, records: Records) -> list[str]:
    dates = parse_dates(pd.Series(table.columns), records.source)
    return list(table.columns[dates["precision"].isin(["day", "time"])])


def _hour_columns(names: pd.Index) -> dict[str, int]:
    """A column for each hour of the day, with the hour at which each ends."""
    matches = {name: _HOUR_NAME.fullmatch(plain(name)) for name in names}
    hours = {name: int(match[1]) for name, match in matches.items() if match}
    first = min(hours.values(), default=0)  # they may be numbered from 0 or from 1
    whole_day = first <= 1 and sorted(hours.values()) == list(range(first, first + 24))
    return {name: hour - first + 1 for name, hour in hours.items()} if whole_day else {}


def _gauge_columns(
    table: pd.DataFrame, written: pd.Series, records: Records
) -> tuple[pd.Series, pd.Series, pd.Series, gpd.GeoSeries]:
    """The stations, times, amounts and points of a table with a column for each gauge.

    Rows headed like coordinates say where the gauges are.
    """
    ignored = (*_TOTAL_NAMES, *_LOOSE_STATION_NAMES, "column1")
    names = [name for name in table if not find_column([name], ignored) and _has_readings(table[name], records)]
    if not names or any(_NOT_A_GAUGE.fullmatch(plain(name)) for name in names):
        raise DataError(
            f"{records.source.name} does not say which of its columns ({listed(table)}) is rain.\n"
            f"Set {records.source.setting('value')}."
        )
    headings = written.head(10).astype(str)
    headings = headings[[bool(find_column([heading], X_NAMES + Y_NAMES)) for heading in headings]]
    coordinates = table.loc[headings.index, names].astype(str).set_axis(headings).T
    if len(headings):
        table = table.drop(headings.index)
        written = written.drop(headings.index)
    places = places_of(coordinates, coordinates.index.to_series(), records)
    return pd.Series(names), written, _melted(table, names), places


def _has_readings(column: pd.Series, records: Records) -> bool:
    """Whether it holds a number, or nothing at all as a broken gauge does."""
    _, distinct = codes_of(column)
    texts = pd.Series(distinct[:200]).astype(str).str.replace(",", ".")
    return bool(np.isfinite(parse_numbers(texts, records.source)).any() or (texts == "").all())


def _repeated(column: pd.Series, times: int) -> pd.Series:
    return pd.concat([column.astype("category")] * times, ignore_index=True)


def _melted(table: pd.DataFrame, names: list[str]) -> pd.Series:
    """Some columns end to end."""
    amounts = pd.Series(pd.api.types.union_categoricals([table[name] for name in names]), name="rain")
    amounts.attrs = table.attrs
    return amounts
