"""The metrics of `forecast`."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from headscarp.core.grid import Grid
from headscarp.inventory import Period
from headscarp.pipeline.mapping.rain_overview import FAR_KM, RainOverview
from headscarp.pipeline.mapping.rasters import MapTotals
from headscarp.pipeline.mapping.scores import ScoreDistribution
from headscarp.pipeline.mapping_units.base import MappingUnits
from headscarp.pipeline.rainfall.source import Storm
from headscarp.pipeline.runs.metrics.common import Alert, AreaSummary, ClassSummary, summarise_classes
from headscarp.pipeline.training.model import TrainedModel
from headscarp.pipeline.verification.counts import count_range

TableRows = list[dict[str, Any]]  # those of one of the CSV files, with None for an empty cell
_ASSETS_SHOWN = 20
_WETTER = 1.05  # times the most in training; a sample misses the very peak of a storm


@dataclass(frozen=True)
class StormSummary:
    """When the storm starts and ends, unless it is an undated what-if; and where its rain is known from."""

    start: datetime | None
    end: datetime | None
    source: str


@dataclass(frozen=True)
class RainSummary:
    """One rain factor in millimetres: its mean over the land, its most, and its most in the training storms."""

    mean: float
    most: float
    most_seen: float


@dataclass(frozen=True)
class ExposureSummary:
    """How many assets there are, and how many have no forecast; the reach in metres; and the most exposed."""

    count: int
    unknown: int
    reach_m: float
    first: TableRows

    @classmethod
    def of(cls, assets: pd.DataFrame, reach_m: float) -> ExposureSummary:
        """The summary of assets.csv."""
        ranked = assets.dropna(subset="rank")
        return cls(len(assets), len(assets) - len(ranked), reach_m, _rows_of(ranked.head(_ASSETS_SHOWN)))


@dataclass(frozen=True)
class IncidentsSummary:
    """The incidents on flagged land, elsewhere, and without a score; the misses' median metres to flagged land; each."""

    hits: int
    misses: int
    unknown: int
    median_miss_m: float | None
    each: TableRows

    @classmethod
    def of(cls, incidents: pd.DataFrame) -> IncidentsSummary:
        """The summary of incidents.csv."""
        outcome = incidents["outcome"]
        missed_by_m = incidents["distance_m"][outcome == "miss"].dropna()
        return cls(
            hits=int((outcome == "hit").sum()),
            misses=int((outcome == "miss").sum()),
            unknown=int((outcome == "unknown").sum()),
            median_miss_m=float(missed_by_m.median()) if len(missed_by_m) else None,
            each=_rows_of(incidents),
        )


@dataclass(frozen=True)
class ForecastMetrics:
    """Every figure of a forecast. Shares are of the assessed land; `counted` says what the expected count is of."""

    name: str | None
    area: AreaSummary
    storm: StormSummary
    counted: str
    expected_landslides: float
    expected_range: tuple[int, int] | None
    flagged_share: float
    unknown_share: float
    unlike_training_share: float
    classes: list[ClassSummary]
    alert: Alert
    rain_mm: dict[str, RainSummary]
    wetter_than_seen_share: float
    far_km: int
    far_from_gauges_share: float | None
    gauges: TableRows
    assets: ExposureSummary | None
    incidents: IncidentsSummary | None

    @classmethod
    def of(
        cls,
        name: str | None,
        grid: Grid,
        model: TrainedModel,
        units: MappingUnits,
        period: Period,
        storm: Storm,
        overview: RainOverview,
        distribution: ScoreDistribution,
        totals: MapTotals,
        assets: ExposureSummary | None,
        incidents: IncidentsSummary | None,
    ) -> ForecastMetrics:
        """Gather the figures of a finished forecast."""
        known_mm, most_seen_mm = overview.known_mm, np.array(list(model.wettest_mm.values()))
        rain_mm = {
            factor: RainSummary(float(mm.mean()), float(mm.max()), model.wettest_mm[factor])
            for factor, mm in zip(model.rain_names, known_mm, strict=True)
        }
        is_wetter_than_seen = (known_mm > _WETTER * most_seen_mm[:, None]).any(axis=0)
        _, flagged_share = distribution.shares_of_assessed([model.alert_score])
        gauges = storm.gauge_table()
        return cls(
            name=name,
            area=AreaSummary.of(grid, distribution.assessed_cells),
            storm=StormSummary(period.start, period.end, storm.description),
            counted=units.counted,
            expected_landslides=totals.expected_landslides,
            expected_range=count_range(totals.expected_landslides, model.count_factor),
            flagged_share=flagged_share,
            unknown_share=distribution.unknown_share,
            unlike_training_share=totals.unlike_training_share,
            classes=summarise_classes(model.breaks, distribution.shares_of_assessed(model.breaks)),
            alert=Alert.of(model),
            rain_mm=rain_mm,
            wetter_than_seen_share=float(is_wetter_than_seen.mean()),
            far_km=FAR_KM,
            far_from_gauges_share=overview.far_share,
            gauges=[] if gauges is None else _rows_of(gauges),
            assets=assets,
            incidents=incidents,
        )


def _rows_of(table: pd.DataFrame) -> TableRows:
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))
