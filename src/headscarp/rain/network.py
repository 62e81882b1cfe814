"""Many gauges: their coverage, their places, and what each says of a stretch of time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.io.labels import key_of
from headscarp.io.source import Source
from headscarp.rain.gauge import DAILY_H, Gauge, time_of


def station_key(name: object) -> str:
    """Spreadsheets drop the leading zeros of an id."""
    key = key_of(name)
    return key.lstrip("0") or key if key.isdigit() else key


@dataclass(frozen=True)
class Network:
    gauges: tuple[Gauge, ...]
    name: str = "the records"
    places: tuple[tuple[Source, gpd.GeoSeries], ...] = ()  # from each file that has any; a later one overrules

    @property
    def names(self) -> list[str]:
        return [gauge.name for gauge in self.gauges]

    def __getitem__(self, name: str) -> Gauge:
        return {gauge.name: gauge for gauge in self.gauges}[name]

    def where(self, wanted: Array) -> Network:
        return replace(self, gauges=tuple(self.gauges[index] for index in np.flatnonzero(wanted)))

    def hours(self) -> tuple[int, int]:
        """The first hour of any gauge, and the one after the last."""
        return min(gauge.first_hour for gauge in self.gauges), max(gauge.stop_hour for gauge in self.gauges)

    def window(self, start: int, stop: int) -> tuple[Array, Array]:
        """Gauges x hours of rain, with NaN where it is not known, and of spans."""
        mm, span_h = zip(*(gauge.window(start, stop) for gauge in self.gauges), strict=True)
        return np.array(mm), np.array(span_h)

    def daily(self) -> pd.DataFrame:
        """Days x gauges of rain, with NaN for a day that is not wholly known."""
        first, stop = self.hours()
        days = np.arange(first // 24, -(-stop // 24) + 1) * 24
        totals = [gauge.window(days[0], days[-1])[0].reshape(-1, 24).sum(axis=1) for gauge in self.gauges]
        return pd.DataFrame(np.transpose(totals), pd.DatetimeIndex(time_of(days[:-1]), name="day"), self.names)

    def coverage(self) -> pd.DataFrame:
        """For each gauge: its span, its step, the share of that span that is known, and hours of each kind."""
        return pd.DataFrame([_coverage(gauge) for gauge in self.gauges])


def _coverage(gauge: Gauge) -> dict[str, object]:
    known = gauge.span_h[gauge.span_h > 0]
    daily = np.count_nonzero(known > DAILY_H) > 0.9 * known.size
    return {
        "station": gauge.name,
        "start": pd.Timestamp(time_of(gauge.first_hour)[()]),
        "end": pd.Timestamp(time_of(gauge.stop_hour)[()]),
        "step": "daily" if daily else "hourly",
        "coverage": known.size / gauge.mm.size,
        "missing_h": gauge.mm.size - known.size,
        "accumulated_h": np.count_nonzero(known > (24 if daily else 1)),
        "trace_h": np.count_nonzero(gauge.trace),
        "total_mm": round(float(gauge.mm.sum(dtype=float)), 2),
    }
