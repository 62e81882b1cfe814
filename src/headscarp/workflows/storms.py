"""Join landslides to storms, and storms to their rain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.factors.rain import GaugeRainfall, Rainfall, RasterRainfall, measure_of
from headscarp.inventory import Inventory, Period, by_date, by_event
from headscarp.io.source import Source
from headscarp.rain import Network, find_storms, read_network
from headscarp.rain.checks import NEIGHBOUR_M, locate, review
from headscarp.rain.windows import GaugeRain, NoRainError, gauge_rain
from headscarp.study import Recipe, Study
from headscarp.study.schema import RainSection

_DELAY = timedelta(days=1)  # slopes go on failing, and reports come in, after the heavy rain has stopped


@dataclass(frozen=True)
class Gauges:
    network: Network
    points: Array
    table: pd.DataFrame  # each one's coverage and doubts
    settings: RainSection

    def during(self, start: datetime, end: datetime, factors: Sequence[str]) -> GaugeRain:
        measures = list(dict.fromkeys(map(measure_of, factors)))
        return gauge_rain(self.network, self.points, start, end, measures, self.settings.rule, self.settings.rte)


def load_gauges(
    settings: RainSection,
    section: Callable[[str], str | None],
    grid: Grid,
    notes: Notes,
    known_places: Sequence[tuple[Source, gpd.GeoSeries]] = (),
) -> Gauges:
    records, stations = settings.all_records(section("rain")), settings.stations_source(section("rain.stations"))
    network = read_network(records, stations, local_timezone=settings.local_zone, notes=notes)
    network, points = locate(Network(network.gauges, network.name, (*known_places, *network.places)), grid, notes)
    return Gauges(network, points, review(network, notes, points), settings)


def sort_into_periods(
    landslides: gpd.GeoDataFrame, study: Study, recipe: Recipe, gauges: Gauges | None, grid: Grid, notes: Notes
) -> Inventory:
    """Listed events if there are any; else storms from the gauges, for landslides dated to the day; else years."""
    outlines, years = study.inventory.outlines, study.inventory.years
    if outlines or recipe.training == "first year":
        if "start" in landslides and study.events:  # landslides known only by their event's name take its start
            events = by_event(landslides, study.periods(), Notes())
            starts = np.array([*(period.start for period in events.periods), None], "datetime64[s]")[events.period]
            landslides = landslides.assign(start=landslides["start"].fillna(pd.Series(starts, landslides.index)))
        inventory = by_date(landslides, notes, yearly=True, quiet_years=years)
        if outlines and len(inventory.periods) < 2:
            raise DataError(
                "Outlines show change only from one year to another.\n"
                "Add a year, or remove `outlines` under [inventory]."
            )
        if outlines:  # the first survey only says what was there already
            inventory = replace(inventory.only(np.arange(len(inventory.periods)) > 0), earlier=inventory.period == 0)
        return inventory
    if study.events:
        return by_event(landslides, study.periods(), notes)
    if gauges is None:
        return by_date(landslides, notes, quiet_years=years)
    if "start" not in landslides:
        raise StudyError(
            "With [rain], landslides need dates.\n"
            "Set `date` under [inventory], or list their one storm under [[events]]."
        )
    to_the_day = landslides["precision"].isin(["day", "time"])
    if to_the_day.sum() <= landslides["start"].notna().sum() / 2:
        return by_date(landslides, notes, quiet_years=years)
    storms = _storms_over(gauges, grid, landslides["start"][to_the_day].min(), landslides["start"][to_the_day].max())
    notes.tally(
        "assumed",
        gauges.network.name,
        len(storms),
        "storm",
        "found, from the first landslide to the last; one without landslides is taken to have had none",
    )
    return by_event(landslides, storms, notes, _DELAY)


def _storms_over(gauges: Gauges, grid: Grid, first: datetime, last: datetime) -> list[Period]:
    away_m = shapely.distance(shapely.points(gauges.points), shapely.box(*grid.bounds))
    found = find_storms(gauges.network.where(away_m <= away_m.min() + NEIGHBOUR_M), gauges.settings.rule)
    found = found[(found["end"] + _DELAY > first) & (found["start"] < last + _DELAY)]
    if found.empty:
        raise DataError(
            f"{gauges.network.name} has no storm from {first:%Y-%m-%d} to {last:%Y-%m-%d}, when the landslides fell.\n"
            "Check the records' years and unit, or list the storms under [[events]]."
        )
    return [
        Period(f"{start:%Y-%m-%d}", start.to_pydatetime(), end.to_pydatetime())
        for start, end in found[["start", "end"]].to_numpy(object)
    ]


def period_rain(
    inventory: Inventory,
    study: Study,
    names: Sequence[str],
    gauges: Gauges | None,
    grid: Grid,
    workspace: Workspace,
    notes: Notes,
) -> tuple[Inventory, list[Rainfall]]:
    """Each period's rain, and the inventory without the periods whose rain is unknown."""
    rasters = {event.name: source for event in study.events if (source := study.event_source(event))}
    if not gauges and not rasters:
        return inventory, []
    rain, problems = list[Rainfall | None](), []
    for number, period in enumerate(inventory.periods):
        start, end = period.span
        try:
            if period.name in rasters:
                hours = (end - start) / timedelta(hours=1)
                rain.append(RasterRainfall.read(names, rasters[period.name], hours, grid, workspace, notes))
            elif gauges:
                fell = gauges.during(start, end, names)
                note_gauge_rain(fell, period.name, notes, ("dry among wet neighbours",))
                rain.append(GaugeRainfall(names, fell.gauges, grid))
            else:
                raise NoRainError("It has no rain raster, and the study has no [rain].")
        except NoRainError as error:
            notes.add(
                "left out",
                period.name,
                f"this period and its {(inventory.period == number).sum():,} landslides. {error}",
            )
            problems.append(f"{period.name}: {error}")
            rain.append(None)
    inventory = inventory.only(np.array([fell is not None for fell in rain]))
    if (inventory.period < 0).all():
        raise DataError(
            f"No period with landslides has rain. {problems[0]}\nCheck the dates of the records and of the landslides."
        )
    return inventory, [fell for fell in rain if fell is not None]


def note_gauge_rain(fell: GaugeRain, period: str, notes: Notes, statuses: Sequence[str]) -> None:
    for status in statuses:
        rows = fell.gauges[fell.gauges["status"] == status]
        for used, group in rows.groupby("used"):
            outcome = "filled from the others" if used else "not used"
            notes.tally("warning", period, len(group), "gauge", f"({status}; {outcome}): {listed(group['station'])}")
    notes.tally(
        "assumed", period, fell.silent_hours, "hour", "that no gauge reported, taken to be like the hours next to them"
    )
    if fell.cuts_days:
        notes.add(
            "warning", period, "it starts or ends within a day, and daily gauges' rain is shared evenly over that day"
        )
    if fell.imax_is_daily:
        notes.add("assumed", period, "all gauges are daily, so the wettest day stands in for the wettest hour")
