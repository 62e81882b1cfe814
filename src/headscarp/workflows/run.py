"""The main job: from a study to a verified susceptibility map."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from headscarp.core.store.workspace import TILE_SIZE
from headscarp.core.tasks import stage
from headscarp.io.tables import write_csv
from headscarp.pipeline.mapping.backdrop import Backdrop
from headscarp.pipeline.mapping.calibration import calibrate, envelope_of, reference_storm
from headscarp.pipeline.mapping.rasters import MAPS, write_maps
from headscarp.pipeline.mapping.scorer import scorer_for
from headscarp.pipeline.mapping.uncertainty import write_uncertainty
from headscarp.pipeline.preparation.data import TrainingData, prepare
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.runs.job import open_job
from headscarp.pipeline.runs.metrics.run import RunMetrics
from headscarp.pipeline.runs.saved import MODEL_FILE, SavedRun
from headscarp.pipeline.runs.site import Site
from headscarp.pipeline.study import Study
from headscarp.pipeline.study.loading import as_study
from headscarp.pipeline.training.learner import Learner
from headscarp.pipeline.verification.verify import verify
from headscarp.pipeline.verification.years import YearByYear, year_by_year
from headscarp.report.run import write_run_report
from headscarp.result import Result


def run(
    study: Study | str | Path,
    out: str | Path,
    *,
    estimator: Any = None,
    threads: int | None = None,
    tile_size: int = TILE_SIZE,
    scheduler: str | None = None,
) -> Result:
    """Fit, verify and map a study, and write the results to a folder.

    Earlier results there are replaced only once the new ones are complete. Neither `threads` (all cores by
    default), `tile_size` (in cells) nor a Dask `scheduler` changes any result. Any scikit-learn classifier can stand
    in as the `estimator`, but then no model file is written.
    """
    study = as_study(study)
    names, sources = (*MAPS, MODEL_FILE), study.sources()
    with open_job(
        "run", out, names, sources, threads, tile_size=tile_size, scheduler=scheduler, keeps_cache=True
    ) as job:
        folder, workspace, notes = job.folder, job.workspace, job.notes

        # Files -> factors -> samples
        data = prepare(plan(study, study.recipe), workspace, notes)
        units, storm = data.factors.units, reference_storm(data.samples)

        # Verification, with a model for each fold
        learner = Learner.for_run(study.recipe, data.samples, estimator, notes)
        verified = verify(learner, data.samples, units.can_fail_again, notes)
        uncertainty = write_uncertainty(folder, verified.fold_models, data.factors, storm, workspace)

        # The model of all the samples
        data = data.with_history_settled(notes)
        learner = replace(learner, tries_history=False)
        with stage("Fitting"):
            fitted = learner.fit(data.samples)
        envelope = envelope_of(data.samples)
        years = year_by_year(learner, data.samples)

        # Maps. A user's own estimator has no key, since nothing tells whether it has changed.
        key = partial(job.key, study.model_dump_json()) if estimator is None else None
        scorer = scorer_for(fitted, envelope, data.factors, workspace, key=key)
        scores = scorer.map(storm)
        distribution = scores.distribution()
        model = calibrate(fitted, envelope, distribution.breaks(data.recipe.classes), data, verified)
        totals = write_maps(folder, scores, model, units)
        units.write_run(folder, scores.bands, model, data.table, data.samples)
        _write_tables(folder, data, years)

        # What later jobs need
        backdrop = Backdrop.of(data.factors.area.dem)
        backdrop.save(folder)
        scorer.save(folder)
        if estimator is None:
            SavedRun(folder, model, Site.of(study, data, workspace)).write()

        # Report
        record = job.record(RunMetrics.of(study, data, model, verified, years, distribution, totals))
        with stage("Writing the report"):
            landslides = data.observed.inventory.shapes
            write_run_report(folder, record, backdrop, scores, uncertainty, landslides, units, years.outcomes)
    return Result(Path(out), record.json)


def _write_tables(folder: Path, data: TrainingData, years: YearByYear) -> None:
    if data.observed.gauges:
        write_csv(data.observed.gauges.coverage.round({"coverage": 4}), folder / "gauges.csv")
    if years.skill:
        write_csv(pd.DataFrame(years.skill).round(4), folder / "years.csv")
