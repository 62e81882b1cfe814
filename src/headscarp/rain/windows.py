"""Stretches of time, and what each gauge says fell in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError
from headscarp.io.dates import parse_dates
from headscarp.io.source import Source
from headscarp.rain.checks import WET_MM, nearest_neighbours
from headscarp.rain.events import RteForm, Rule, effective_rain, event_hours
from headscarp.rain.formats.clock import standard_offset_s
from headscarp.rain.gauge import DAILY_H, Gauge, hour_of, time_of
from headscarp.rain.network import Network

Measure = Literal["total", "wettest_day", "wettest_3_days", "imax", "rte"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
DURATION_H = {"imax": 1, "wettest_day": 24, "wettest_3_days": 72}
MAX_DAYS = 366
_LEAST_KNOWN = 0.75  # of a window's hours, for a gauge to be used
_LONGEST_TOTAL_H = 36
_MOST_SILENT = 0.1  # of a window's hours, in which no gauge at all may be known
When = str | date | datetime


class NoRainError(DataError):
    """The gauges do not say what fell in a window."""


def parse_window(start: When, end: When, local_timezone: str | None = None) -> tuple[datetime, datetime]:
    """From the start of `start` to `end`, in whole hours. A bare date as `end` includes that day."""
    times = []
    for given in (start, end):
        found, swapped = (
            parse_dates(pd.Series([given], dtype=object), Source(Path(), day_first=way)).iloc[0]
            for way in (True, False)
        )
        if found["precision"] not in {"day", "time"} or found["start"] != swapped["start"]:
            raise StudyError(
                f'"{given}" is not a day or a time in a form that has only one meaning.\n'
                'Write it like 2025-07-28 or "2025-07-28 14:00".'
            )
        shift_s = standard_offset_s(local_timezone) - found["utc_offset_s"] if local_timezone else 0
        times.append(found["start"] + timedelta(seconds=float(np.nan_to_num(shift_s))))
    first, last = times[0].floor("h"), (times[1] + timedelta(days=found["precision"] == "day")).ceil("h")
    if not first < last <= first + timedelta(days=MAX_DAYS):
        raise StudyError(f"The end ({end}) must come after the start ({start}), and within {MAX_DAYS} days of it.")
    return first.to_pydatetime(), last.to_pydatetime()


@dataclass(frozen=True)
class GaugeRain:
    """`gauges` has a row for each: x, y, the share `known`, its `status`, `last_report` and, if used, the measures."""

    gauges: pd.DataFrame
    silent_hours: int  # in which no gauge was known, and which were filled from the hours round them
    imax_is_daily: bool
    cuts_days: bool  # the window starts or ends inside a daily total


def gauge_rain(
    network: Network,
    points: Array,
    start: datetime,
    end: datetime,
    measures: Sequence[Measure],
    rule: Rule = "paper",
    rte: RteForm = "paper",
) -> GaugeRain:
    """Short gaps are filled from the other gauges. A gauge with long ones, or dry among wet neighbours, is not used."""
    first, stop = hour_of(start), hour_of(end)
    mm, span_h = network.window(first, stop)
    finer = (span_h > 0) & (span_h <= _LONGEST_TOTAL_H)
    mm[~finer & finer.any(axis=0)] = np.nan  # a total over several days hides its peak, and other gauges know better
    known = ~np.isnan(mm)
    share, stale = known.mean(axis=1), known.any(axis=1) & ~known[:, -1]
    stuck = _dry_among_wet(np.nansum(mm, axis=1), points, share >= _LEAST_KNOWN)
    used = (share >= _LEAST_KNOWN) & ~stuck
    silent = np.asarray(~known[~stuck].any(axis=0))
    if not used.any() or silent.mean() > _MOST_SILENT:
        span = " to ".join(f"{pd.Timestamp(time):%Y-%m-%d %H:%M}" for time in time_of(np.array(network.hours())))
        raise NoRainError(
            f"The gauges do not say what fell from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M}: the best has "
            f"{share.max():.0%} of those hours, and the records run from {span}."
        )
    status = np.select(
        [stuck, share == 0, stale, ~used, share < 1],
        ["dry among wet neighbours", "no data", "stale", "long gaps", "gaps filled"],
        "complete",
    )
    table = pd.DataFrame(
        {"station": network.names, "x": points[:, 0], "y": points[:, 1], "known": share, "status": status, "used": used}
    )
    table["last_report"] = pd.to_datetime([_last_report(gauge, stop) for gauge in network.gauges])
    filled = _filled(np.where(stuck[:, None], np.nan, mm), points, used, silent)
    daily = (span_h[used] > DAILY_H).sum(axis=1) > known[used].sum(axis=1) / 2
    for measure in measures:
        if measure == "rte":
            working = (gauge for gauge, is_used in zip(network.gauges, used, strict=True) if is_used)
            values = np.array(
                [_rte(gauge, first, hours, rule, rte) for gauge, hours in zip(working, filled, strict=True)]
            )
        elif measure == "imax" and not daily.all():
            values = np.where(daily, np.nan, filled.max(axis=1))
        else:
            values = _wettest(filled, 24 if measure == "imax" else DURATION_H.get(measure, stop - first))
        if np.isnan(values).all():
            raise NoRainError(f"No gauge has the seven days before {start:%Y-%m-%d} that Rte needs.")
        table.loc[used, measure] = values.round(3)
    return GaugeRain(
        table,
        int(silent.sum()),
        "imax" in measures and bool(daily.all()),
        bool((span_h[used][:, [0, -1]] > DAILY_H).any() and (first % 24 or stop % 24)),
    )


def from_total(total_mm: Array | float, hours: float, measure: Measure) -> Array:
    """A measure's usual size where only a total is known: the peak over a duration grows as about its square root.

    >>> float(from_total(400, 96, "wettest_day"))
    200.0
    """
    return np.asarray(total_mm * np.float32(min(1, (DURATION_H.get(measure, hours) / hours) ** 0.5)))


def _wettest(mm: Array, hours: int) -> Array:
    sums, hours = np.pad(np.cumsum(mm, axis=1), ((0, 0), (1, 0))), min(hours, mm.shape[1])
    return np.asarray((sums[:, hours:] - sums[:, :-hours]).max(axis=1))


def _filled(mm: Array, points: Array, used: Array, silent: Array) -> Array:
    """The used gauges' hours, with gaps filled by inverse distance from all that reported."""
    filled, known = mm[used], ~np.isnan(mm)
    gappy = np.isnan(filled).any(axis=1)
    weights = (cdist(points[used][gappy], points) + 1) ** -3.0
    estimate = weights @ np.nan_to_num(mm) / np.maximum(weights @ known, 1e-300)
    filled[gappy] = np.where(np.isnan(filled[gappy]), estimate, filled[gappy])
    for hours in filled if silent.any() else ():
        hours[silent] = np.interp(np.flatnonzero(silent), np.flatnonzero(~silent), hours[~silent])
    return np.asarray(filled)


