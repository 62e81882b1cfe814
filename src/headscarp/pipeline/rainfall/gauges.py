"""Rain from a network of gauges, interpolated between them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.core.errors import listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.inventory import Period
from headscarp.io.source import Source
from headscarp.io.tables import write_csv
from headscarp.pipeline.rainfall.fields import RainField
from headscarp.pipeline.rainfall.source import RainSeries, Storm
from headscarp.pipeline.study.schema import Study
from headscarp.pipeline.study.sections.rain import RainSection, RecordsOptions
from headscarp.rain import Network, find_storms, read_network
from headscarp.rain.checks import NEIGHBOUR_M, locate, review
from headscarp.rain.factors import interpolate_gauges, measure_of
from headscarp.rain.network import station_key
from headscarp.rain.windows import GaugeRain, gauge_rain

# Over years of records some gauge is always out, so training names only those that measured wrongly.
_NOTED_IN_TRAINING = ("dry among wet neighbours",)
_NOTED_IN_FORECASTS = ("stale", "no data", "long gaps", "gaps filled", *_NOTED_IN_TRAINING)


@dataclass(frozen=True)
class KnownGauges:
    """The gauges that a run had, so that a forecast's records need no coordinates.

    Attributes
    ----------
    places : mapping of str to (float, float)
        Each gauge's x and y in metres in the CRS of the run's grid, by name.
    source : Source
        The model file that remembers them, for messages.
    """

    places: Mapping[str, tuple[float, float]]
    source: Source


@dataclass(frozen=True)
class GaugeSource(RainSeries):
    """Rain gauges with their places on a grid. A period's rain is measured at each, and interpolated between them.

    Attributes
    ----------
    network : Network
        The gauges' hourly records.
    points : ndarray, shape (gauges, 2)
        Their x and y in metres, in the grid's CRS.
    coverage : DataFrame
        A row for each gauge with its span, its coverage and any `doubt` that its neighbours raise.
    settings : RainSection
        How the records were read, with the rule for events and the form of effective rainfall (Rte).
    grid : Grid
        The area's grid.
    noted_statuses : tuple of str
        The statuses of a gauge in a period, such as "stale", that earn a warning.
    expected : mapping of str to (float, float)
        The x and y of gauges that should be in the records, by name. One that is not is listed as having no data.
    """

    network: Network
    points: Array
    coverage: pd.DataFrame
    settings: RainSection
    grid: Grid
    noted_statuses: tuple[str, ...] = _NOTED_IN_TRAINING
    expected: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def of_study(cls, study: Study, grid: Grid, notes: Notes) -> GaugeSource | None:
        """Read a study's gauges.

        Parameters
        ----------
        study : Study
            Its [rain] names the files.
        grid : Grid
            The area's grid.
        notes : Notes
            Told what was read, left out or doubted.

        Returns
        -------
        GaugeSource or None
            None if the study has no [rain].
        """
        if study.rain is None:
            return None
        records = study.rain.all_records(study.section("rain"))
        stations = study.rain.stations_source(study.section("rain.stations"))
        network = read_network(records, stations, local_timezone=study.rain.local_zone, notes=notes)
        return cls._placed(network, study.rain, grid, notes)

    @classmethod
    def for_forecast(cls, settings: RainSection, known: KnownGauges, grid: Grid, notes: Notes) -> GaugeSource:
        """Read gauges for a saved run. Every gauge that is out or has gaps in a storm will be warned of.

        Parameters
        ----------
        settings : RainSection
            The records, and how to read them.
        known : KnownGauges
            The run's gauges. They keep their places, unless a file gives new ones.
        grid : Grid
            The run's grid.
        notes : Notes
            Told which settings were used, and what was read, left out or doubted.

        Returns
        -------
        GaugeSource
        """
        stated = settings.model_dump(include=set(RecordsOptions.model_fields), exclude_defaults=True)
        if stated:
            notes.add("assumed", "rain", "read with " + ", ".join(f"{key} = {value}" for key, value in stated.items()))
        network = read_given_records(settings, notes)
        if known.places:
            points = shapely.points(np.array(list(known.places.values())))
            remembered = gpd.GeoSeries(points, [station_key(name) for name in known.places], grid.crs)
            network = replace(network, places=((known.source, remembered), *network.places))
        gauges = cls._placed(network, settings, grid, notes)
        return replace(gauges, noted_statuses=_NOTED_IN_FORECASTS, expected=known.places)

    @classmethod
    def _placed(cls, network: Network, settings: RainSection, grid: Grid, notes: Notes) -> GaugeSource:
        network, points = locate(network, grid, notes)
        return cls(network, points, review(network, notes, points), settings, grid)

    @property
    @override
    def name(self) -> str:
        return self.network.name

    @property
    @override
    def places(self) -> dict[str, tuple[float, float]]:
        return {name: (x, y) for name, (x, y) in zip(self.network.names, self.points.tolist(), strict=True)}

    @override
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        measures = list(dict.fromkeys(map(measure_of, names)))
        start, end = period.span
        measured = gauge_rain(self.network, self.points, start, end, measures, self.settings.rule, self.settings.rte)
        gauges = self._with_absent_gauges(measured.gauges)
        self._note(measured, gauges, period.name, notes)
        description = f"rain from {gauges['used'].sum()} of {len(gauges)} gauges"
        return Storm(description, _InterpolatedRain(names, gauges, self.grid), gauges)

    @override
    def write_coverage(self, folder: Path) -> None:
        write_csv(self.coverage.round({"coverage": 4}), folder / "gauges.csv")

    @override
    def storms(self, after: datetime, before: datetime) -> list[Period]:
        # Gauges much farther off than the nearest one see other storms.
        away_m = shapely.distance(shapely.points(self.points), shapely.box(*self.grid.bounds))
        nearest = self.network.where(away_m <= away_m.min() + NEIGHBOUR_M)
        found = find_storms(nearest, self.settings.rule)
        found = found[(found["end"] > after) & (found["start"] < before)]
        return [
            Period(f"{start:%Y-%m-%d}", start.to_pydatetime(), end.to_pydatetime())
            for start, end in found[["start", "end"]].to_numpy(object)
        ]

    def _with_absent_gauges(self, gauges: pd.DataFrame) -> pd.DataFrame:
        present = set(map(station_key, self.network.names))
        absent = [(name, *place) for name, place in self.expected.items() if station_key(name) not in present]
        if not absent:
            return gauges
        rows = pd.DataFrame(absent, columns=["station", "x", "y"]).assign(known=0.0, status="no data", used=False)
        return pd.concat([gauges, rows], ignore_index=True)

    def _note(self, measured: GaugeRain, gauges: pd.DataFrame, label: str, notes: Notes) -> None:
        for status in self.noted_statuses:
            for is_used, group in gauges[gauges["status"] == status].groupby("used"):
                outcome = "filled from the others" if is_used else "not used"
                notes.tally("warning", label, len(group), "gauge", f"({status}; {outcome}): {listed(group['station'])}")
        filling = "that no gauge reported, taken to be like the hours next to them"
        notes.tally("assumed", label, measured.silent_hours, "hour", filling)
        if measured.cuts_days:
            text = "it starts or ends within a day, and daily gauges' rain is shared evenly over that day"
            notes.add("warning", label, text)
        if measured.imax_is_daily:
            notes.add("assumed", label, "all gauges are daily, so the wettest day stands in for the wettest hour")


def read_given_records(settings: RainSection, notes: Notes) -> Network:
    """Read records that were given as arguments, so that messages name arguments and not a study's keys.

    Parameters
    ----------
    settings : RainSection
        The records, and how to read them.
    notes : Notes
        Told what was read and left out.

    Returns
    -------
    Network
    """
    records, stations = settings.all_records(None), settings.stations_source(None)
    return read_network(records, stations, local_timezone=settings.local_zone, notes=notes)


class _InterpolatedRain(RainField):
    def __init__(self, names: Sequence[str], gauges: pd.DataFrame, grid: Grid) -> None:
        self._names = tuple(names)
        self._grid = grid
        self._fields = []
        for name in names:
            x, y, rain_mm = gauges[["x", "y", measure_of(name)]].dropna().to_numpy().T
            self._fields.append(interpolate_gauges(name, x, y, rain_mm))

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    def at(self, rows: Array, columns: Array) -> Array:
        x, y = self._grid.centres(rows, columns)
        return np.array([between.at(x, y) for between in self._fields])

    def on(self, tile: Grid) -> Array:
        x, y = tile.axes()
        return np.array([between.at(x, y[:, None]) for between in self._fields])
