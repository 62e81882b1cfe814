"""Rainfall events at a gauge, their peak intensity (Imax) and effective rainfall (Rte), and storms across a network.

The option "paper" follows Huang and Lu (2021). "agency" follows the definitions that Taiwan's soil and water
conservation agency is reported to use.
"""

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
DECAY = 0.7  # of a day's weight in Rte, with each day further back
DAYS_BEFORE = 7
_QUIET_H = 6  # that end an event
_QUIET_HOUR_MM = 10  # by the paper's rule, each of those hours is below this
_QUIET_TOTAL_MM = 24  # and together they have at most this
_ROUNDING_MM = 1e-3  # keeps an amount that is exactly on a limit from crossing it in single precision
_MOST_SILENT_H = 72  # without any gauge, that may be part of the storm beside them
_MOST_UNKNOWN = 0.05  # of the weight of the hours behind an Rte


def event_hours(mm: Array, span_h: Array, rule: Rule = "paper") -> Array:
    """Split an hourly series into rainfall events.

    An event starts at an hour above 4 mm. Where only daily totals are known, it is a run of days above 10 mm.

    Parameters
    ----------
    mm, span_h : ndarray, shape (hours,)
        As in a `Gauge`, without NaN.
    rule : {"paper", "agency"}
        By Huang and Lu (2021), an event ends before six hours that total at most 24 mm, each below 10 mm; by the
        agency's rule, before six hours of at most 4 mm each.

    Returns
    -------
    ndarray of int, shape (events, 2)
        The position in the series of each event's first hour, and of the one after its last.

    Examples
    --------
    >>> rain = np.array([0, 5, 12, 3, 8, 0, 0, 0, 0, 0, 0, 0.0])
    >>> event_hours(rain, np.ones(12)).tolist(), event_hours(rain, np.ones(12), "agency").tolist()
    ([[1, 3], [4, 5]], [[1, 5]])
    """
    daily = span_h > DAILY_H
    wet_day = daily & _is_wet_day(mm)
    hourly_mm = np.concatenate([np.where(daily, 0, mm), np.zeros(_QUIET_H)])
    ahead_mm = [hourly_mm[shift : shift + mm.size + 1] for shift in range(_QUIET_H)]
    wettest_ahead_mm = np.maximum.reduce(ahead_mm)
    if rule == "agency":
        quiet = wettest_ahead_mm <= START_MM + _ROUNDING_MM
    else:
        quiet = (wettest_ahead_mm < _QUIET_HOUR_MM - _ROUNDING_MM) & (sum(ahead_mm) <= _QUIET_TOTAL_MM + _ROUNDING_MM)
    possible_ends = np.flatnonzero(quiet & ~np.append(wet_day, False))
    wet_hours = np.flatnonzero(_is_wet_hour(hourly_mm[: mm.size]) | wet_day)
    end_of = possible_ends[np.searchsorted(possible_ends, wet_hours, side="right")]
    starts_event = np.diff(end_of, prepend=-1) > 0  # the other wet hours with the same end lie inside the event
    return np.column_stack([wet_hours[starts_event], end_of[starts_event]])


def _is_wet_hour(mm: Array) -> Array:
    return mm > START_MM + _ROUNDING_MM


def _is_wet_day(hourly_share_mm: Array) -> Array:
    return hourly_share_mm * 24 > WET_DAY_MM + _ROUNDING_MM


def effective_rain(gauge: Gauge, start: Array, peak: Array, form: RteForm = "paper") -> Array:
    """Compute the effective rainfall (Rte) of events: R0, plus 0.7^i of the i-th day before it, for seven days.

    Parameters
    ----------
    gauge : Gauge
        The record.
    start, peak : ndarray of int, shape (events,)
        The position in the record of each event's first hour and of its wettest.
    form : {"paper", "agency"}
        In Huang and Lu (2021), R0 is the rain of the peak's whole day. In the agency's form, it runs from the start of
        the event's first day through the peak: an hour, or in a daily record a day.

    Returns
    -------
    ndarray of float, shape (events,)
        Rte in mm, scaled up for unknown hours; NaN where those carry over 5% of the weight.

    References
    ----------
    Huang, Y.-M. and Lu, S.-W. (2021). Water 13(23), 3348, equation 1. https://doi.org/10.3390/w13233348
    """
    hour_in_day = peak if form == "paper" else start
    midnight = (gauge.first_hour + hour_in_day) // 24 * 24 - gauge.first_hour
    peak_hours = np.where(gauge.span_h[peak] > DAILY_H, 24, 1)  # in a daily record, the peak lasts the whole day
    r0_stop = midnight + 24 if form == "paper" else peak + peak_hours
    days_back = np.arange(DAYS_BEFORE, -1, -1)
    edges = np.column_stack([midnight[:, None] - 24 * days_back, r0_stop])  # of R7, ..., R1 and R0
    weights = DECAY**days_back

    def weighted_sum(hourly: Array) -> Array:
        running = np.concatenate([[0], np.cumsum(hourly, dtype=float)])
        return np.asarray(np.diff(running[edges.clip(0, gauge.mm.size)]) @ weights)

    known = gauge.span_h > 0
    known_mm = weighted_sum(gauge.mm * known)
    known_share = weighted_sum(known) / (np.diff(edges) @ weights)
    return np.where(known_share >= 1 - _MOST_UNKNOWN, known_mm / np.maximum(known_share, 1e-9), np.nan)


