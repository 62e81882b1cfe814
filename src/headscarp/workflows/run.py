"""The main job: from a study to a verified susceptibility map."""

from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headscarp.factors.rain import UniformRainfall
from headscarp.io.geotiff import write_cog
from headscarp.io.tables import write_csv
from headscarp.models import CostSensitive, TriggerModel
from headscarp.models.calibration import Calibration
from headscarp.models.file import SavedModel
from headscarp.report import write_run_report
from headscarp.report.classes import classify
from headscarp.report.maps import Backdrop
from headscarp.sampling import Samples
from headscarp.sampling.ground import look_up
from headscarp.store import TiledArray
from headscarp.store.workspace import TILE_SIZE
from headscarp.study import Recipe, Study, load_study
from headscarp.tasks import stage
from headscarp.verification import HeldOut, verify
from headscarp.verification.counts import count_factor
from headscarp.verification.learner import history_helps
from headscarp.verification.years import training_period, yearly_skill
from headscarp.workflows import mapping
from headscarp.workflows.job import Result, Work, describe_area, describe_samples, job, rows_of
from headscarp.workflows.learners import build_learner
from headscarp.workflows.prepare import Prepared, prepare
from headscarp.workflows.saved import GROUND, HILLSHADE, MODEL, UNITS, About
from headscarp.workflows.units import write_units


def run(
    study: Study | str | Path,
    out: str | Path,
    *,
    estimator: Any = None,
    threads: int | None = None,
    tile_size: int = TILE_SIZE,
) -> Result:
    """Fit, verify and map a study, and write the results to a folder.

    Earlier results there are replaced only once the new ones are complete. Neither `threads` (all cores by
    default) nor `tile_size` (in cells) changes any result. Any scikit-learn classifier can stand in as the
    `estimator`, but then no model file is written.
    """
    study = study if isinstance(study, Study) else load_study(study)
    with job("run", out, (*mapping.MAPS, MODEL), study.sources(), threads, tile_size) as work:
        recipe, data = study.recipe, prepare(study, work.workspace, work.notes)
        period = training_period(data.samples, work.notes) if recipe.training == "first year" else None
        learner = build_learner(recipe, data.samples.factors, estimator, period)
        held_out = verify(learner, data.samples, work.notes, recipe.seed, cells=data.ground.units is None)
        if recipe.history == "auto" and any(factor.origin == "history" for factor in data.samples.factors):
            helps = history_helps(data.samples)
            work.notes.add(
                "read",
                "history",
                "it is used, since it helps in later periods" if helps else "it shows no clear gain, so it is not used",
            )
            recipe, data = (recipe, data) if helps else (replace(recipe, history=False), data.without_history())
            learner = replace(build_learner(recipe, data.samples.factors, estimator), tries_history=False)
        with stage("Fitting"):
            model = learner.fit(data.samples)

        reference, backdrop = _reference_storm(data.samples), Backdrop.of(data.area.dem)
        storm = UniformRainfall(reference) if reference else None
        if storm and isinstance(model, TriggerModel):
            ground = mapping.score_cells(model.ground_, data.area, data.stack, work.workspace)
            write_cog(work.folder / GROUND, ground.grid, ground.band, "Ground score, before rain")
            scores = mapping.add_rain(model, ground.band, storm, ground.grid, work.workspace)
        else:
            scores = mapping.score_cells(model, data.area, data.stack, work.workspace, rain=storm)
        if storm:
            backdrop.save(work.folder / HILLSHADE)
        cumulative = mapping.cumulative_cells(scores)
        about = _about(
            study, recipe, data, model, held_out, mapping.class_breaks(cumulative, study.recipe.classes), reference
        )
        expected = mapping.write_maps(
            work.folder, scores, about.breaks, mapping.chance_of(about.calibration, data.ground.units)
        )
        if data.ground.units:
            _write_units(work, data, scores, about)
        if estimator is None:
            SavedModel(model, about.model_dump(mode="json")).save(work.folder / MODEL)
        if data.gauges:
            write_csv(data.gauges.table.round({"coverage": 4}), work.folder / "gauges.csv")

        shares = mapping.class_shares(cumulative, about.breaks)
        years, outcomes = pd.DataFrame(), {}
        if period is not None:
            plain = [factor for factor in data.samples.factors if factor.origin != "history"]
            rows, flags = yearly_skill(learner, build_learner(recipe, plain, estimator, period), data.samples)
            write_csv((years := pd.DataFrame(rows)).round(4), work.folder / "years.csv")
            if data.ground.units:
                outcomes = {
                    data.samples.periods[year].name: backdrop.outcomes(data.ground.units, *found)
                    for year, found in flags.items()
                }
        metrics = work.record(
            _figures(study, data, about, held_out, shares)
            | {"expected_landslides": expected, "years": rows_of(years), "cost": getattr(model, "cost_", None)}
        )
        with stage("Writing the report"):
            write_run_report(work.folder / "report.html", metrics, backdrop, scores, data.samples, outcomes)
    return Result(Path(out), metrics)


