"""The storms that pass over the watershed, and the gauges that record them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from pyproj import Transformer

from headscarp.core.arrays import Array
from headscarp.demo.watershed import Watershed

YEARS = range(2011, 2025)
_GAUGES = 8


@dataclass(frozen=True)
class Storm:
    start: datetime
    hours: int
    total_mm: float  # at middle height, away from the storm's core
    core: tuple[float, float]  # as shares of the watershed's height and width

    def totals_mm(self, shed: Watershed) -> Array:
        """Most rain falls on high ground and near the core."""
        down, across = (
            np.linspace(0, 1, size) - centre for size, centre in zip(shed.grid.shape, self.core, strict=True)
        )
        height = (shed.land.height_m - shed.land.height_m.mean()) / np.ptp(shed.land.height_m)
        nearness = np.outer(np.exp(-(down**2) / 0.2), np.exp(-(across**2) / 0.2))
        return np.asarray(self.total_mm * (0.65 + 0.9 * nearness) * (1 + 0.3 * height))


def make_storms(rng: np.random.Generator) -> list[Storm]:
    """One or two typhoons each summer."""
    return [
        Storm(
            datetime(year, int(month), 1) + timedelta(hours=int(rng.integers(24 * 20))),
            int(rng.integers(30, 72)),
            float(np.clip(rng.lognormal(np.log(400), 0.35), 250, 900)),
            (rng.random(), rng.random()),
        )
        for year in YEARS
        for month in np.sort(rng.choice([6, 7, 8, 9, 10], rng.integers(1, 3), replace=False))
    ]


def make_gauges(rng: np.random.Generator, shed: Watershed, storms: list[Storm]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stations, and their hourly rain with a column for each: the storms, light showers and a few outages."""
    names = [f"G{number}" for number in range(1, _GAUGES + 1)]
    spread = np.array([(np.arange(_GAUGES) + 0.5) / _GAUGES, (np.arange(_GAUGES) * 0.382 + 0.15) % 1])
    rows, columns = (spread * np.array(shed.grid.shape)[:, None]).astype(int)
    longitude, latitude = Transformer.from_crs(shed.grid.crs, 4326, always_xy=True).transform(
        *shed.grid.centres(rows, columns)
    )
    ends = pd.date_range(f"{YEARS[0]}-01-01 01:00", f"{YEARS[-1] + 1}-01-01", freq="h")
    showery = np.convolve(rng.random(len(ends)) < 0.006, np.ones(5), "same") > 0
    mm = showery[:, None] * rng.exponential(1.0, (len(ends), _GAUGES))
    for storm in storms:
        first, phase = ends.searchsorted(storm.start, "right"), np.linspace(0.05, 0.95, storm.hours)[:, None]
        course = (
            np.sin(np.pi * phase) ** 2
            * rng.lognormal(0, 0.35, (storm.hours, 1))
            * rng.lognormal(0, 0.2, (storm.hours, _GAUGES))
        )
        mm[first : first + storm.hours] = course / course.sum(axis=0) * storm.totals_mm(shed)[rows, columns]
    for first in rng.integers(len(ends), size=20):
        mm[first : first + rng.integers(3, 500), rng.integers(_GAUGES)] = np.nan
    stations = pd.DataFrame({"station": names, "lon": longitude.round(5), "lat": latitude.round(5)})
    return stations, pd.DataFrame(
        {"time_end": np.datetime_as_string(ends, "m")} | dict(zip(names, (2 * mm.T).round() / 2, strict=True))
    )
