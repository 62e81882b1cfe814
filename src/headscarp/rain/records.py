"""A file of gauge records: what the user says about it, and the readings that every format is reduced to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import geopandas as gpd
import numpy as np

from headscarp.core.arrays import Array
from headscarp.io.source import Source

# What a reading says. LATER means that its rain is included in the next amount.
AMOUNT, TRACE, LATER, MISSING = range(4)
HOUR_S, DAY_S = 3600, 86400


@dataclass(frozen=True)
class Records:
    """Everything but the file is optional: columns and units are recognised by their usual names."""

    source: Source
    station: str | None = None
    time: str | None = None
    value: str | None = None
    unit: Literal["mm", "in", "cm", "0.1mm"] | None = None
    stamps: Literal["end", "start"] | None = None  # which end of its interval a time marks
    timezone: str | None = None  # that the times are written in
    omits_dry: bool = False  # the file lists only intervals with rain

    def of(self, source: Source) -> "Records":
        return replace(self, source=source)


class Rows(NamedTuple):
    """One gauge's readings. Times are local, in seconds since 1970; gauges that share them share the arrays."""

    start: Array
    end: Array
    mm: Array
    state: Array

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, wanted: Array) -> "Rows":
        return Rows(*(column[wanted] for column in self))


@dataclass(frozen=True)
class Readings:
    gauges: dict[str, Rows]
    places: gpd.GeoSeries = field(default_factory=gpd.GeoSeries)  # by station, where the file has coordinates