def find_events(network: Network, rule: Rule = "paper", rte: RteForm = "paper") -> pd.DataFrame:
    """List the rainfall events at each gauge, with their peak intensity (Imax) and effective rainfall (Rte).

    Parameters
    ----------
    network : Network
        The gauges, as from `read_network`.
    rule : {"paper", "agency"}
        When an event ends; see `event_hours`.
    rte : {"paper", "agency"}
        The form of Rte; see `effective_rain`.

    Returns
    -------
    DataFrame
        A row for each event at each gauge:

        - `station`; `start` and `end`, from the start of the first hour to the end of the last; and `total_mm`.
        - `imax_mm`, the wettest hour. It is NaN where that hour was not measured by itself, as in daily records.
        - `rte_mm`, which is NaN where too much of the week before is unknown.
        - `wettest_day_mm`, only for daily records, which take their Rte from that day.
        - `complete`, false if hours in the event or beside it are unknown. Its figures are then the least that fell.
        - `peak`, the start of the wettest hour.

    References
    ----------
    Huang, Y.-M. and Lu, S.-W. (2021). Water 13(23), 3348. https://doi.org/10.3390/w13233348

    Examples
    --------
    Ten days with 3 mm on 8 July, too little for an event, and three wet hours on the 9th. Rte is 45 + 0.7 * 3.

    >>> from headscarp.rain.gauge import hour_of
    >>> mm = np.zeros(240)
    >>> mm[170], mm[200:203] = 3, [5, 28, 12]
    >>> gauge = Gauge("A", hour_of("2024-07-01"), mm, span_h=np.ones(240, int), trace=np.zeros(240, bool))
    >>> find_events(Network((gauge,)))[["station", "start", "total_mm", "imax_mm", "rte_mm"]]
      station               start  total_mm  imax_mm  rte_mm
    0       A 2024-07-09 08:00:00      45.0     28.0    47.1
    """
    return pd.concat([_events_at(gauge, rule, rte) for gauge in network.gauges], ignore_index=True)


def _events_at(gauge: Gauge, rule: Rule, form: RteForm) -> pd.DataFrame:
    start, stop = event_hours(gauge.mm, gauge.span_h, rule).T
    hours, event = count_up(start, stop - start)
    wettest_first = np.lexsort((gauge.span_h[hours], -gauge.mm[hours], event))  # ties go to the finer reading
    first_of_event = np.searchsorted(event, np.arange(start.size))
    peak = hours[wettest_first[first_of_event]]
    peak_span_h = gauge.span_h[peak].astype(int)
    peak_mm = gauge.mm[peak].astype(float)
    daily = peak_span_h > DAILY_H
    # An event is complete if the hour before it, its own and the quiet ones that end it are all known.
    unknown = np.pad(gauge.span_h == 0, (1, _QUIET_H), constant_values=True)
    unknown_before = np.concatenate([[0], np.cumsum(unknown)])
    events = pd.DataFrame(
        {
            "station": gauge.name,
            "start": time_of(gauge.first_hour + start),
            "end": time_of(gauge.first_hour + stop),
            "total_mm": np.bincount(event, gauge.mm[hours], start.size),
            "imax_mm": np.where(peak_span_h <= 1, peak_mm, np.nan),
            "rte_mm": effective_rain(gauge, start, peak, form),
            "wettest_day_mm": np.where(daily & (peak_span_h <= 25), peak_mm * peak_span_h, np.nan),
            "complete": unknown_before[stop + _QUIET_H + 1] == unknown_before[start],
            "peak": time_of(gauge.first_hour + peak),
        }
    )
    return events.round({"total_mm": 2, "imax_mm": 2, "rte_mm": 2, "wettest_day_mm": 2})


def yearly_peaks(network: Network, rule: Rule = "paper", rte: RteForm = "paper") -> pd.DataFrame:
    """Pick, for each gauge and calendar year, the event with the wettest hour (in daily records, the wettest day).

    Huang and Lu (2021) use one Imax and Rte for each year. That they are this event's is inferred, not stated.

    Parameters
    ----------
    network : Network
        The gauges, as from `read_network`.
    rule, rte : {"paper", "agency"}
        As in `find_events`.

    Returns
    -------
    DataFrame
        The columns of `find_events`, the `year` of the peak, and `coverage`, the share of that year's hours that are
        known. A year without an event has no row.

    Examples
    --------
    The shorter event has the wetter hour:

    >>> from headscarp.rain.gauge import hour_of
    >>> mm = np.zeros(8760)
    >>> mm[3000:3010], mm[5000] = 15, 40
    >>> gauge = Gauge("A", hour_of("2023-01-01"), mm, span_h=np.ones(8760, int), trace=np.zeros(8760, bool))
    >>> yearly_peaks(Network((gauge,)))[["station", "year", "imax_mm", "total_mm", "coverage"]]
      station  year  imax_mm  total_mm  coverage
    0       A  2023     40.0      40.0       1.0
    """
    events = find_events(network, rule, rte)
    events.insert(1, "year", events["peak"].dt.year)
    events = events.sort_values(["imax_mm", "wettest_day_mm", "total_mm"], ascending=False, kind="stable")
    peaks = events.drop_duplicates(["station", "year"]).sort_index().reset_index(drop=True)
    gauges = dict(zip(network.names, network.gauges, strict=True))
    coverage = [_known_share(gauges[name], year) for name, year in zip(peaks["station"], peaks["year"], strict=True)]
    return peaks.assign(coverage=np.round(coverage, 3))


