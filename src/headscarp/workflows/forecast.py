"""Map one storm with a saved run. Nothing is refitted: the storm is added to the run's ground score."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError
from headscarp.core.store import TiledArray
from headscarp.core.tasks import stage
from headscarp.factors.rain import ScaledRainfall
from headscarp.factors.units import UnitRainfall, Units
from headscarp.inventory.reading import Keep
from headscarp.io.source import parse_source
from headscarp.io.tables import write_csv
from headscarp.rain.windows import When, parse_window
from headscarp.report.classes import classify
from headscarp.report.maps import Backdrop
from headscarp.report.storms import write_forecast_report
from headscarp.study.loading import checked
from headscarp.terrain import Distance
from headscarp.verification.counts import count_range
from headscarp.workflows import incoming, mapping, places
from headscarp.workflows.incoming import Paths, Storm
from headscarp.workflows.job import Result, describe_area, job, rows_of
from headscarp.workflows.saved import HILLSHADE, About

FAR_KM = 20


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
    """Forecast the storm from `start` to `end`, and write the results to a folder.

    The rain is that of the run's own records; or of `rain`, which is gauge records or one raster of the total; or a
    uniform `total_mm`. `scale` multiplies it. Other keywords (`unit`, `timezone`, ...) say how to read the records.
    `assets` are ranked by the ground within `reach_m`. `incidents`, filtered by `keep`, are counted as hits or misses.
    """
    saved = incoming.open_storm_run(run)
    about, files = saved.about, incoming.sources_of(rain)
    _check_options(start, end, bool(files), total_mm, wettest_day_mm, scale, reach_m)
    raster = incoming.rain_raster(files)
    settings = None if raster or total_mm is not None else incoming.gauge_settings(saved, files, stations, records)
    if settings is None and (records or stations):
        raise StudyError(
            f"`{next(iter(records), 'stations')}` is not an option for a rain raster or a what-if, which are in mm."
        )
    zone = next((section.local_zone for section in (settings, about.study.rain) if section), None)
    window = parse_window(start, end, zone) if start and end else None
    asset_files, incident_files = incoming.sources_of(assets), [parse_source(incidents)] if incidents else []
    inputs = [
        *saved.sources(),
        *(incoming.gauge_sources(settings) if settings else files),
    ]

    with job(
        "forecast", out, mapping.MAPS, [*inputs, *asset_files, *incident_files], threads, lender=saved.folder
    ) as work:
        grid, notes = saved.grid, work.notes
        if settings and window:
            storm = incoming.from_gauges(
                saved, incoming.saved_gauges(saved, settings, grid, notes), window, grid, notes
            )
        elif raster and window:
            storm = incoming.from_raster(saved, raster, window, grid, work.workspace, notes)
        else:
            storm = incoming.what_if(saved, total_mm or 0, wettest_day_mm, window, notes)
        if scale != 1:
            storm = replace(
                storm, source=f"{storm.source}, times {scale:g}", rainfall=ScaledRainfall(storm.rainfall, scale)
            )

        saved.warn_if_blind_to_rain(notes)
        units = saved.units(work.workspace)
        rainfall, chance = (
            UnitRainfall(storm.rainfall, units) if units else storm.rainfall,
            mapping.chance_of(about.calibration, units),
        )
        scores = saved.scores(rainfall, window[0] if window else datetime.max, work.workspace, notes)
        totals = mapping.write_maps(work.folder, scores, about.breaks, chance)
        cumulative, land = mapping.cumulative_cells(scores), scores.counts["land"]
        shares = [share * cumulative[-1] / land for share in mapping.class_shares(cumulative, about.breaks)]

        if units:
            write_csv(_unit_scores(units, scores, about), work.folder / "units.csv")
        tables = {} if storm.gauges is None else {"gauges": storm.gauges.round({"x": 1, "y": 1, "known": 3})}
        if asset_files:
            tables["assets"] = places.rank_assets(asset_files, reach_m, scores, about, chance, notes)
        if incident_files:
            reported = places.read_incidents(
                incident_files[0], incident_date, keep, window, grid, notes, settings or about.study.rain
            )
            tables["incidents"] = places.check_incidents(reported, scores, about)
        for name, table in tables.items():
            write_csv(table, work.folder / f"{name}.csv")

        backdrop = Backdrop.open(saved.source(HILLSHADE))
        rain_mm, far = _overview(storm, backdrop, backdrop.step(grid))
        figures = {
            "name": about.study.name,
            "area": describe_area(grid, land),
            "storm": {"start": window and window[0], "end": window and window[1], "source": storm.source},
            "counted": "failed units" if units else "landslides",
            **totals,
            "expected_range": count_range(totals["expected_landslides"], about.count_factor),
            "flagged_share": mapping.class_shares(cumulative, [about.alert_score])[1] * cumulative[-1] / land,
            "unknown_share": 1 - cumulative[-1] / land,
            "classes": mapping.describe_classes(about.breaks, shares),
            "alert": about.alert,
            **_describe_rain(rain_mm, far, backdrop, about),
            "gauges": rows_of(tables["gauges"]) if "gauges" in tables else [],
            "assets": places.describe_assets(tables["assets"], reach_m) if asset_files else None,
            "incidents": places.describe_incidents(tables["incidents"]) if incident_files else None,
        }
        metrics = work.record(figures)
        if report:
            with stage("Writing the report"):
                write_forecast_report(work.folder, metrics, backdrop, scores, rain_mm[0], far)
    return Result(Path(out), metrics)


def _check_options(
    start: When | None,
    end: When | None,
    has_rain: bool,
    total_mm: float | None,
    wettest_day_mm: float | None,
    scale: float,
    reach_m: float,
) -> None:
    if (start is None) != (end is None) or (start is None and total_mm is None):
        raise StudyError("Give the storm's `start=` and `end=`.")
    if total_mm is not None and has_rain:
        raise StudyError("Give either `rain=` or `total_mm=`, not both.")
    if wettest_day_mm is not None and total_mm is None:
        raise StudyError("`wettest_day_mm=` goes with `total_mm=`.")
    if not (0 < scale <= 10 and 0 <= reach_m <= 10_000):
        raise StudyError("`scale=` must be above 0 and at most 10, and `reach_m=` from 0 to 10,000 m.")


def _unit_scores(units: Units, scores: TiledArray, about: About) -> pd.DataFrame:
    """To be joined to the run's units.gpkg."""
    score = units.means(scores.band)[:, 0]
    columns = {
        "score": score,
        "class": np.where(np.isnan(score), np.nan, classify(score, about.breaks)),
        "probability": about.calibration.chance(score),
    }
    return pd.DataFrame({"unit": np.arange(1, units.count + 1)} | columns).astype({"class": "Int64"}).round(6)


