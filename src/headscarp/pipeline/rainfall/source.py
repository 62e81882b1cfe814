"""What every source of rain offers, and the sources that are made of others."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
from typing_extensions import override

from headscarp.core.notes import Notes
from headscarp.inventory import Period
from headscarp.pipeline.rainfall.fields import NO_RAIN_FACTORS, RainField
from headscarp.rain.factors import measure_of
from headscarp.rain.windows import DURATION_H, NoRainError, from_total


@dataclass(frozen=True)
class Storm:
    """The rain of one period.

    Attributes
    ----------
    description : str
        Where it is known from, in words, such as "rain from 12 of 14 gauges".
    field : RainField
        Its rain factors over the area.
    gauges : DataFrame, optional
        A row for each gauge, as in `GaugeRain`. None if it is not from gauges.
    """

    description: str
    field: RainField
    gauges: pd.DataFrame | None = None

    def gauge_table(self) -> pd.DataFrame | None:
        """Round `gauges` for a forecast's gauges.csv.

        Returns
        -------
        DataFrame or None
            None if it is not from gauges.
        """
        return None if self.gauges is None else self.gauges.round({"x": 1, "y": 1, "known": 3})


class RainSource(ABC):
    """Gauges, a raster, a what-if, or several of those joined in time. Training, forecasts and replays take any."""

    @abstractmethod
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        """Find the rain of a period.

        Parameters
        ----------
        period : Period
            It must be dated, except for a what-if or a study without rain.
        names : sequence of str
            The rain factors that are wanted, from `RAIN_FACTORS`.
        notes : Notes
            Told what was assumed or repaired, and of gauges that were not used.

        Returns
        -------
        Storm

        Raises
        ------
        NoRainError
            If the period's rain is unknown. Unknown is never taken as dry.
        """


class RainSeries(RainSource):
    """A source that runs through time, so that it can find its own storms and give the rain of any year."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What messages call it."""

    @property
    def places(self) -> dict[str, tuple[float, float]]:
        """The x and y on the area's grid of any stations, by name, for a saved run to remember."""
        return {}

    @abstractmethod
    def storms(self, after: datetime, before: datetime) -> list[Period]:
        """Find the storms over the area.

        Parameters
        ----------
        after, before : datetime
            Only storms that end after the first and start before the second are kept. In local standard time.

        Returns
        -------
        list of Period
            In order of time, each named by the day that it starts.
        """

    def write_coverage(self, folder: Path) -> None:
        """Write any table of how complete it is.

        Parameters
        ----------
        folder : Path
            A run's folder.
        """
        return


class WithoutRain(RainSource):
    """The source of a study that has no rain. Every period is known, and has no rain factors."""

    @override
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        return Storm("no rain", NO_RAIN_FACTORS)


@dataclass(frozen=True)
class ByEvent(RainSource):
    """A source for each of some events, and one for all other periods.

    Attributes
    ----------
    events : mapping of str to RainSource
        By the event's name.
    otherwise : RainSource or None
        With None, the rain of any other period is unknown.
    """

    events: Mapping[str, RainSource]
    otherwise: RainSource | None

    @override
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        source = self.events.get(period.name, self.otherwise)
        if source is None:
            raise NoRainError("It has no rain raster, and the study has no [rain].")
        return source.during(period, names, notes)


@dataclass(frozen=True)
class Scaled(RainSource):
    """Another source, so many times as heavy.

    Attributes
    ----------
    source : RainSource
        The rain as it was measured or supposed.
    scale : float
        What its field is multiplied by. A storm's table of gauges keeps the measured amounts.
    """

    source: RainSource
    scale: float

    @override
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        storm = self.source.during(period, names, notes)
        if self.scale == 1:
            return storm
        return replace(
            storm, description=f"{storm.description}, times {self.scale:g}", field=storm.field.scaled(self.scale)
        )


def hours_in(period: Period) -> float:
    """Measure the length of a period.

    Parameters
    ----------
    period : Period
        It must be dated.

    Returns
    -------
    float
        In hours.
    """
    start, end = period.span
    return (end - start) / timedelta(hours=1)


def note_peaks_assumed(names: Sequence[str], hours: float, source_name: str, notes: Notes) -> None:
    """Note each measure of a storm that had to be estimated from its total.

    Parameters
    ----------
    names : sequence of str
        The rain factors that were asked for.
    hours : float
        How long the storm lasts.
    source_name : str
        What the notes call the source of the total.
    notes : Notes
        Told what share of the total each such measure is taken to be.
    """
    for measure in dict.fromkeys(map(measure_of, names)):
        if DURATION_H.get(measure, hours) < hours or measure == "rte":
            share = float(from_total(1, hours, measure))
            notes.add("assumed", source_name, f"it gives only a total, so {measure} is taken as {share:.0%} of that")
