"""Sort landslides into the periods that they fell in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.notes import Notes
from headscarp.io.labels import key_of, keys_of

NO_PERIOD = -1


@dataclass(frozen=True)
class Period:
    """A year, a day or a storm, from `start` up to but not including `end`. An undated inventory has neither."""

    name: str
    start: datetime | None = None
    end: datetime | None = None

    @property
    def span(self) -> tuple[datetime, datetime]:
        if self.start is None or self.end is None:
            raise ValueError("An undated inventory has no span.")
        return self.start, self.end


@dataclass(frozen=True)
class Inventory:
    """Landslides and their periods, which are in order of time.

    Landslides with NO_PERIOD teach nothing, but their ground is not taken for stable either.
    """

    shapes: Array
    period: Array
    periods: tuple[Period, ...]
    name: str
    earlier: Array | None = None  # which landslides are known to be older than every period

    def only(self, wanted: Array) -> "Inventory":
        """Without some of its periods."""
        renumbered = np.append(np.where(wanted, np.cumsum(wanted) - 1, NO_PERIOD), NO_PERIOD)
        periods = tuple(self.periods[index] for index in np.flatnonzero(wanted))
        return replace(self, period=renumbered[self.period], periods=periods)


def by_date(
    landslides: gpd.GeoDataFrame, notes: Notes, yearly: bool = False, quiet_years: Sequence[int] = ()
) -> Inventory:
    """A period for each year with landslides; for each day, if all fell on known days of one year; or for each
    two images that they fell between.

    A year without any is a period only if it is among the `quiet_years`: else nothing says that anyone looked.
    """
    shapes, name = landslides.geometry.to_numpy(), listed(landslides["file"].unique(), 3)
    if "start" not in landslides:
        return Inventory(shapes, np.zeros(len(shapes), int), (Period("undated"),), name)
    dated = landslides["start"] <= pd.Timestamp.now()
    if not dated.any():
        raise DataError(
            f"No landslide in {name} has a date. The values are {describe_labels(landslides)}.\n"
            "Set `date` under [inventory] to a field with years or days, list events of those names under [[events]], "
            "or leave it out. Write a year in full: 2009, or 民國98年."
        )
    note_left_out(landslides[~dated], "with no valid date", notes)
    starts, ends, precision = (landslides[column][dated] for column in ("start", "end", "precision"))
    codes, spans = pd.factorize(pd.MultiIndex.from_arrays([starts, ends]), sort=True)
    if not yearly and (precision == "range").all() and all(end <= start for (_, end), (start, _) in pairwise(spans)):
        names = [f"{start:%F} to {end - timedelta(days=1):%F}" for start, end in spans]
    else:
        by_day = (
            not yearly and not quiet_years and starts.dt.year.nunique() == 1 and precision.isin(["day", "time"]).all()
        )
        own = starts.dt.to_period("D" if by_day else "Y")
        units = (
            pd.PeriodIndex(own.unique()).union(pd.PeriodIndex(map(str, quiet_years), freq=own.dtype.freq)).sort_values()
        )
        codes = units.get_indexer(own)
        names, spans = list(map(str, units)), [(unit.start_time, (unit + 1).start_time) for unit in units]
    period = np.full(len(shapes), NO_PERIOD)
    period[dated] = codes
    periods = (
        Period(text, start.to_pydatetime(), end.to_pydatetime())
        for text, (start, end) in zip(names, spans, strict=True)
    )
    return Inventory(shapes, period, tuple(periods), name)


def by_event(
    landslides: gpd.GeoDataFrame, events: Sequence[Period], notes: Notes, delay: timedelta = timedelta()
) -> Inventory:
    """A landslide joins the event that it names, or the only one that its date touches, or one `delay` before it."""
    events = sorted(events, key=lambda event: event.span)
    shapes, name = landslides.geometry.to_numpy(), listed(landslides["file"].unique(), 3)
    if "start" not in landslides:
        if len(events) > 1:
            raise DataError(f"{name} does not say which storm each landslide fell in.\nSet `date` under [inventory].")
        return Inventory(shapes, np.zeros(len(shapes), int), tuple(events), name)
    starts, ends = np.array([event.span for event in events], "datetime64[s]").T
    earliest, latest = landslides["start"].to_numpy(), landslides["end"].to_numpy() - np.timedelta64(1, "s")
    begun = np.searchsorted(starts, latest, side="right")
    touched, to_the_day = (
        begun - np.searchsorted(ends, earliest, side="right"),
        latest - earliest < np.timedelta64(1, "D"),
    )
    just_after = (touched == 0) & (begun > 0) & (earliest < ends[begun - 1] + np.timedelta64(delay))
    period = np.where((touched == 1) | (to_the_day & ((touched > 1) | just_after)), begun - 1, NO_PERIOD)
    named = keys_of(landslides["label"]).map({key_of(event.name): index for index, event in enumerate(events)})
    period = np.where(named.notna(), named, period).astype(int)
    vague = (period != NO_PERIOD) & ~to_the_day & named.isna()
    notes.tally("assumed", name, vague.sum(), "landslide", "known only to a longer span, and joined to its only storm")
    if (period == NO_PERIOD).all():
        raise DataError(
            f"No landslide in {name} belongs to a storm. They have {describe_labels(landslides)}; the storms are "
            f"{listed(event.name for event in events)}.\nCheck `date` under [inventory], and any [[events]]."
        )
    note_left_out(landslides[period == NO_PERIOD], "in no storm", notes)
    unsure = (period == NO_PERIOD) & (touched > 1)
    maybe = np.array(
        [(unsure & (earliest < end) & (latest >= start)).sum() for start, end in zip(starts, ends, strict=True)]
    )
    doubtful = maybe > np.bincount(period[period != NO_PERIOD], minlength=len(events))
    names = listed(event.name for event, is_doubtful in zip(events, doubtful, strict=True) if is_doubtful)
    notes.tally(
        "left out", name, doubtful.sum(), "storm", f"whose landslides may be among those too vaguely dated: {names}"
    )
    return Inventory(shapes, period, tuple(events), name).only(~doubtful)


def note_left_out(landslides: gpd.GeoDataFrame, reason: str, notes: Notes) -> None:
    for file, rows in landslides.groupby("file"):
        notes.tally("left out", file, len(rows), "landslide", f"{reason}: {describe_labels(rows)}")


def describe_labels(landslides: gpd.GeoDataFrame) -> str:
    counts = landslides["label"].value_counts()
    return listed((f'"{label}" ({count:,})' if label else f"empty ({count:,})" for label, count in counts.items()), 20)