def _known_share(gauge: Gauge, year: int) -> float:
    new_years = (np.array([year, year + 1]) - 1970).astype("datetime64[Y]")
    start, stop = new_years.astype("datetime64[h]").astype(int)
    _, span_h = gauge.window(start, stop)
    return float((span_h > 0).mean())


def find_storms(network: Network, rule: Rule = "paper", *, least_mm: float = 50, pause_h: int = 24) -> pd.DataFrame:
    """List the storms across a network of gauges.

    A storm lasts while a fifth of the working gauges are in an event. On a large network it is always raining
    somewhere, so one gauge is not enough.

    Parameters
    ----------
    network : Network
        The gauges, as from `read_network`.
    rule : {"paper", "agency"}
        When an event at a gauge ends; see `event_hours`.
    least_mm : float
        The rain that a storm must bring to at least one gauge. One that is not complete is listed even with less.
    pause_h : int
        Pauses shorter than this many hours do not end a storm.

    Returns
    -------
    DataFrame
        A row for each storm: `start`, `end`, the number of `gauges` that had an event in it, the most rain that any
        had (`total_mm`), and `complete`, which is false if all gauges fell silent in it or next to it.

    Examples
    --------
    Two bursts ten hours apart are one storm:

    >>> from headscarp.rain.gauge import hour_of
    >>> mm = np.zeros(96)
    >>> mm[30:33], mm[43:45] = 20, 15
    >>> gauge = Gauge("A", hour_of("2024-07-01"), mm, span_h=np.ones(96, int), trace=np.zeros(96, bool))
    >>> find_storms(Network((gauge,)))
                    start                 end  gauges  total_mm  complete
    0 2024-07-02 06:00:00 2024-07-02 21:00:00       1      90.0      True
    """
    first, stop = network.hours()
    raining = np.zeros(stop - first, np.int32)  # gauges in each hour
    working = np.zeros(stop - first, np.int32)
    for gauge in network.gauges:
        starts, stops = event_hours(gauge.mm, gauge.span_h, rule).T
        hours, _ = count_up(starts, stops - starts)
        in_event = np.zeros(gauge.mm.size, bool)
        in_event[hours] = True
        record = slice(gauge.first_hour - first, gauge.stop_hour - first)
        # A front reaches gauges at different hours, so each event is widened both ways.
        raining[record] += ndimage.maximum_filter1d(in_event, 2 * _QUIET_H + 1)
        working[record] += gauge.span_h > 0
    stormy = (raining > 0) & (5 * raining >= working)
    # Gauges fail in storms. Silence that follows or leads into one may be part of it.
    stormy = ndimage.binary_dilation(stormy, iterations=_MOST_SILENT_H, mask=working == 0)
    widened_pause_h = pause_h - 2 * _QUIET_H  # what is left of a pause between two widened events
    rows = list(_storms(network, np.flatnonzero(stormy) + first, widened_pause_h))
    storms = pd.DataFrame(rows, columns=["start", "end", "gauges", "total_mm", "complete"])
    storms = storms.astype({"start": "datetime64[s]", "end": "datetime64[s]"})
    may_be_large = (storms["total_mm"] >= least_mm) | ~storms["complete"].astype(bool)
    return storms[may_be_large].reset_index(drop=True)


def _storms(network: Network, stormy_hours: Array, pause_h: int) -> Iterator[tuple[object, object, int, float, bool]]:
    """A row of `find_storms` for each run of stormy hours, trimmed to the events in it."""
    run_starts = np.flatnonzero(np.diff(stormy_hours) > max(pause_h, 1)) + 1
    for run in np.split(stormy_hours, run_starts):
        if not run.size:
            continue
        mm, span_h = network.window(run[0], run[-1] + 1)
        silent = np.isnan(mm).all(axis=0)
        mm = np.nan_to_num(mm)
        wet = np.where(span_h > DAILY_H, _is_wet_day(mm), _is_wet_hour(mm))
        if not wet.any():
            continue
        kept_hours = np.flatnonzero(wet.any(axis=0) | silent)
        start, stop = kept_hours[0], kept_hours[-1] + 1
        wet_gauges = int(wet.any(axis=1).sum())
        most_mm = round(float(mm[:, start:stop].sum(axis=1).max()), 2)
        yield time_of(run[0] + start)[()], time_of(run[0] + stop)[()], wet_gauges, most_mm, not silent.any()
