"""From a file's time stamps to intervals in local standard time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError, listed
from headscarp.core.notes import Notes
from headscarp.io.dates import parse_dates
from headscarp.rain.records import AMOUNT, DAY_S, HOUR_S, Records, Rows

_Group = tuple[str, Array | slice, tuple[Array, Array]]  # a station, its rows, and their amounts and states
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
) -> dict[str, Rows]:
    """Each station's readings. A bare date stands for that whole day.

    There is a station and a time for each amount; or else the amounts are stations x times.
    """
    source, is_wide = records.source, mm.ndim == 2
    dates = parse_dates(written, source)
    usable = dates["precision"].isin(["day", "time"]).to_numpy() & (is_wide or (stations != "").to_numpy())
    if (stations == "").all():
        raise DataError(f"{source.name} has an empty station column.\nFill it in, or set {source.setting('station')}.")
    if not usable.any():
        raise DataError(
            f"{source.name} has no day or time that can be read. It has "
            f"{listed(map(repr, written.unique()[:3].tolist()))}.\n"
            f"Name the column with {source.setting('time')}, and write times like 2024-07-25 03:00."
        )
    unusable = listed((f'"{text}"' for text in written[~usable].unique()), 5)
    dropped = (~usable).sum() * (len(mm) if is_wide else 1)
    notes.tally("left out", source.name, dropped, "reading", f"without a station or a valid time: {unusable}")
    stamps, offsets = dates["start"].to_numpy().view(np.int64), dates["utc_offset_s"].to_numpy()
    bare, kept = (dates["precision"] == "day").to_numpy(), np.flatnonzero(usable)
    if not (np.isnan(offsets[usable]).all() or local_zone or records.timezone):
        notes.add(
            "warning", source.name, "its times state a zone and the study states none, so its zone is taken as local"
        )
    if records.stamps is None and written.head(50).astype(str).str.contains(" 24:00").any():
        records = replace(records, stamps="end")
    gauges, times = {}, (np.empty(0),) * 3
    for name, rows, amounts in _columns(stations, kept, mm, state) if is_wide else _groups(stations, kept, mm, state):
        own = stamps[rows], offsets[rows], bare[rows]
        if any(new.tobytes() != old.tobytes() for new, old in zip(own, times, strict=True)):
            times, spans = own, _spans(*own, records, local_zone)
        gauges[name] = _with_dry_spells(Rows(*spans, *amounts)) if records.omits_dry else Rows(*spans, *amounts)
    return gauges


def _columns(stations: pd.Series, kept: Array, mm: Array, state: Array) -> Iterator[_Group]:
    rows = slice(None) if kept.size == mm.shape[1] else kept
    return ((name, rows, (mm[number, rows], state[number, rows])) for number, name in enumerate(stations))


def _groups(stations: pd.Series, kept: Array, mm: Array, state: Array) -> Iterator[_Group]:
    """In the order that the stations first appear."""
    codes, names = pd.factorize(stations.iloc[kept])
    ordered = kept[np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")]
    for name, rows in zip(names, np.split(ordered, np.cumsum(np.bincount(codes))[:-1]), strict=True):
        yield name, rows, (mm[rows], state[rows])


def _spans(stamps: Array, offsets: Array, bare: Array, records: Records, local_zone: str | None) -> tuple[Array, Array]:
    """Where one gauge's readings start and end."""
    timed = np.sort(stamps[stamps % DAY_S != 0])
    # Spreadsheets give a bare date the time of midnight, and write midnight as a bare date: neighbours tell which.
    alone = np.searchsorted(timed, stamps + DAY_S // 2) == np.searchsorted(timed, stamps - DAY_S // 2)
    is_day = alone & (bare | (timed.size == 0 and records.stamps != "end"))
    start, end = stamps.copy(), stamps + DAY_S
    if not is_day.all():
        local = _local(stamps[~is_day], offsets[~is_day], records, local_zone)
        if records.stamps == "start":
            start[~is_day], end[~is_day] = local, -_starts(-local, records.omits_dry)
        else:
            start[~is_day], end[~is_day] = _starts(local, records.omits_dry), local
    return start, end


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


def _with_dry_spells(rows: Rows) -> Rows:
    """One gauge's readings, and a dry one for each stretch between them."""
    if (rows.end - rows.start < HOUR_S).all():  # a log of a bucket's tips may have several in a minute
        _, first, minute = np.unique(rows.end, return_index=True, return_inverse=True)
        rows = rows.where(first)._replace(mm=np.bincount(minute, rows.mm))
    rows = rows.where(np.argsort(rows.start, kind="stable"))
    covered, following = np.maximum.accumulate(rows.end)[:-1], rows.start[1:]
    between = Rows(covered, following, np.zeros(covered.size), np.full(covered.size, AMOUNT, np.uint8))
    return Rows.joined([rows, between.where(following > covered)])
