"""Score past days one by one, and hold each against that day's incidents."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import geopandas as gpd
import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.tasks import run_tasks
from headscarp.inventory import Period
from headscarp.pipeline.mapping.backdrop import Backdrop
from headscarp.pipeline.mapping.scorer import Scorer
from headscarp.pipeline.mapping_units.base import MappingUnits
from headscarp.pipeline.rainfall.source import RainSource
from headscarp.pipeline.training.model import TrainedModel
from headscarp.rain.windows import NoRainError

# By whether a day had an alert, and whether it had incidents.
_OUTCOME_OF = {(True, True): "hit", (False, True): "miss", (True, False): "false alarm", (False, False): "quiet"}
OUTCOMES = (*_OUTCOME_OF.values(), "unknown")
_LAND_CELLS = 200_000  # on a lattice, to measure the share flagged


@dataclass(frozen=True)
class ReplayDay:
    """One day: its outcome, the share of land flagged, its incidents on and off flagged land, and the gauges used.

    Where the rain is unknown, so is all that follows from it.
    """

    day: datetime
    outcome: str
    flagged_share: float | None
    incidents: int
    hits: int | None
    misses: int | None
    gauges: int


@dataclass(frozen=True)
class Replay:
    """A model, ready to score a day's rain at each incident and then on a lattice over the land."""

    model: TrainedModel
    units: MappingUnits
    rows: Array
    columns: Array
    score: Callable[[Array], Array]
    incident_days: Array  # NaT where the map has no data

    @classmethod
    def of(
        cls,
        model: TrainedModel,
        units: MappingUnits,
        scorer: Scorer,
        incidents: gpd.GeoDataFrame,
        grid: Grid,
        backdrop: Backdrop,
    ) -> "Replay":
        """Score the static factors once, for all the days."""
        at_incidents = np.floor(grid.locate(incidents["x"].to_numpy(), incidents["y"].to_numpy())).astype(np.int64)
        land = np.array(backdrop.land_cells())
        lattice = land[:, :: math.ceil(land.shape[1] / _LAND_CELLS)]
        rows, columns = np.hstack([at_incidents, lattice])
        score = scorer.at_cells(rows, columns)
        no_rain = np.zeros((len(model.rain_names), rows.size), np.float32)
        is_assessed = np.isfinite(score(no_rain)[: len(incidents)])
        incident_days = incidents["start"].dt.floor("D").where(is_assessed).to_numpy()
        return cls(model, units, rows, columns, score, incident_days)

    @property
    def unassessed_incidents(self) -> int:
        """How many incidents lie where the map has no data, and so are not counted."""
        return int(np.isnat(self.incident_days).sum())

    def days(self, days: Sequence[datetime], rain: RainSource, window_days: int, alert_share: float) -> list[ReplayDay]:
        """Score each day from the rain of the days that end with it. It has an alert if enough land is flagged."""
        return run_tasks(lambda day: self._day(day, rain, window_days, alert_share), days, "Replaying")

    def _day(self, day: datetime, rain: RainSource, window_days: int, alert_share: float) -> ReplayDay:
        is_today = self.incident_days == day
        incident_count = int(is_today.sum())
        window = Period(f"{day:%F}", day - timedelta(days=window_days - 1), day + timedelta(days=1))
        try:
            storm = rain.during(window, self.model.rain_names, Notes())  # a note for each day would bury the others
        except NoRainError:
            return ReplayDay(day, "unknown", None, incident_count, None, None, gauges=0)
        rain_mm = self.units.summarise_rain(storm.field).at(self.rows, self.columns)
        is_flagged = self.score(rain_mm) >= self.model.alert_score
        at_incidents, on_lattice = np.split(is_flagged, [self.incident_days.size])
        flagged_share = float(on_lattice.mean())
        has_alert = flagged_share >= alert_share
        outcome = _OUTCOME_OF[has_alert, incident_count > 0]
        hits = int(at_incidents[is_today].sum())
        gauges = 0 if storm.gauges is None else int(storm.gauges["used"].sum())
        return ReplayDay(day, outcome, round(flagged_share, 5), incident_count, hits, incident_count - hits, gauges)
