"""NOAA's hourly precipitation from Climate Data Online, which lists only the hours with something to say.

A month that was observed has at least a row for its first hour. Flags open and close the stretches that were not:
[ and ] for missing, { and } for deleted, and a and A for an accumulation, whose total stands at the A.
"""

import numpy as np
import pandas as pd

from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.io.dates import parse_dates
from headscarp.io.tables import find_column
from headscarp.rain.formats.amounts import parse_amounts
from headscarp.rain.formats.clock import intervals
from headscarp.rain.formats.tables import places_of
from headscarp.rain.records import AMOUNT, LATER, MISSING, TRACE, Readings, Records

_METRIC_CODE = "25399.75"  # 999.99 inches
_HOUR = np.timedelta64(1, "h")


def is_noaa(table: pd.DataFrame) -> bool:
    return all(find_column(table, [name]) for name in ("station", "date", "hpcp"))


def read_noaa(table: pd.DataFrame, records: Records, local_zone: str | None, notes: Notes) -> Readings:
    source = records.source
    stations, written, amounts = (table[find_column(table, [name])] for name in ("station", "date", "hpcp"))
    flags, quality = (
        table[column].astype(str) if (column := find_column(table, [name])) else pd.Series("", table.index)
        for name in ("measurementflag", "qualityflag")
    )
    unit = records.unit or ("mm" if (amounts == _METRIC_CODE).any() else "in")
    if not records.unit:
        notes.add(
            "assumed",
            source.name,
            f"NOAA's hourly format, in {'inches' if unit == 'in' else unit}; unlisted hours are dry",
        )
    mm, state = parse_amounts(amounts, unit, records, notes)
    state[flags == "T"] = TRACE
    state[flags.isin(["a", ","]) | ((flags == "A") & (state == MISSING))] = LATER  # the last runs into the next month
    state[flags.isin(list("[]{}")) | quality.isin(["Q", "q"])] = MISSING
    marks = pd.DataFrame({"time": parse_dates(written, source)["start"], "mm": mm, "state": state, "flag": flags})
    if marks["time"].isna().any():
        row = marks.index[marks["time"].isna()][0]
        raise DataError(
            f'{source.name} has no valid time in row {row}: "{written[row]}".\nIts hour would pass for dry; mend it.'
        )
    hours = pd.concat({name: _every_hour(rows) for name, rows in marks.groupby(stations, observed=True)}).reset_index(
        level=0
    )
    readings = intervals(
        hours["level_0"],
        hours["time"],
        hours["mm"].to_numpy(),
        hours["state"].to_numpy(),
        records,
        local_zone,
        notes,
    )
    return Readings(readings, places_of(table, stations, records))


def _every_hour(rows: pd.DataFrame) -> pd.DataFrame:
    """One station's rows, and what they imply for each hour between them."""
    rows = rows.sort_values("time", kind="stable")
    times, state, flag = rows["time"].to_numpy(), rows["state"].to_numpy(), rows["flag"].to_numpy()
    unlisted = np.setdiff1d(np.arange(times[0], times[-1], _HOUR), times)
    before = np.searchsorted(times, unlisted) - 1
    unflagged = (state == MISSING) & (flag == "")  # a download without flags shows only the code, at both ends
    opens, closes = np.isin(flag, ["[", "{"]), np.isin(flag, ["]", "}"])
    in_gap = opens[before] | closes[before + 1] | unflagged[before]
    observed = np.isin((unlisted - _HOUR).astype("datetime64[M]"), (times - _HOUR).astype("datetime64[M]"))
    accumulating = (state[before] == LATER) | (flag[before + 1] == "A")
    implied = np.select([in_gap | ~observed, accumulating], [MISSING, LATER], AMOUNT).astype(np.uint8)
    return pd.concat([rows.drop(columns="flag"), pd.DataFrame({"time": unlisted, "mm": 0.0, "state": implied})])
