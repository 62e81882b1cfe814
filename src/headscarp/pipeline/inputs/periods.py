"""Sort a study's landslides into periods: its listed events, storms found in its rain, or years."""

from dataclasses import replace
from datetime import timedelta

import geopandas as gpd
import numpy as np
import pandas as pd

from headscarp.core.errors import DataError, StudyError
from headscarp.core.notes import Notes
from headscarp.inventory import Inventory, by_date, by_event
from headscarp.pipeline.rainfall.source import RainSeries
from headscarp.pipeline.study.recipes import Recipe
from headscarp.pipeline.study.schema import Study

_DELAY = timedelta(days=1)  # slopes go on failing, and reports come in, after the heavy rain has stopped


def sort_into_periods(
    landslides: gpd.GeoDataFrame, study: Study, recipe: Recipe, series: RainSeries | None, notes: Notes
) -> Inventory:
    """Sort landslides into the periods that a model learns from.

    The periods are the listed events if there are any; else storms found at the gauges, if most landslides are dated to
    the day; else what `by_date` makes of the dates, which is usually years. Yearly outlines, and a recipe that trains
    on one year, always go by years.

    Parameters
    ----------
    landslides : GeoDataFrame
        From `read_landslides`.
    study : Study
        Its [[events]] and [inventory] are used.
    recipe : Recipe
        Its `training` is used.
    series : RainSeries or None
        The study's rain through time. A landslide up to a day after a storm in it joins that storm.
    notes : Notes
        Told of the storms found, and of landslides that fit no period.

    Returns
    -------
    Inventory

    Raises
    ------
    StudyError
        If there are gauges, but neither dates nor events.
    DataError
        If outlines are of one year only, or the gauges show no storm in the time that the landslides fell.
    """
    if study.required_inventory.outlines or recipe.training == "first year":
        return _by_year(landslides, study, notes)
    if study.events:
        return by_event(landslides, study.periods(), notes)
    if series and "start" not in landslides:
        raise StudyError(
            "With [rain], landslides need dates.\n"
            "Set `date` under [inventory], or list their one storm under [[events]]."
        )
    if series and _known_to_the_day(landslides).sum() > landslides["start"].notna().sum() / 2:
        return _by_storm(landslides, series, notes)
    return by_date(landslides, notes, quiet_years=study.required_inventory.years)


def _known_to_the_day(landslides: gpd.GeoDataFrame) -> pd.Series:
    return landslides["precision"].isin(["day", "time"])


def _by_year(landslides: gpd.GeoDataFrame, study: Study, notes: Notes) -> Inventory:
    if "start" in landslides and study.events:  # landslides known only by their event's name take its start
        events = by_event(landslides, study.periods(), Notes())
        event_starts = np.array([*(period.start for period in events.periods), None], "datetime64[s]")
        starts = pd.Series(event_starts[events.period], landslides.index)
        landslides = landslides.assign(start=landslides["start"].fillna(starts))
    inventory = by_date(landslides, notes, yearly=True, quiet_years=study.required_inventory.years)
    if not study.required_inventory.outlines:
        return inventory
    if len(inventory.periods) < 2:
        raise DataError(
            "Outlines show change only from one year to another.\nAdd a year, or remove `outlines` under [inventory]."
        )
    # The first survey only says what was there already.
    later_years = inventory.only(np.arange(len(inventory.periods)) > 0)
    return replace(later_years, earlier=inventory.period == 0)


def _by_storm(landslides: gpd.GeoDataFrame, series: RainSeries, notes: Notes) -> Inventory:
    days = landslides["start"][_known_to_the_day(landslides)]
    first, last = days.min(), days.max()
    storms = series.storms(after=first - _DELAY, before=last + _DELAY)
    if not storms:
        raise DataError(
            f"{series.name} has no storm from {first:%Y-%m-%d} to {last:%Y-%m-%d}, when the landslides fell.\n"
            "Check the records' years and unit, or list the storms under [[events]]."
        )
    assumption = "found, from the first landslide to the last; one without landslides is taken to have had none"
    notes.tally("assumed", series.name, len(storms), "storm", assumption)
    return by_event(landslides, storms, notes, _DELAY)
