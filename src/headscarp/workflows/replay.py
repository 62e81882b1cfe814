"""Forecast each of some past days, and count hits and false alarms against reported incidents."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError
from headscarp.core.tasks import run_tasks
from headscarp.factors.rain import GaugeRainfall
from headscarp.factors.units import UnitRainfall
from headscarp.inventory.reading import Keep
from headscarp.io.source import parse_source
from headscarp.io.tables import write_csv
from headscarp.rain.windows import NoRainError, When, parse_window
from headscarp.report.maps import Backdrop
from headscarp.report.storms import write_replay_report
from headscarp.workflows import incoming, places
from headscarp.workflows.incoming import Paths
from headscarp.workflows.job import Result, job, rows_of
from headscarp.workflows.saved import HILLSHADE

OUTCOMES = ("hit", "miss", "false alarm", "quiet", "unknown")
_LAND_CELLS = 200_000  # on a lattice, to measure the share flagged


def replay(
    run: str | Path,
    out: str | Path,
    *,
    start: When,
    end: When,
    incidents: str | Path,
    incident_date: str | None = None,
    keep: Keep | None = None,
    rain: Paths | None = None,
    stations: str | Path | None = None,
    window_days: int = 3,
    alert_share: float = 0.01,
    threads: int | None = None,
    **records: Any,
) -> Result:
    """Score each day from the rain of the `window_days` that end with it, and write replay.csv and a report.

    A day has an alert if at least `alert_share` of the land is flagged. The other options are those of `forecast`.
    """
    if not (1 <= window_days <= 30 and 0 < alert_share <= 1):
        raise StudyError("`window_days=` must be from 1 to 30 days, and `alert_share=` above 0 and at most 1.")
    saved = incoming.open_storm_run(run)
    about, reports = saved.about, parse_source(incidents)
    if incoming.rain_raster(incoming.sources_of(rain)):
        raise StudyError("A replay needs gauge records, since a raster has only one total.")
    settings = incoming.gauge_settings(saved, incoming.sources_of(rain), stations, records)
    first, last = parse_window(start, end, settings.local_zone)
    days = pd.date_range(first.date(), last - timedelta(hours=1))
    inputs = [*saved.sources(), reports, *incoming.gauge_sources(settings)]

    with job("replay", out, ("replay.csv",), inputs, threads, lender=saved.folder) as work:
        grid, names = saved.grid, list(about.reference_mm)
        gauges = incoming.saved_gauges(saved, settings, grid, work.notes)
        reported = places.read_incidents(
            reports, incident_date, keep, (days[0], days[-1] + timedelta(days=1)), grid, work.notes, settings
        )
        if "start" not in reported:
            raise DataError(
                f"A replay needs the day of each incident in {reports.name}.\nName that field with `incident_date=`."
            )
        cells = np.floor(grid.locate(reported["x"].to_numpy(), reported["y"].to_numpy())).astype(np.int64)
        backdrop = Backdrop.open(saved.source(HILLSHADE))
        land = np.array(np.nonzero(~np.isnan(backdrop.light))) * backdrop.step(grid)
        cells = np.hstack([cells, land[:, :: -(-land.shape[1] // _LAND_CELLS)]])
        saved.warn_if_blind_to_rain(work.notes)
        units = saved.units(work.workspace)
        score = saved.scorer(cells[0], cells[1], first, work.workspace, work.notes)
        on_land = np.isfinite(score(np.zeros((len(names), cells.shape[1]), np.float32))[: len(reported)])
        work.notes.tally("left out", reports.name, (~on_land).sum(), "incident", "where the map has no data")
        incident_days = reported["start"].dt.floor("D").where(on_land).to_numpy()

        def one_day(day: datetime) -> dict[str, Any]:
            try:
                fell = gauges.during(day - timedelta(days=window_days - 1), day + timedelta(days=1), names).gauges
            except NoRainError:
                return {"day": day, "outcome": "unknown", "incidents": int((incident_days == day).sum()), "gauges": 0}
            fallen = GaugeRainfall(names, fell, grid)
            rain_mm = (UnitRainfall(fallen, units) if units else fallen).at(*cells)
            flagged = score(rain_mm) >= about.alert_score
            at_incidents, on_lattice = np.split(flagged, [incident_days.size])
            return {
                "day": day,
                **_judge(at_incidents[incident_days == day], on_lattice.mean(), alert_share),
                "gauges": int(fell["used"].sum()),
            }

        columns = ["day", "outcome", "flagged_share", "incidents", "hits", "misses", "gauges"]
        table = pd.DataFrame(run_tasks(one_day, list(days), "Replaying"), columns=columns).astype(
            {"hits": "Int64", "misses": "Int64"}
        )
        write_csv(table.assign(day=days.strftime("%F")), work.folder / "replay.csv")
        figures = {
            "name": about.study.name,
            "window_days": window_days,
            "alert_share": alert_share,
            "outcomes": {outcome: int((table["outcome"] == outcome).sum()) for outcome in OUTCOMES},
            "hits": int(table["hits"].sum()),
            "misses": int(table["misses"].sum()),
            "days": rows_of(table),
        }
        metrics = work.record(figures)
        write_replay_report(work.folder / "report.html", metrics)
    return Result(Path(out), metrics)


def _judge(flagged: Array, share: float, alert_share: float) -> dict[str, Any]:
    """A day's outcome, from whether each of its incidents was flagged and from the share of land that was."""
    outcome = OUTCOMES[2 * (flagged.size == 0) + (share < alert_share)]
    return {
        "outcome": outcome,
        "flagged_share": round(float(share), 5),
        "incidents": flagged.size,
        "hits": flagged.sum(),
        "misses": (~flagged).sum(),
    }
