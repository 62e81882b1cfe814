"""Sort landslides into the periods that they fell in."""

from dataclasses import dataclass
from datetime import datetime

import geopandas as gpd
import numpy as np
import pandas as pd

from headscarp.arrays import Array
from headscarp.errors import DataError, listed
from headscarp.notes import Notes

NO_PERIOD = -1


@dataclass(frozen=True)
class Period:
    """A year, a day or a storm, from `start` up to but not including `end`. An undated inventory has neither."""

    name: str
    start: datetime | None = None
    end: datetime | None = None


@dataclass(frozen=True)
class Inventory:
    """Landslides and their periods, which are in order of time.

    Landslides with NO_PERIOD teach nothing, but their ground is not taken for stable either.
    """

    shapes: Array
    period: Array
    periods: tuple[Period, ...]
    name: str


def by_date(landslides: gpd.GeoDataFrame, notes: Notes) -> Inventory:
    """A period for each year with landslides; for each day, if all fell on known days of one year.

    A year without any is not a period: nothing says that anyone looked.
    """
    shapes, name = landslides.geometry.to_numpy(), listed(landslides["file"].unique(), 3)
    if "start" not in landslides:
        return Inventory(shapes, np.zeros(len(shapes), int), (Period("undated"),), name)
    dated = landslides["start"] <= pd.Timestamp.now()
    if not dated.any():
        raise DataError(
            f"No landslide in {name} has a date. The values are {describe_labels(landslides)}.\n"
            "Set `date` under [inventory] to a field with years or days, or leave it out."
        )
    note_left_out(landslides[~dated], "with no valid date", notes)
    starts = landslides["start"][dated]
    by_day = starts.dt.year.nunique() == 1 and landslides["precision"][dated].isin(["day", "time"]).all()
    codes, spans = pd.factorize(starts.dt.to_period("D" if by_day else "Y"), sort=True)
    period = np.full(len(shapes), NO_PERIOD)
    period[dated] = codes
    periods = (
        Period(str(span), span.start_time.to_pydatetime(), (span + 1).start_time.to_pydatetime()) for span in spans
    )
    return Inventory(shapes, period, tuple(periods), name)


def note_left_out(landslides: gpd.GeoDataFrame, reason: str, notes: Notes) -> None:
    for file, rows in landslides.groupby("file"):
        notes.tally("left out", file, len(rows), "landslide", f"{reason}: {describe_labels(rows)}")


def describe_labels(landslides: gpd.GeoDataFrame) -> str:
    counts = landslides["label"].value_counts()
    return listed((f'"{label}" ({count:,})' if label else f"empty ({count:,})" for label, count in counts.items()), 20)
