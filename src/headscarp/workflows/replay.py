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
from headscarp.pipeline.study.loading import checked
from headscarp.rain.windows import When, parse_window
from headscarp.report.storms import write_replay_report
from headscarp.result import Result

_TABLE = "replay.csv"


@checked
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
    """Forecast each of some past days, and count hits and false alarms against reported incidents.

    A day has an alert if enough of the land is flagged, that is, in the run's alert class or above. Its outcome is
    "hit" (an alert and incidents), "miss" (incidents only), "false alarm" (an alert only), "quiet" (neither) or, if its
    rain is not known, "unknown". docs/storm-desk.md has an example.

    Parameters
    ----------
    run : str or Path
        The folder of a `run` whose study had rain.
    out : str or Path
        The folder to write in. Earlier results there are replaced only once the new ones are complete.
    start, end : str, date or datetime
        The first day and the last, in the study's local time. They may span at most 366 days.
    incidents : str or Path
        A vector file or table of reported landslides, with their days.
    incident_date : str, optional
        The incidents' field with the day or time, if its name is unusual.
    keep : mapping of str to sequence, optional
        Use only the incidents with these values, by field, as in ``{"type": ["slide", "flow"]}``.
    rain : str, Path or a sequence of them, optional
        Files of gauge records. By default the run's records are read again.
    stations : str or Path, optional
        A table or vector file with the coordinates of gauges that the run does not know.
    window_days : int, default 3
        Each day is scored from the rain of this many days that end with it, from 1 to 30.
    alert_share : float, default 0.01
        The least share of the land flagged that makes an alert, above 0 and at most 1.
    threads : int, optional
        How many threads to use. The default is all cores. It changes no result.
    **records
        How to read gauge records where they differ from the run's: the keys of a study's [rain], such as `unit`,
        `timezone` and `stamps`. docs/rain.md lists them.

    Returns
    -------
    Result
        Its `metrics` count the days by outcome (`outcomes`), and the incidents on flagged land (`hits`) and elsewhere
        (`misses`). The folder has report.html, metrics.json and replay.csv, whose rows are `day`, `outcome`,
        `flagged_share`, `incidents`, `hits`, `misses` and the number of `gauges` used.

    Raises
    ------
    HeadscarpError
        If the run had no rain, `rain` is a raster, or the incidents have no dates.
    """
    if not (1 <= window_days <= 30 and 0 < alert_share <= 1):
        raise StudyError("`window_days=` must be from 1 to 30 days, and `alert_share=` above 0 and at most 1.")
    saved = SavedRun.open_for_storms(run)
    study, incident_file = saved.site.study, parse_source(incidents)
    rain_input = choose_rain(study, saved.known_gauges, rain, stations, records)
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
