"""What every source of rain offers, and the sources that are made of others."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import pandas as pd
from typing_extensions import override

from headscarp.core.notes import Notes
from headscarp.inventory import Period
from headscarp.pipeline.rainfall.fields import NO_RAIN_FACTORS, RainField
from headscarp.rain.factors import measure_of
from headscarp.rain.windows import DURATION_H, NoRainError, from_total


@dataclass(frozen=True)
class Storm:
    """The rain of one period: where it is known from, in words; its field; and a row for each gauge, if it has any."""

    description: str
    field: RainField
    gauges: pd.DataFrame | None = None

    def gauge_table(self) -> pd.DataFrame | None:
        """The rows of a forecast's gauges.csv, if it has gauges."""
        return None if self.gauges is None else self.gauges.round({"x": 1, "y": 1, "known": 3})


class RainSource(ABC):
    """Gauges, a raster, a what-if, or several of those joined in time. Training, forecasts and replays take any."""

    @abstractmethod
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        """The named rain factors for a period. Raises NoRainError if they are unknown: unknown is never dry."""


class WithoutRain(RainSource):
    """The source of a study that has no rain. Every period is known, and has no rain factors."""

    @override
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        return Storm("no rain", NO_RAIN_FACTORS)


@dataclass(frozen=True)
class ByEvent(RainSource):
    """A source for each of some events, by name, and one for all other periods."""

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
    """Another source, so many times as heavy."""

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
    """The length of a dated period, in hours."""
    start, end = period.span
    return (end - start) / timedelta(hours=1)


def note_peaks_assumed(names: Sequence[str], hours: float, source_name: str, notes: Notes) -> None:
    """Note each measure among some rain factors that had to be estimated from a total over so many hours."""
    for measure in dict.fromkeys(map(measure_of, names)):
        if DURATION_H.get(measure, hours) < hours or measure == "rte":
            share = float(from_total(1, hours, measure))
            notes.add("assumed", source_name, f"it gives only a total, so {measure} is taken as {share:.0%} of that")
