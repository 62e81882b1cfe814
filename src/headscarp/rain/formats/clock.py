"""From a file's time stamps to intervals in local standard time."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from headscarp.arrays import Array
from headscarp.errors import DataError, StudyError, listed
from headscarp.io.dates import parse_dates
from headscarp.notes import Notes
from headscarp.rain.records import AMOUNT, DAY_S, HOUR_S, Records

_FIXED_ZONE = re.compile(r"(?:UTC|GMT)?([-+])(0?\d|1[0-4]):?([0-5]\d)?")


def standard_offset_s(zone: str, year: int = 2025) -> float:
    """A zone's offset from UTC outside daylight saving time. It is a name such as Asia/Taipei, or +08:00."""
    if fixed := _FIXED_ZONE.fullmatch(zone):
        return int(f"{fixed[1]}1") * (int(fixed[2]) * HOUR_S + int(fixed[3] or 0) * 60)
    try:
        offsets = (ZoneInfo(zone).utcoffset(datetime(year, month, 1)) or timedelta() for month in (1, 7))
        return min(offsets).total_seconds()
    except (LookupError, ValueError, OSError):
        raise StudyError(f'"{zone}" is not a time zone. Write one like "Asia/Taipei", "UTC" or "+08:00".') from None


def intervals(
    stations: pd.Series,
    written: pd.Series,
    mm: Array,
    state: Array,
    records: Records,
    local_zone: str | None,
    notes: Notes,
) -> pd.DataFrame:
    """The table of `Readings`, from one time for each amount. A bare date stands for that whole day."""
    source = records.source
    dates = parse_dates(written, source)
    usable = (dates["precision"].isin(["day", "time"]) & (stations != "")).to_numpy()
    if (stations == "").all():
        raise DataError(f"{source.name} has an empty station column.\nFill it in, or set {source.setting('station')}.")
    if not usable.any():
        raise DataError(
            f"{source.name} has no day or time that can be read. It has "
            f"{listed(map(repr, written.unique()[:3].tolist()))}.\n"
            f"Name the column with {source.setting('time')}, and write times like 2024-07-25 03:00."
        )
    unusable = listed((f'"{text}"' for text in written[~usable].unique()), 5)
    notes.tally("left out", source.name, (~usable).sum(), "reading", f"without a station or a valid time: {unusable}")
    table = pd.DataFrame({"station": stations.astype("category").array, "mm": mm, "state": state})[usable]
    table["end"] = dates["start"].to_numpy()[usable].astype(np.int64)
    table["offset"] = dates["utc_offset_s"].to_numpy()[usable]
    table["bare"] = (dates["precision"] == "day").to_numpy()[usable]
    if table["offset"].notna().any() and not (local_zone or records.timezone):
        notes.add(
            "warning", source.name, "its times state a zone and the study states none, so its zone is taken as local"
        )
    if records.stamps is None and written.head(50).astype(str).str.contains(" 24:00").any():
        records = replace(records, stamps="end")
    gauges = [_one_gauge(rows, records, local_zone) for _, rows in table.groupby("station", observed=True, sort=False)]
    return pd.concat(gauges, ignore_index=True)


def _one_gauge(rows: pd.DataFrame, records: Records, local_zone: str | None) -> pd.DataFrame:
    stamps, offsets = rows["end"].to_numpy(), rows["offset"].to_numpy()
    timed = np.sort(stamps[stamps % DAY_S != 0])
    # Spreadsheets give a bare date the time of midnight, and write midnight as a bare date: neighbours tell which.
    alone = np.searchsorted(timed, stamps + DAY_S // 2) == np.searchsorted(timed, stamps - DAY_S // 2)
    is_day = alone & (rows["bare"].to_numpy() | (timed.size == 0 and records.stamps != "end"))
    start, end = stamps.copy(), stamps + DAY_S
    if not is_day.all():
        local = _local(stamps[~is_day], offsets[~is_day], records, local_zone)
        if records.stamps == "start":
            start[~is_day], end[~is_day] = local, -_starts(-local, records.omits_dry)
        else:
            start[~is_day], end[~is_day] = _starts(local, records.omits_dry), local
    rows = rows.drop(columns=["offset", "bare"]).assign(start=start, end=end)
    if records.omits_dry and (end - start < HOUR_S).all():  # a log of a bucket's tips may have several in a minute
        rows = rows.assign(mm=rows.groupby("end")["mm"].transform("sum")).drop_duplicates("end")
    return with_dry_spells(rows) if records.omits_dry else rows


def _local(stamps: Array, offsets: Array, records: Records, local_zone: str | None) -> Array:
    """Daylight saving is removed, so that every day has 24 hours."""
    stated, zone, times = ~np.isnan(offsets), records.timezone, pd.DatetimeIndex(stamps.astype("datetime64[s]"))
    year, target = times.year.max(), local_zone or zone
    local_s = standard_offset_s(target, year) if target else offsets[stated].min() if stated.any() else 0
    written_s = np.full(stamps.size, standard_offset_s(zone, year) if zone else local_s)
    if zone and not _FIXED_ZONE.fullmatch(zone):
        first_time = ~times.duplicated()  # the hour that comes twice in autumn is summer time at first
        placed = times.tz_localize(zone, ambiguous=first_time, nonexistent="NaT")
        written_s = np.where(placed.isna(), written_s, stamps - placed.as_unit("s").asi8)
    return np.asarray(stamps - np.where(stated, offsets, written_s) + local_s, np.int64)


def _starts(ends: Array, shortest: bool = False) -> Array:
    """A reading covers the time since the one before, unless that is so long ago that some are absent.

    Some loggers report every few minutes in rain and hourly otherwise, so a common wait of up to an hour is no gap.
    """
    times, position = np.unique(ends, return_inverse=True)
    waits = np.diff(times) if times.size > 1 else np.array([HOUR_S])
    usual = int(np.gcd.reduce(waits) if shortest else np.quantile(waits, 0.25, method="lower"))
    longest = usual if shortest else max(1.5 * np.median(waits), min(np.quantile(waits, 0.8), HOUR_S))
    lengths = np.concatenate([[usual], np.where(waits <= min(longest, max(1.5 * usual, HOUR_S)), waits, usual)])
    return np.asarray((times - lengths[: times.size])[position])


def with_dry_spells(rows: pd.DataFrame) -> pd.DataFrame:
    """One gauge's readings, and a dry one for each stretch between them."""
    rows = rows.sort_values("start", kind="stable")
    covered, following = np.maximum.accumulate(rows["end"].to_numpy())[:-1], rows["start"].to_numpy()[1:]
    between = following > covered
    dry = rows.iloc[1:][between].assign(start=covered[between], end=following[between], mm=0.0, state=np.uint8(AMOUNT))
    return pd.concat([rows, dry], ignore_index=True)
