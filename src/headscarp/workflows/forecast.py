"""Map one storm with a saved run. Nothing is refitted."""

from pathlib import Path
from typing import Any

from headscarp.core.errors import StudyError
from headscarp.core.tasks import stage
from headscarp.inventory import Period
from headscarp.inventory.reading import Keep
from headscarp.io.inputs import Paths, sources_of
from headscarp.io.source import parse_source
from headscarp.io.tables import write_csv
from headscarp.pipeline.factors.stack import LATEST
from headscarp.pipeline.impact.assets import rank_assets
from headscarp.pipeline.impact.incidents import check_incidents, read_incidents
from headscarp.pipeline.mapping.backdrop import Backdrop
from headscarp.pipeline.mapping.rain_overview import RainOverview
from headscarp.pipeline.mapping.rasters import MAPS, write_maps
from headscarp.pipeline.rainfall.choice import choose_rain
from headscarp.pipeline.rainfall.source import Scaled
from headscarp.pipeline.rainfall.what_if import WhatIf
from headscarp.pipeline.runs.job import open_job
from headscarp.pipeline.runs.metrics.forecast import ExposureSummary, ForecastMetrics, IncidentsSummary
from headscarp.pipeline.runs.saved import SavedRun
from headscarp.pipeline.study.loading import checked
from headscarp.rain.windows import NoRainError, When, parse_window
from headscarp.report.storms import write_forecast_report
from headscarp.result import Result


