"""Rain events at a gauge, their peak and effective rain, and storms across a network."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from scipy import ndimage

from headscarp.core.arrays import Array
from headscarp.core.shapes import count_up
from headscarp.rain.gauge import DAILY_H, Gauge, time_of
from headscarp.rain.network import Network

Rule = Literal["paper", "agency"]
RteForm = Literal["paper", "agency"]

START_MM = 4  # in an hour
WET_DAY_MM = 10  # where only daily totals are known, an event is a run of days with more
DECAY, DAYS_BEFORE = 0.7, 7
_QUIET_H, _MOST_SILENT_H = 6, 72
_MOST_UNKNOWN = 0.05  # of the weight of the hours behind an Rte
_COLUMNS = ["station", "start", "end", "total_mm", "imax_mm", "rte_mm", "wettest_day_mm", "complete", "peak"]


def event_hours(mm: Array, span_h: Array, rule: Rule = "paper") -> Array:
    """Rows of an event's first hour and the one after its last.

    An event starts at an hour above 4 mm. By the paper's rule it ends before six hours that total at most 24 mm,
    each below 10 mm; by the agency's, before six hours of at most 4 mm each.

    >>> rain = np.array([0, 5, 12, 3, 8, 0, 0, 0, 0, 0, 0, 0.0])
    >>> event_hours(rain, np.ones(12)).tolist(), event_hours(rain, np.ones(12), "agency").tolist()
    ([[1, 3], [4, 5]], [[1, 5]])
    """
    daily = span_h > DAILY_H
    wet_day = daily & (mm * 24 > WET_DAY_MM + 1e-3)
    hourly = np.concatenate([np.where(daily, 0, mm), np.zeros(_QUIET_H)])
    ahead = [hourly[shift : shift + mm.size + 1] for shift in range(_QUIET_H)]
    most = np.maximum.reduce(ahead)
    quiet = most <= START_MM + 1e-3 if rule == "agency" else (most < 10 - 1e-3) & (sum(ahead) <= 24 + 1e-3)
    ends = np.flatnonzero(quiet & ~np.append(wet_day, False))
    starts = np.flatnonzero((hourly[: mm.size] > START_MM + 1e-3) | wet_day)
    end_of = ends[np.searchsorted(ends, starts, side="right")]
    first = np.diff(end_of, prepend=-1) > 0  # the other wet hours with the same end lie inside the event
    return np.column_stack([starts[first], end_of[first]])


def effective_rain(gauge: Gauge, start: Array, peak: Array, form: RteForm = "paper") -> Array:
    """Rte for events that start and peak at these hours of a record; NaN where too much of its rain is unknown.

    The paper's form is the peak's whole day, plus 0.7^i of the i-th day before it. The agency's runs from the start
    of the event's first day through the peak hour, plus 0.7^i of the i-th day before that.
    """
    day = (gauge.first_hour + (peak if form == "paper" else start)) // 24 * 24 - gauge.first_hour
    edges = np.column_stack(
        [day[:, None] - 24 * np.arange(DAYS_BEFORE, -1, -1), day + 24 if form == "paper" else peak + 1]
    )
    weights = DECAY ** np.arange(DAYS_BEFORE, -1, -1)
    rain, known = (
        np.diff(np.concatenate([[0], np.cumsum(values, dtype=float)])[edges.clip(0, gauge.mm.size)]) @ weights
        for values in (gauge.mm * (gauge.span_h > 0), gauge.span_h > 0)
    )
    share = known / (np.diff(edges) @ weights)
    return np.where(share >= 1 - _MOST_UNKNOWN, rain / np.maximum(share, 1e-9), np.nan)


def find_events(network: Network, rule: Rule = "paper", rte: RteForm = "paper") -> pd.DataFrame:
    """A row for each event at each gauge.

    `imax_mm` is NaN where the wettest hour was not measured by itself, as in daily records. Those have
    `wettest_day_mm` instead, and take their Rte from that day. An event is not `complete` if hours in it or beside it
    are unknown; its figures are then the least that fell.
    """
    return pd.concat([_events_at(gauge, rule, rte) for gauge in network.gauges], ignore_index=True)


def _events_at(gauge: Gauge, rule: Rule, form: RteForm) -> pd.DataFrame:
    start, stop = event_hours(gauge.mm, gauge.span_h, rule).T
    hours, event = count_up(start, stop - start)
    order = np.lexsort((gauge.span_h[hours], -gauge.mm[hours], event))
    peak = hours[order[np.searchsorted(event, np.arange(start.size))]]
    span, rate = gauge.span_h[peak].astype(int), gauge.mm[peak].astype(float)
    daily = span > DAILY_H
    unknown = np.concatenate([[0], np.cumsum(np.pad(gauge.span_h == 0, (1, _QUIET_H), constant_values=True))])
    columns = [
        gauge.name,
        time_of(gauge.first_hour + start),
        time_of(gauge.first_hour + stop),
        np.bincount(event, gauge.mm[hours], start.size),
        np.where(span <= 1, rate, np.nan),
        effective_rain(gauge, start, np.where(daily & (form == "agency"), peak + 23, peak), form),
        np.where(daily & (span <= 25), rate * span, np.nan),
        unknown[stop + _QUIET_H + 1] == unknown[start],
        time_of(gauge.first_hour + peak),
    ]
    events = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
    return events.round(dict.fromkeys(_COLUMNS[3:7], 2))


def yearly_peaks(network: Network, rule: Rule = "paper", rte: RteForm = "paper") -> pd.DataFrame:
    """For each gauge and year, the event with the wettest hour (or day), and the `coverage` of that year."""
    events = find_events(network, rule, rte)
    events.insert(1, "year", events["peak"].dt.year)
    events = events.sort_values(["imax_mm", "wettest_day_mm", "total_mm"], ascending=False, kind="stable")
    peaks = events.drop_duplicates(["station", "year"]).sort_index().reset_index(drop=True)
    years = (np.array([year, year + 1]) - 1970 for year in peaks["year"])
    spans = (span.astype("datetime64[Y]").astype("datetime64[h]").astype(int) for span in years)
    gauges = dict(zip(network.names, network.gauges, strict=True))
    known = [(gauges[name].window(*span)[1] > 0).mean() for name, span in zip(peaks["station"], spans, strict=True)]
    return peaks.assign(coverage=np.round(known, 3))


def find_storms(network: Network, rule: Rule = "paper", *, least_mm: float = 50, pause_h: int = 24) -> pd.DataFrame:
    """Storms across a network, with the gauges that had an event in each and the most rain that any had.

    A storm lasts while a fifth of the working gauges are in an event, joining pauses shorter than `pause_h`, and
    brings `least_mm` to at least one. On a large network it is always raining somewhere, so one gauge is not enough.
    A storm is not `complete` if all gauges fell silent in it or next to it.
    """
    first, stop = network.hours()
    raining, working = np.zeros((2, stop - first), np.int32)
    for gauge in network.gauges:
        own = slice(gauge.first_hour - first, gauge.stop_hour - first)
        starts, stops = event_hours(gauge.mm, gauge.span_h, rule).T
        inside = np.zeros(gauge.mm.size, bool)
        inside[count_up(starts, stops - starts)[0]] = True
        raining[own] += ndimage.maximum_filter1d(inside, 2 * _QUIET_H + 1)  # a front reaches gauges at different hours
        working[own] += gauge.span_h > 0
    wet = (raining > 0) & (5 * raining >= working)
    # Gauges fail in storms. Silence that follows or leads into one may be part of it.
    wet = ndimage.binary_dilation(wet, iterations=_MOST_SILENT_H, mask=working == 0)
    rows = list(_storms(network, np.flatnonzero(wet) + first, pause_h - 2 * _QUIET_H))
    storms = pd.DataFrame(rows, columns=["start", "end", "gauges", "total_mm", "complete"]).astype(
        {"start": "datetime64[s]", "end": "datetime64[s]"}
    )
    return storms[(storms["total_mm"] >= least_mm) | ~storms["complete"].astype(bool)].reset_index(drop=True)


def _storms(network: Network, wet_hours: Array, pause_h: int) -> Iterator[tuple[object, object, int, float, bool]]:
    """Each run of wet hours, trimmed to the events in it."""
    for run in np.split(wet_hours, np.flatnonzero(np.diff(wet_hours) > max(pause_h, 1)) + 1):
        if run.size:
            mm, span_h = network.window(run[0], run[-1] + 1)
            silent, mm = np.isnan(mm).all(axis=0), np.nan_to_num(mm)
            wet = np.where(span_h > DAILY_H, mm * 24 > WET_DAY_MM + 1e-3, mm > START_MM + 1e-3)
            if wet.any():
                start, stop = np.flatnonzero(wet.any(axis=0) | silent)[[0, -1]] + [0, 1]
                most = round(float(mm[:, start:stop].sum(axis=1).max()), 2)
                yield (
                    time_of(run[0] + start)[()],
                    time_of(run[0] + stop)[()],
                    int(wet.any(axis=1).sum()),
                    most,
                    not silent.any(),
                )
