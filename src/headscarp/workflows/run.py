"""The main job: from a study to a verified susceptibility map."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.factors.rain import UniformRainfall
from headscarp.io.geotiff import write_cog
from headscarp.io.tables import write_csv
from headscarp.models import CostSensitive, TriggerModel
from headscarp.models.calibration import Calibration
from headscarp.models.file import SavedModel
from headscarp.report import write_run_report
from headscarp.report.maps import Backdrop
from headscarp.sampling import Samples
from headscarp.store.workspace import TILE_SIZE
from headscarp.study import Study, load_study
from headscarp.tasks import stage
from headscarp.verification import HeldOut, verify
from headscarp.verification.counts import count_factor
from headscarp.workflows import mapping
from headscarp.workflows.job import Result, describe_area, describe_samples, job
from headscarp.workflows.learners import build_learner
from headscarp.workflows.prepare import Prepared, prepare
from headscarp.workflows.saved import GROUND, HILLSHADE, MODEL, About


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
        data = prepare(study, work.workspace, work.notes)
        learner = build_learner(study.recipe, data.samples.factors, estimator)
        held_out = verify(learner, data.samples, work.notes, study.recipe.seed)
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
        about = _about(study, data, model, held_out, mapping.class_breaks(cumulative, study.recipe.classes), reference)
        expected = mapping.write_maps(work.folder, scores, about.breaks, about.calibration)
        if estimator is None:
            SavedModel(model, about.model_dump(mode="json")).save(work.folder / MODEL)
        if data.gauges:
            write_csv(data.gauges.table.round({"coverage": 4}), work.folder / "gauges.csv")

        shares = mapping.class_shares(cumulative, about.breaks)
        metrics = work.record(
            _figures(study, data, about, held_out, shares)
            | {"expected_landslides": expected, "cost": getattr(model, "cost_", None)}
        )
        with stage("Writing the report"):
            write_run_report(work.folder / "report.html", metrics, backdrop, scores, data.samples)
    return Result(Path(out), metrics)


def _reference_storm(samples: Samples) -> dict[str, float]:
    """Uniform rain that brings about as many landslides as the average storm did: the root mean square, rounded."""
    ground = samples.where(~samples.slid)
    rain = [factor.name for factor in samples.factors if factor.kind == "rain"]
    return {name: float(f"{np.sqrt(np.average(ground.column(name) ** 2, weights=ground.weight)):.2g}") for name in rain}


def _about(
    study: Study, data: Prepared, model: Any, held_out: dict[str, HeldOut], breaks: Any, reference: dict[str, float]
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
        recipe=study.recipe,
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
