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

STATION_NAMES = (
    *(
        "stationid",
        "stationcode",
        "stationno",
        "stationnumber",
        "gaugeid",
        "siteid",
        "stno",
        "stid",
        "stn",
        "codestacao",
    ),
    *(
        "站號",
        "站号",
        "測站代碼",
        "station",
        "gauge",
        "site",
        "location",
        "estacao",
        "estacion",
        "stationname",
        "站名",
        "測站",
    ),
)
_LOOSE_STATION_NAMES = ("id", "code", "name")  # which may as well number the rows
_STAMP_NAMES = (
    *("timeend", "endtime", "datetime", "timestamp", "timelocal", "localtime", "timeutc", "datetimeutc", "obstime"),
    *("datahora", "fechahora", "觀測時間", "timestart", "starttime"),
)
_DAY_NAMES = ("date", "data", "fecha", "datum", "日期", "day")
_CLOCK_NAMES = (
    "time",
    "hour",
    "hourending",
    "timeutc",
    "timelocal",
    "localtime",
    "hr",
    "hora",
    "時間",
    "时间",
    "時",
    "小時",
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


def header_names(records: Records) -> set[str]:
    stated = (plain(name) for name in (records.station, records.time, records.value) if name)
    return {*STATION_NAMES, *_STAMP_NAMES, *_DAY_NAMES, *_CLOCK_NAMES, *stated, "year", "rain", "rainmm", "rainfall"}


def read_plain(table: pd.DataFrame, records: Records, local_zone: str | None, notes: Notes) -> Readings:
    source = records.source
    if table.empty:
        raise DataError(f"{source.name} has a header but no readings.")
    station, value = _station_column(table, records), _rain_column(table, records)
    stations = table[station] if station else pd.Series(source.path.stem, table.index)
    places, unit, is_wide = places_of(table, stations, records), unit_of(value, records), False
    if value is None and station and (days := _day_columns(table, records)):
        stations, written, amounts = (
            _stacked(stations, days),
            pd.Series(np.repeat(days, len(table))),
            _melted(table, days),
        )
    else:
        written, used = _written_times(table, records)
        if value:
            amounts = table[value]
        elif hours := _hour_columns(table.columns.difference(used, sort=False)):
            stations, amounts = _stacked(stations, list(hours)), _melted(table, list(hours))
            written = pd.concat([_day_text(written) + f" {hour}:00" for hour in hours.values()], ignore_index=True)
        elif station:
            raise DataError(
                f"{source.name} has no column with a usual name for rain. It has {listed(table, 30)}.\n"
                f"Set {source.setting('value')}."
            )
        else:
            stations, written, amounts, places = _gauge_columns(table.drop(columns=used), written, records)
            units = {
                unit_of(match[0] if (match := re.search(r"[(\[].*", name)) else "", records)
                for name in stations.unique()
            }
            if len(units) > 1:
                raise DataError(
                    f"{source.name} mixes the units {listed(sorted(units))}.\nPut each in a file of its own."
                )
            unit, is_wide = units.pop(), True
        if records.stamps is None and "start" in plain(used[0]):
            records = replace(records, stamps="start")
        if records.timezone is None and any("utc" in plain(name) for name in used):
            records = replace(records, timezone="UTC")
    mm, state = parse_amounts(amounts, unit, records, notes)
    if not records.omits_dry and mm.size >= 50 and not ((mm == 0) & (state == AMOUNT)).any():
        notes.add(
            "warning", source.name, f"no reading is dry; if dry times are left out, set {source.setting('omits_dry')}"
        )
    shape = (len(stations), len(written)) if is_wide else (-1,)
    gauges = intervals(stations, written, mm.reshape(shape), state.reshape(shape), records, local_zone, notes)
    if re.search(r"/ ?h|per.?hour", str(value).lower()):  # an intensity
        gauges = {name: rows._replace(mm=rows.mm * (rows.end - rows.start) / HOUR_S) for name, rows in gauges.items()}
    return Readings(gauges, places)


def places_of(table: pd.DataFrame, stations: pd.Series, records: Records) -> gpd.GeoSeries:
    """Each station's last stated coordinates, if the table has any."""
    source = records.source
    x, y = source.x or find_column(table, X_NAMES), source.y or find_column(table, Y_NAMES)
    if not (x and y):
        return gpd.GeoSeries()
    stated = table[(table[source.field(x, table, "x")] != "") & (table[source.field(y, table, "y")] != "")]
    if not np.isfinite(parse_numbers(stated[source.field(x, table, "x")].head(1000), source)).any():
        return gpd.GeoSeries()  # a list of stations may still place them
    last = stated[~stations[stated.index].duplicated(keep="last")]
    return points_of(last, source).geometry.set_axis(stations[last.index].astype(str))


def _station_column(table: pd.DataFrame, records: Records) -> str | None:
    if records.station:
        return records.source.field(records.station, table, "station")
    loose = find_column(table, _LOOSE_STATION_NAMES)
    repeats = loose and (table[loose].duplicated().any() or _day_columns(table, records))
    return find_column(table, STATION_NAMES) or (loose if repeats else None)


def _rain_column(table: pd.DataFrame, records: Records) -> str | None:
    if records.value:
        return records.source.field(records.value, table, "value")
    found = [name for name in table if _RAIN_NAME.fullmatch(plain(re.sub(r"[(\[].*", "", name)))]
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
    day, clock = find_column(table, _DAY_NAMES), stamp or find_column(table, _CLOCK_NAMES)
    used = [name for usual in _DAY_PARTS if (name := find_column(table, usual))]
    if len(used) == len(_DAY_PARTS):
        year, month, date = (table[name].astype(str).str.removesuffix(".0") for name in used)
        days = year + "-" + month + "-" + date
    elif day and clock:
        days, used = _day_text(table[day]), [day]
    else:
        only = day or clock or table.columns[0]
        return table[only], [only]
    if not clock:
        return days, used
    if minute := find_column(table, ("minute", "min", "分")):
        return days + " " + table[clock].astype(str) + ":" + table[minute].astype(str).str.zfill(2), [
            *used,
            clock,
            minute,
        ]
    times = table[clock].astype(str).replace("", "(no time)").str.replace(r"^(\d\d?)(\d\d)$", r"\1:\2", regex=True)
    return days + " " + times.str.replace(r"^(\d\d?)(\.0)?$", r"\1:00", regex=True), [*used, clock]


def _day_text(column: pd.Series) -> pd.Series:
    return column.astype(str).str.removesuffix(" 00:00:00")


def _day_columns(table: pd.DataFrame, records: Records) -> list[str]:
    dates = parse_dates(pd.Series(table.columns), records.source)
    return list(table.columns[dates["precision"].isin(["day", "time"])])


def _hour_columns(names: pd.Index) -> dict[str, int]:
    """A column for each hour of the day, with the hour at which each ends."""
    hours = {name: int(match[1]) for name in names if (match := _HOUR_NAME.fullmatch(plain(name)))}
    first = min(hours.values(), default=0)
    whole_day = first <= 1 and sorted(hours.values()) == list(range(first, first + 24))
    return {name: hour - first + 1 for name, hour in hours.items()} if whole_day else {}


def _gauge_columns(
    table: pd.DataFrame, written: pd.Series, records: Records
) -> tuple[pd.Series, pd.Series, pd.Series, gpd.GeoSeries]:
    """A column for each gauge. Rows headed like coordinates say where they are."""
    ignored = (*_TOTAL_NAMES, *_LOOSE_STATION_NAMES, "column1")
    names = [name for name in table if not find_column([name], ignored) and _has_readings(table[name], records)]
    if not names or any(_NOT_A_GAUGE.fullmatch(plain(name)) for name in names):
        raise DataError(
            f"{records.source.name} does not say which of its columns ({listed(table)}) is rain.\n"
            f"Set {records.source.setting('value')}."
        )
    heads = written.head(10).astype(str)
    heads = heads[[bool(find_column([head], X_NAMES + Y_NAMES)) for head in heads]]
    about = table.loc[heads.index, names].astype(str).set_axis(heads).T
    if len(heads):
        table, written = table.drop(heads.index), written.drop(heads.index)
    return pd.Series(names), written, _melted(table, names), places_of(about, about.index.to_series(), records)


def _has_readings(column: pd.Series, records: Records) -> bool:
    distinct = pd.Series(codes_of(column)[1][:200]).astype(str).str.replace(",", ".")
    return bool(np.isfinite(parse_numbers(distinct, records.source)).any() or (distinct == "").all())


def _stacked(column: pd.Series, names: list[str]) -> pd.Series:
    return pd.concat([column.astype("category")] * len(names), ignore_index=True)


def _melted(table: pd.DataFrame, names: list[str]) -> pd.Series:
    amounts = pd.Series(pd.api.types.union_categoricals([table[name] for name in names]), name="rain")
    amounts.attrs = table.attrs
    return amounts