def _overview(storm: Storm, backdrop: Backdrop, step: int) -> tuple[Array, Array | None]:
    """The rain on the backdrop's land, and which of it is far from any gauge."""
    rows, columns = np.nonzero(~np.isnan(backdrop.light))
    rain_mm = np.full((len(storm.rainfall.factors), *backdrop.grid.shape), np.nan, np.float32)
    rain_mm[:, rows, columns] = storm.rainfall.at(rows * step, columns * step)
    if storm.gauges is None:
        return rain_mm, None
    working = shapely.points(storm.gauges.loc[storm.gauges["used"], ["x", "y"]].to_numpy())
    return rain_mm, (Distance(working, backdrop.grid).on(backdrop.grid) > FAR_KM * 1000) & ~np.isnan(backdrop.light)


def _describe_rain(rain_mm: Array, far: Array | None, backdrop: Backdrop, about: About) -> dict[str, Any]:
    known, seen = rain_mm[:, ~np.isnan(rain_mm[0])], np.array(list(about.wettest_mm.values()))
    if not known.size:
        raise DataError("The rain does not cover the land of the run's area.\nCheck the raster given with `rain=`.")
    return {
        "rain_mm": {
            name: {"mean": float(mm.mean()), "most": float(mm.max()), "most_seen": most}
            for (name, most), mm in zip(about.wettest_mm.items(), known, strict=True)
        },
        "wetter_than_seen_share": float((known > 1.05 * seen[:, None]).any(axis=0).mean()),
        "far_km": FAR_KM,
        "far_from_gauges_share": None if far is None else float(far.sum() / np.isfinite(backdrop.light).sum()),
    }
