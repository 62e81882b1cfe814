"""Forecast each of some past days, and count hits and false alarms against reported incidents."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from headscarp.core.errors import DataError, StudyError
from headscarp.inventory.reading import Keep
from headscarp.io.inputs import Paths
from headscarp.io.source import parse_source
from headscarp.io.tables import write_csv
from headscarp.pipeline.impact.incidents import read_incidents
from headscarp.pipeline.impact.replay import Replay
from headscarp.pipeline.mapping.backdrop import Backdrop
from headscarp.pipeline.rainfall.choice import choose_rain
from headscarp.pipeline.runs.job import open_job
from headscarp.pipeline.runs.metrics.replay import ReplayMetrics
from headscarp.pipeline.runs.saved import SavedRun
from headscarp.rain.windows import When, parse_window
from headscarp.report.storms import write_replay_report
from headscarp.result import Result

_TABLE = "replay.csv"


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
    saved = SavedRun.open_for_storms(run)
    study, incident_file = saved.site.study, parse_source(incidents)
    rain_input = choose_rain(study.rain, saved.known_gauges, rain, stations, records)
    if not rain_input.is_series:
        raise StudyError("A replay needs gauge records, since a raster has only one total.")
    first, last = parse_window(start, end, rain_input.local_zone)
    days = list(pd.date_range(first.date(), last - timedelta(hours=1)))
    whole_days = days[0], days[-1] + timedelta(days=1)
    sources = [*saved.sources(), incident_file, *rain_input.files]

    with open_job("replay", out, [_TABLE], sources, threads, parent_run=saved.folder) as job:
        workspace, notes, grid = job.workspace, job.notes, saved.grid()

        # Rain and incidents
        rain_source = rain_input.open(grid, workspace, notes)
        reported = read_incidents(
            incident_file, incident_date, keep, whole_days, rain_input.local_offset_s, grid, notes
        )
        if "start" not in reported:
            raise DataError(
                f"A replay needs the day of each incident in {incident_file.name}.\n"
                "Name that field with `incident_date=`."
            )

        # Scores, day by day
        units = saved.units(workspace)
        scorer = saved.scorer(units, first, workspace, notes)
        ready = Replay.of(saved.model, units, scorer, reported, grid, Backdrop.open(saved.folder, grid))
        notes.tally("left out", incident_file.name, ready.unassessed_incidents, "incident", "where the map has no data")
        judged = ready.days(days, rain_source, window_days, alert_share)

        # Report
        metrics = ReplayMetrics.of(study.name, window_days, alert_share, judged)
        write_csv(metrics.table(), job.folder / _TABLE)
        record = job.record(metrics)
        write_replay_report(job.folder, record)
    return Result(Path(out), record.json)
