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
_TYPHOON_MONTHS = [6, 7, 8, 9, 10]
_OUTAGES = 20


@dataclass(frozen=True)
class Storm:
    """A synthetic typhoon.

    Attributes
    ----------
    start : datetime
        When its rain begins.
    hours : int
        How long it lasts.
    total_mm : float
        Its nominal rain in millimetres. At mean elevation, from 0.65 times this far from the core to 1.55 times at it.
    core : (float, float)
        Where it is wettest, as shares of the watershed's extent from north to south and from west to east.
    """

    start: datetime
    hours: int
    total_mm: float
    core: tuple[float, float]

    def totals_mm(self, watershed: Watershed) -> Array:
        """Map the storm's rain. Most falls at high elevations and near the core.

        Parameters
        ----------
        watershed : Watershed
            Where it falls.

        Returns
        -------
        ndarray of shape (rows, columns)
            Totals, in millimetres.
        """
        rows, columns = watershed.grid.shape
        south_of_core = np.linspace(0, 1, rows) - self.core[0]
        east_of_core = np.linspace(0, 1, columns) - self.core[1]
        nearness = np.outer(np.exp(-(south_of_core**2) / 0.2), np.exp(-(east_of_core**2) / 0.2))
        height_m = watershed.land.height_m
        relative_height = (height_m - height_m.mean()) / np.ptp(height_m)
        return np.asarray(self.total_mm * (0.65 + 0.9 * nearness) * (1 + 0.3 * relative_height))


def make_storms(rng: np.random.Generator) -> list[Storm]:
    """Make one or two typhoons for each summer of `YEARS`.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all randomness.

    Returns
    -------
    list of Storm
        In order of time.
    """
    storms = []
    for year in YEARS:
        count = rng.integers(1, 3)
        for month in np.sort(rng.choice(_TYPHOON_MONTHS, count, replace=False)):
            start = datetime(year, int(month), 1) + timedelta(hours=int(rng.integers(24 * 20)))
            hours = int(rng.integers(30, 72))
            total_mm = float(np.clip(rng.lognormal(np.log(400), 0.35), 250, 900))
            core = rng.random(), rng.random()
            storms.append(Storm(start, hours, total_mm, core))
    return storms


def make_gauges(
    rng: np.random.Generator, watershed: Watershed, storms: list[Storm]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make rain gauges and their hourly records: the storms, light showers and a few outages.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all randomness.
    watershed : Watershed
        Where they stand.
    storms : list of Storm
        The storms that they record.

    Returns
    -------
    stations : pandas.DataFrame
        "station", and "lon" and "lat" in degrees of WGS 84.
    records : pandas.DataFrame
        "time_end", the end of each hour, and a column for each station: millimetres in steps of 0.5, or NaN.
    """
    grid = watershed.grid
    numbers = np.arange(_GAUGES)
    names = [f"G{number + 1}" for number in numbers]
    # Even steps southward and golden-ratio steps eastward spread the gauges without lining them up.
    rows = ((numbers + 0.5) / _GAUGES * grid.shape[0]).astype(int)
    columns = ((numbers * 0.382 + 0.15) % 1 * grid.shape[1]).astype(int)
    to_degrees = Transformer.from_crs(grid.crs, 4326, always_xy=True)
    longitude, latitude = to_degrees.transform(*grid.centres(rows, columns))
    stations = pd.DataFrame({"station": names, "lon": longitude.round(5), "lat": latitude.round(5)})

    hour_ends = pd.date_range(f"{YEARS[0]}-01-01 01:00", f"{YEARS[-1] + 1}-01-01", freq="h")
    shower_middles = rng.random(len(hour_ends)) < 0.006
    is_showery = np.convolve(shower_middles, np.ones(5), "same") > 0
    rain_mm = np.where(is_showery[:, None], rng.exponential(1.0, (len(hour_ends), _GAUGES)), 0)
    for storm in storms:
        first = hour_ends.searchsorted(storm.start, "right")
        rain_mm[first : first + storm.hours] = (
            _hyetographs(rng, storm.hours) * storm.totals_mm(watershed)[rows, columns]
        )
    for first in rng.integers(len(hour_ends), size=_OUTAGES):
        hours = rng.integers(3, 500)
        gauge = rng.integers(_GAUGES)
        rain_mm[first : first + hours, gauge] = np.nan

    recorded_mm = (2 * rain_mm.T).round() / 2
    times = {"time_end": np.datetime_as_string(hour_ends, "m")}
    return stations, pd.DataFrame(times | dict(zip(names, recorded_mm, strict=True)))


def _hyetographs(rng: np.random.Generator, hours: int) -> Array:
    """The share of a storm's rain in each hour, as hours x gauges: a rise and fall, with bursts."""
    phase = np.linspace(0.05, 0.95, hours)[:, None]
    shared_bursts = rng.lognormal(0, 0.35, (hours, 1))
    local_bursts = rng.lognormal(0, 0.2, (hours, _GAUGES))
    intensity = np.sin(np.pi * phase) ** 2 * shared_bursts * local_bursts
    return np.asarray(intensity / intensity.sum(axis=0))