def _write_units(work: Work, data: Prepared, scores: TiledArray, about: About) -> None:
    units, outlines, grid = data.ground.units, data.ground.outlines, scores.grid
    assert units is not None
    assert outlines is not None
    known = units.layout.cells > 0
    cells = np.divmod(units.layout.cell[known], grid.shape[1])
    score = scores.at(*cells)
    values = look_up(
        data.stack.at, work.workspace.tiles(grid), *cells, np.full(known.sum(), datetime.max, "datetime64[us]")
    )
    columns = {"score": score, "class": classify(score, about.breaks), "probability": about.calibration.chance(score)}
    columns["failures"] = (
        pd.Series(data.samples.unit[data.samples.slid])
        .value_counts()
        .reindex(units.layout.cell[known], fill_value=0)
        .to_numpy()
    )
    for factor, column in zip(data.stack.factors, values.T, strict=True):
        columns.setdefault(
            factor.name,
            np.array([*factor.classes, None])[np.nan_to_num(column, nan=-1).astype(int)] if factor.classes else column,
        )
    with stage("Writing the units"):
        write_units(work.folder / "units.gpkg", outlines(), columns, known)
        write_cog(
            work.folder / UNITS,
            grid,
            lambda tile: np.nan_to_num(units.labels.band(tile) + 1, nan=-1).astype(np.int32),
            "Unit",
            whole=True,
        )


def _reference_storm(samples: Samples) -> dict[str, float]:
    """Uniform rain that brings about as many landslides as the average storm did: the root mean square, rounded."""
    ground = samples.where(~samples.slid)
    rain = [factor.name for factor in samples.factors if factor.kind == "rain"]
    return {name: float(f"{np.sqrt(np.average(ground.column(name) ** 2, weights=ground.weight)):.2g}") for name in rain}


def _about(
    study: Study,
    recipe: Recipe,
    data: Prepared,
    model: Any,
    held_out: dict[str, HeldOut],
    breaks: Any,
    reference: dict[str, float],
) -> About:
    samples, space = data.samples, held_out.get("space")
    tested = samples.where(space.rows) if space else samples
    scores = space.scores if space else model.predict_proba(samples.values)[:, 1]
    signed = np.where(
        tested.slid,
        *(sign * tested.weight / tested.weight[rows].sum() for sign, rows in ((1, tested.slid), (-1, ~tested.slid))),
    )
    best_break = max(breaks, key=lambda start: signed[scores >= start].sum())  # most caught for least land
    return About(
        study=study,
        grid=(tuple(data.area.grid.transform)[:6], data.area.grid.shape),
        ground_known_from=data.stack.last_change,
        factors=list(samples.factors),
        recipe=recipe,
        units=data.ground.units.count if data.ground.units else 0,
        breaks=breaks,
        alert_score=model.threshold_ if isinstance(model, CostSensitive) else best_break,
        calibration=Calibration.fit(scores, tested.slid, tested.weight, None if space else 1).summing_to(
            float(samples.weight @ samples.slid), model.predict_proba(data.census.values)[:, 1], data.census.weight
        ),
        reference_mm=reference,
        wettest_mm={name: float(samples.column(name).max()) for name in reference},
        count_factor=count_factor(held_out["storm"].summary.folds) if "storm" in held_out else None,
        gauge_places=dict(zip(data.gauges.network.names, data.gauges.points.tolist(), strict=True))
        if data.gauges
        else {},
    )


def _figures(
    study: Study, data: Prepared, about: About, held_out: dict[str, HeldOut], shares: list[float]
) -> dict[str, Any]:
    settings = study.model_dump(mode="json", exclude_none=True)
    return {
        "name": study.name,
        "area": describe_area(data.area.grid, data.area.land_cells),
        "samples": describe_samples(data.samples),
        "verification": {name: test.summary for name, test in held_out.items()},
        "classes": mapping.describe_classes(about.breaks, shares, _caught(shares, held_out.get("space"))),
        "units": about.units,
        "alert": about.alert,
        "calibration": about.calibration,
        "reference_storm_mm": about.reference_mm,
        "factors": about.factors,
        "settings": settings | {"model": settings["model"] | asdict(study.recipe)},
    }


def _caught(shares: list[float], space: HeldOut | None) -> list[float] | None:
    """Each class's share of unseen landslides, read off the success curve at its share of the land."""
    if space is None:
        return None
    curve = space.summary.model.success_curve
    return list(-np.diff(np.interp(1 - np.cumsum([0, *shares]), np.linspace(0, 1, len(curve)), curve)))
