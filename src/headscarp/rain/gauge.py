"""One gauge's record, hour by hour, whatever the steps it was read in."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.shapes import count_up
from headscarp.rain.records import HOUR_S, LATER, MISSING, TRACE, Rows

DAILY_H = 12  # a total over more hours than this says nothing of a storm's course


def hour_of(time: datetime | str) -> int:
    """Hours since 1970. Hour h runs from h to h + 1."""
    return int(np.datetime64(time, "h").astype(np.int64))


def time_of(hours: Array | int) -> Array:
    return np.asarray(hours, np.int64).astype("datetime64[h]").astype("datetime64[s]")


def record_mm(hours: Array) -> Array:
    """Somewhat more than the most rain ever measured in so many hours (the envelope of Jennings, 1950)."""
    return np.asarray(500 * hours**0.475)


@dataclass(frozen=True)
class Gauge:
    """A daily or accumulated total is spread evenly over its hours, and `span_h` says that it was.

    `span_h` is 1 for an hour measured by itself, more for a share of a longer total, and 0 for an hour that is
    not fully known. There `mm` holds only what was measured, which is not to be taken for the hour's rain.
    """

    name: str
    first_hour: int
    mm: Array
    span_h: Array
    trace: Array

    @property
    def stop_hour(self) -> int:
        return self.first_hour + self.mm.size

    def window(self, start: int, stop: int) -> tuple[Array, Array]:
        """Rain, with NaN where it is not known, and spans for any run of hours."""
        mm, span_h = np.zeros(stop - start), np.zeros(stop - start, self.span_h.dtype)
        first, last = max(start, self.first_hour), min(stop, self.stop_hour)
        if first < last:
            inside, own = slice(first - start, last - start), slice(first - self.first_hour, last - self.first_hour)
            mm[inside], span_h[inside] = self.mm[own], self.span_h[own]
        return np.where(span_h > 0, mm, np.nan), span_h

    def to_frame(self) -> pd.DataFrame:
        """A row for each hour, by its end: `mm` (NaN if unknown) and `state`."""
        state = np.select(
            [self.span_h == 0, self.span_h > 1, self.trace], ["missing", "accumulated", "trace"], "measured"
        )
        ends = pd.Index(time_of(np.arange(self.first_hour, self.stop_hour) + 1), name="end")
        return pd.DataFrame({"mm": self.window(self.first_hour, self.stop_hour)[0], "state": state}, ends)

    @classmethod
    def from_readings(cls, name: str, files: list[Rows], faults: Counter[str]) -> Gauge:
        """Join one gauge's readings. Where files of different steps overlap, the finer one counts."""
        by_step: dict[int, list[Rows]] = {}
        for rows in files:
            step = np.quantile(rows.end - rows.start, 0.25, method="lower") if len(files) > 1 else 0
            by_step.setdefault(int(step), []).append(rows)
        first = min(int(rows.start.min()) for rows in files) // HOUR_S
        size = -(-max(int(rows.end.max()) for rows in files) // HOUR_S) - first
        gauge = cls(name, first, np.zeros(size, np.float32), np.zeros(size, np.uint16), np.zeros(size, bool))
        for _, parts in sorted(by_step.items()):
            gauge._add(*_known(*_unrepeated(*Rows.joined(parts), faults), faults))
        return gauge

    def _add(self, start: Array, end: Array, mm: Array, state: Array) -> None:
        """Add readings that do not overlap, on hours that have none yet. Each goes to the clock hours it ends in."""
        hour = start // HOUR_S
        if ((hour * HOUR_S == start) & (end - start == HOUR_S)).all() and not (self.span_h.any() or self.mm.any()):
            hour -= self.first_hour  # the usual case, whole clock hours, needs no sharing out
            self.mm[hour], self.span_h[hour], self.trace[hour] = mm, 1, state == TRACE
            return
        stop = -(-end // HOUR_S) - self.first_hour
        first = np.minimum(-(-start // HOUR_S) - self.first_hour, stop - 1)
        taken = np.concatenate([[0], np.cumsum((self.span_h > 0) | (self.mm > 0))])
        free = taken[stop] == taken[first]
        if not free.any():
            return
        start, end, mm, state, first, span = (values[free] for values in (start, end, mm, state, first, stop - first))
        hours, reading = count_up(first, span)
        self.mm[:] += np.bincount(hours, (mm / span)[reading], self.mm.size)
        self.trace[hours[state[reading] == TRACE]] = True
        elapsed = np.cumsum(end - start)
        edges = (self.first_hour + np.arange(self.mm.size + 1)) * HOUR_S
        covered = np.interp(
            edges, np.column_stack([start, end]).ravel(), np.column_stack([elapsed - (end - start), elapsed]).ravel()
        )
        whole = (np.diff(covered) > HOUR_S - 1)[hours]
        # A dry stretch is known hour by hour, unless it is a day's reading among others.
        spans = np.where((mm > 0) | (span == 24), span, 1).clip(max=np.iinfo(np.uint16).max).astype(np.uint16)
        np.maximum.at(self.span_h, hours[whole], spans[reading[whole]])


def _unrepeated(
    start: Array, end: Array, mm: Array, state: Array, faults: Counter[str]
) -> tuple[Array, Array, Array, Array]:
    """One reading for each time, in order. Where two amounts disagree, neither is believed."""
    if not (np.diff(end) > 0).all():
        order = np.lexsort((state, end))
        start, end, mm, state = start[order], end[order], mm[order], state[order]
        new = np.concatenate([[True], np.diff(end) > 0])
        group = np.cumsum(new) - 1
        disputed = np.unique(group[(state < LATER) & ~np.isclose(mm, mm[new][group])])
        faults.update(repeated=int((~new).sum()) - disputed.size, disputed=disputed.size)
        start, end, mm, state = start[new], end[new], mm[new], state[new]
        state[disputed] = MISSING
    return np.maximum(start, np.concatenate([start[:1], end[:-1]])), end, mm, state


def _known(
    start: Array, end: Array, mm: Array, state: Array, faults: Counter[str]
) -> tuple[Array, Array, Array, Array]:
    """The readings with an amount, each stretched back over those that it includes."""
    includes_last = np.concatenate([[False], (state[:-1] == LATER) & (end[:-1] == start[1:])])
    if includes_last.any():
        start = start[np.maximum.accumulate(np.where(includes_last, 0, np.arange(start.size)))]
    impossible = (state < LATER) & (mm > record_mm(np.array(1 / HOUR_S)))
    impossible[impossible] = mm[impossible] > record_mm((end - start)[impossible] / HOUR_S)
    faults.update(impossible=int(impossible.sum()))
    known = (state < LATER) & ~impossible
    return start[known], end[known], mm[known], state[known]