@checked
def forecast(
    run: str | Path,
    out: str | Path,
    *,
    start: When | None = None,
    end: When | None = None,
    rain: Paths | None = None,
    stations: str | Path | None = None,
    total_mm: float | None = None,
    wettest_day_mm: float | None = None,
    scale: float = 1,
    assets: Paths | None = None,
    reach_m: float = 100,
    incidents: str | Path | None = None,
    incident_date: str | None = None,
    keep: Keep | None = None,
    report: bool = True,
    threads: int | None = None,
    **records: Any,
) -> Result:
    """Map the landslides to expect from one storm, with a saved run.

    Nothing is refitted, and the run's class breaks and alert class are kept. Land of that class or above is "flagged".
    The rain is that of the run's own gauge records, of `rain`, or a uniform `total_mm`. docs/tutorial.md has a worked
    example, and docs/storm-desk.md says how to use forecasts through a season.

    Parameters
    ----------
    run : str or Path
        The folder of a `run` whose study had rain.
    out : str or Path
        The folder to write in. Earlier results there are replaced only once the new ones are complete.
    start, end : str, date or datetime, optional
        The storm, in the study's local time, as "2025-07-28" or "2025-07-28 14:00". A bare date as `end` includes that
        day. Both are needed, except with `total_mm`.
    rain : str, Path or a sequence of them, optional
        Files of gauge records, or one raster of the storm's total in mm. By default the run's records are read again.
    stations : str or Path, optional
        A table or vector file with the coordinates of gauges that the run does not know.
    total_mm : float, optional
        In place of `rain`, a what-if storm: this many mm everywhere, from `start` to `end` or else in 24 hours.
    wettest_day_mm : float, optional
        The what-if storm's wettest 24 hours, in mm. By default it is the total times the square root of a day's share
        of the duration.
    scale : float, default 1
        A factor on the rain, above 0 and at most 10.
    assets : str, Path or a sequence of them, optional
        Vector files or tables of villages, roads or other assets, to rank by the highest score within `reach_m`.
    reach_m : float, default 100
        How far from an asset slopes count, in metres, up to 10,000.
    incidents : str or Path, optional
        A vector file or table of reported landslides, to count as hits or misses. If they are dated, only those during
        the storm count.
    incident_date : str, optional
        The incidents' field with the day or time, if its name is unusual.
    keep : mapping of str to sequence, optional
        Use only the incidents with these values, by field, as in ``{"type": ["slide", "flow"]}``.
    report : bool, default True
        Whether to write report.html and its figures.
    threads : int, optional
        How many threads to use. The default is all cores. It changes no result.
    **records
        How to read gauge records where they differ from the run's: the keys of a study's [rain], such as `unit`,
        `timezone` and `stamps`. docs/rain.md lists them.

    Returns
    -------
    Result
        Its `metrics` include `expected_landslides`, their likely `expected_range`, and the `flagged_share` of the land.
        The folder has susceptibility.tif, classes.tif, probability.tif and applicability.tif, as for `run`, and
        metrics.json. These tables are there when they apply:

        - gauges.csv: `station`, `x`, `y`, the share of hours `known`, `status`, whether it was `used`, its
          `last_report`, and its rain in mm.
        - assets.csv: `rank`, `name`, `file`, `row`, `class`, and the `highest_score`, `expected_landslides` and
          `flagged_share` within reach.
        - incidents.csv: `time` if they are dated, `x`, `y`, `score`, `outcome` (hit, miss or unknown) and
          `distance_m` to flagged land.
        - units.csv, for slope units or other polygons: `unit`, `score`, `class` and `probability`.

    Raises
    ------
    HeadscarpError
        If the run had no rain, the arguments do not describe one storm, or too little of the storm's rain is known.

    See Also
    --------
    replay : Forecast each day of a past season.
    """
    saved = SavedRun.open_for_storms(run)
    model, study = saved.model, saved.site.study
    _check_arguments(start, end, total_mm, wettest_day_mm, scale, reach_m)
    what_if = None if total_mm is None else WhatIf(total_mm, wettest_day_mm)
    rain_input = choose_rain(study, saved.known_gauges, rain, stations, records, what_if)
    window = parse_window(start, end, rain_input.local_zone) if start and end else None
    period = Period("rain", *window) if window else Period("rain")
    asset_files = sources_of(assets)
    incident_files = [parse_source(incidents)] if incidents else []
    sources = [*saved.sources(), *rain_input.files, *asset_files, *incident_files]

    with open_job("forecast", out, MAPS, sources, threads, parent_run=saved.folder) as job:
        folder, workspace, notes, grid = job.folder, job.workspace, job.notes, saved.grid()

        # Rain
        try:
            storm = Scaled(rain_input.open(grid, workspace, notes), scale).during(period, model.rain_names, notes)
        except NoRainError as error:
            raise NoRainError(
                f"{error}\nChoose a `start=` and `end=` for which they have amounts, give other records with `rain=`, "
                "or use `total_mm=`."
            ) from None
        backdrop = Backdrop.open(saved.folder, grid)
        overview = RainOverview.of(storm, backdrop)
        gauges = storm.gauge_table()
        if gauges is not None:
            write_csv(gauges, folder / "gauges.csv")

        # Maps
        units = saved.units(workspace)
        scorer = saved.scorer(units, period.start or LATEST, workspace, notes)
        scores = scorer.map(units.summarise_rain(storm.field))
        totals = write_maps(folder, scores, model, units)
        units.write_forecast(folder, scores.bands, model)

        # Impact
        exposure = outcomes = None
        if asset_files:
            ranked = rank_assets(asset_files, reach_m, scores, model, units, notes)
            write_csv(ranked, folder / "assets.csv")
            exposure = ExposureSummary.of(ranked, reach_m)
        if incident_files:
            offset_s = rain_input.local_offset_s
            reported = read_incidents(incident_files[0], incident_date, keep, window, offset_s, grid, notes)
            judged = check_incidents(reported, scores, model.alert_score)
            write_csv(judged, folder / "incidents.csv")
            outcomes = IncidentsSummary.of(judged)

        # Report
        metrics = ForecastMetrics.of(
            study.name, grid, model, units, period, storm, overview, scores.distribution(), totals, exposure, outcomes
        )
        record = job.record(metrics)
        if report:
            with stage("Writing the report"):
                write_forecast_report(folder, record, backdrop, scores, overview)
    return Result(Path(out), record.json)


def _check_arguments(
    start: When | None,
    end: When | None,
    total_mm: float | None,
    wettest_day_mm: float | None,
    scale: float,
    reach_m: float,
) -> None:
    has_window = bool(start and end)
    if not has_window and (start is not None or end is not None or total_mm is None):
        raise StudyError("Give the storm's `start=` and `end=`.")
    if wettest_day_mm is not None and total_mm is None:
        raise StudyError("`wettest_day_mm=` goes with `total_mm=`.")
    if not (0 < scale <= 10 and 0 <= reach_m <= 10_000):
        raise StudyError("`scale=` must be above 0 and at most 10, and `reach_m=` from 0 to 10,000 m.")