def _dry_among_wet(totals: Array, points: Array, working: Array) -> Array:
    """A blocked funnel reads next to nothing."""
    stuck = np.zeros(len(totals), bool)
    around = np.append(totals[working], -1)[nearest_neighbours(points[working])]
    usual = np.median(around, axis=1)
    stuck[working] = (usual >= WET_MM) & (totals[working] <= 0.01 * usual)
    return stuck


def _last_report(gauge: Gauge, stop: int) -> object:
    known = np.flatnonzero(gauge.span_h[: max(stop - gauge.first_hour, 0)])
    return time_of(gauge.first_hour + known[-1] + 1)[()] if known.size else None


def _rte(gauge: Gauge, first: int, hours: Array, rule: Rule, form: RteForm) -> float:
    """At the window's wettest hour, from the days before it and the window itself, but nothing after."""
    lead = first % 24 + 7 * 24
    before, before_span = gauge.window(first - lead, first)
    mm = np.concatenate([np.nan_to_num(before), hours, np.zeros(24)])
    span_h = np.concatenate(
        [before_span, np.maximum(gauge.window(first, first + hours.size)[1], 1), np.ones(24, np.uint16)]
    )
    peak = lead + int(hours.argmax())
    starts = [start for start, stop in event_hours(mm, span_h, rule) if start <= peak < stop] or [peak]
    return float(
        effective_rain(Gauge(gauge.name, first - lead, mm, span_h, mm < 0), np.array(starts), np.array([peak]), form)[0]
    )
