"""The main job: from a study to a verified susceptibility map."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from headscarp.core.store.workspace import TILE_SIZE
from headscarp.core.tasks import stage
from headscarp.io.geotiff import write_cog
from headscarp.io.tables import write_csv
from headscarp.models.file import SavedModel
from headscarp.report.maps import Backdrop
from headscarp.report.run import write_run_report
from headscarp.study import Recipe, Study, load_study
from headscarp.verification import Learner, verify
from headscarp.verification.audit import audit
from headscarp.verification.learner import history_helps
from headscarp.verification.years import training_period, yearly_skill
from headscarp.workflows import findings, mapping
from headscarp.workflows.job import Result, Work, job, rows_of
from headscarp.workflows.learners import build_learner
from headscarp.workflows.prepare import Prepared, prepare
from headscarp.workflows.saved import GROUND, HILLSHADE, MODEL
from headscarp.workflows.unit_files import write_units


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
    study = study if isinstance(study, Study) else load_study(study)
    with job("run", out, (*mapping.MAPS, MODEL), study.sources(), threads, tile_size, scheduler, cached=True) as work:
        data = prepare(study, work.workspace, work.notes)
        period = training_period(data.samples, work.notes) if study.recipe.training == "first year" else None
        learner = build_learner(study.recipe, data.samples.factors, estimator, period)

        tests = verify(learner, data.samples, work.notes, study.recipe.seed, cells=data.ground.units is None)
        with stage("Auditing"):
            figures = findings.of_tests(data.samples, tests) | {"audit": audit(learner, data.samples, tests)}
        backdrop, storm = Backdrop.of(data.area.dem), findings.reference_storm(data.samples)
        uncertainty = None
        if "space" in tests:
            uncertainty = mapping.Mapper(data.area, data.stack, work.workspace, rain=storm).uncertainty(
                tests["space"].models
            )
            write_cog(
                work.folder / "uncertainty.tif",
                uncertainty.grid,
                lambda tile: mapping.rounded(uncertainty.band(tile)),
                "Standard error of the score",
            )

        recipe, data = _settle_history(study.recipe, data, work)
        learner = replace(build_learner(recipe, data.samples.factors, estimator, period), tries_history=False)
        with stage("Fitting"):
            model = learner.fit(data.samples)
        envelope = findings.envelope_of(data.samples)

        key = partial(work.key, study.model_dump_json()) if estimator is None else None
        scores, ground = mapping.Mapper(data.area, data.stack, work.workspace, rain=storm).storm_scores(
            model, envelope, key
        )
        if ground:
            write_cog(work.folder / GROUND, ground.grid, ground.band, "Ground score, before rain")
        cumulative = mapping.cumulative_cells(scores)
        about = findings.about_model(
            study,
            recipe,
            data,
            model,
            envelope,
            tests,
            mapping.class_breaks(cumulative, recipe.classes),
            work.workspace,
        )
        figures |= mapping.write_maps(
            work.folder, scores, about.breaks, mapping.chance_of(about.calibration, data.ground.units)
        )
        backdrop.save(work.folder / HILLSHADE)
        if data.ground.units:
            write_units(work.folder, data, scores, about, work.workspace)
        if data.gauges:
            write_csv(data.gauges.table.round({"coverage": 4}), work.folder / "gauges.csv")
        if estimator is None:
            SavedModel(model, about.model_dump(mode="json")).save(work.folder / MODEL)

        years, outcomes = _year_by_year(learner, recipe, estimator, data, backdrop, work)
        figures |= findings.of_run(study, data, about, tests, mapping.class_shares(cumulative, about.breaks))
        metrics = work.record(figures | {"years": rows_of(years), "cost": getattr(model, "cost_", None)})
        with stage("Writing the report"):
            write_run_report(work.folder, metrics, backdrop, scores, uncertainty, data.inventory.shapes, outcomes)
    return Result(Path(out), metrics)


def _settle_history(recipe: Recipe, data: Prepared, work: Work) -> tuple[Recipe, Prepared]:
    """Each test made this choice inside its own training data. The final model makes it on all."""
    if recipe.history != "auto":
        return recipe, data
    if history_helps(data.samples):
        work.notes.add("read", "history", "it is used, since it helps in later periods")
        return recipe, data
    if any(factor.origin == "history" for factor in data.samples.factors):
        work.notes.add("read", "history", "it shows no clear gain, so it is not used")
    return replace(recipe, history=False), data.without_history()


def _year_by_year(
    learner: Learner, recipe: Recipe, estimator: Any, data: Prepared, backdrop: Backdrop, work: Work
) -> tuple[pd.DataFrame, dict[str, str]]:
    """For a model of one year: its skill in each later one, and small maps of its hits and misses."""
    if learner.period is None:
        return pd.DataFrame(), {}
    plain, units = [factor for factor in data.samples.factors if factor.origin != "history"], data.ground.units
    rows, flags = yearly_skill(learner, build_learner(recipe, plain, estimator, learner.period), data.samples)
    write_csv(pd.DataFrame(rows).round(4), work.folder / "years.csv")
    return pd.DataFrame(rows), {
        data.samples.periods[year].name: backdrop.outcomes(units, *found) for year, found in flags.items() if units
    }
