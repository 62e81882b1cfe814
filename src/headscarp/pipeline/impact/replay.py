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
#: Every outcome that a day can have.
OUTCOMES = (*_OUTCOME_OF.values(), "unknown")
_LAND_CELLS = 200_000  # on a lattice, to measure the share flagged


@dataclass(frozen=True)
class ReplayDay:
    """One day of a replay. It is also a row of replay.csv.

    Where the rain is unknown, so is all that follows from it: `flagged_share`, `hits` and `misses` are None.

    Attributes
    ----------
    day : datetime
        The midnight at which the day starts, in local standard time.
    outcome : {"hit", "miss", "false alarm", "quiet", "unknown"}
        A day with incidents is a hit if it had an alert, wherever they lay, and otherwise a miss. A day without any is
        a false alarm if it had an alert, and otherwise quiet. A day whose rain is unknown is "unknown".
    flagged_share : float or None
        The share of all the land, from 0 to 1, that reached the alert score. It is measured on up to 200,000 evenly
        spread cells.
    incidents : int
        The number of that day's incidents on assessed land.
    hits, misses : int or None
        How many of them lay on a flagged cell, and how many did not, whether or not the day had an alert.
    gauges : int
        The number of rain gauges that were used.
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
    """A model, ready to score any day's rain at the incidents and on a lattice of cells over the land.

    Attributes
    ----------
    model : TrainedModel
        A model with rain factors.
    units : MappingUnits
        The units that it scores.
    rows, columns : ndarray of int, shape (cells,)
        The cell of each incident, followed by those of the lattice.
    score : callable
        From rain in mm, of shape (rain factors, cells), to the scores of those cells.
    incident_days : ndarray of datetime64, shape (incidents,)
        The day of each incident; NaT where the map has no data.
    """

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
        """Look up the static factors once, for all the days.

        Parameters
        ----------
        model : TrainedModel
            A model with rain factors.
        units : MappingUnits
            The units that it scores.
        scorer : Scorer
            That model and the area, as known before the first day.
        incidents : geopandas.GeoDataFrame
            Dated incidents, from `read_incidents`.
        grid : Grid
            The grid of the run's maps.
        backdrop : Backdrop
            The run's backdrop, whose land gives the lattice.

        Returns
        -------
        Replay
        """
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
        """Score each day from the rain of the days that end with it.

        Parameters
        ----------
        days : sequence of datetime
            The midnight at which each day starts, in local standard time.
        rain : RainSource
            The gauge records.
        window_days : int
            How many days of rain make a day's storm, counting the day itself.
        alert_share : float
            A day has an alert if at least this share of the land, from 0 to 1, is flagged.

        Returns
        -------
        list of ReplayDay
            In the order of `days`.
        """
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
