"""The main job: from a study to a verified susceptibility map."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.factors.rain import UniformRainfall
from headscarp.io.tables import write_csv
from headscarp.models import GroundModel, TriggerModel
from headscarp.models.calibration import Calibration
from headscarp.models.file import SavedModel
from headscarp.report import write_run_report
from headscarp.report.classes import LEGEND
from headscarp.report.maps import Backdrop
from headscarp.sampling import Samples
from headscarp.store.workspace import TILE_SIZE
from headscarp.study import Recipe, Study, load_study
from headscarp.tasks import stage
from headscarp.verification import HeldOut, fit, verify
from headscarp.verification.counts import count_factor
from headscarp.workflows import mapping
from headscarp.workflows.job import Result, describe_area, job
from headscarp.workflows.prepare import Prepared, prepare
from headscarp.workflows.saved import GROUND, HILLSHADE, MODEL, About


def run(
    study: Study | str | Path, out: str | Path, *, threads: int | None = None, tile_size: int = TILE_SIZE
) -> Result:
    """Fit, verify and map a study, and write the results to a folder.

    Earlier results there are replaced only once the new ones are complete. Neither `threads` (all cores by
    default) nor `tile_size` (in cells) changes any result.
    """
    study = study if isinstance(study, Study) else load_study(study)
    with job("run", out, (*mapping.MAPS, MODEL), study.sources(), threads, tile_size) as work:
        data = prepare(study, work.workspace, work.notes)
        model = build_model(study.recipe, data.samples)
        held_out = verify(model, data.samples, work.notes, study.recipe.seed)
        with stage("Fitting"):
            model = fit(model, data.samples)

        reference = _reference_storm(data.samples)
        scores = mapping.score_cells(model.ground_ if reference else model, data.area, data.stack, work.workspace)
        backdrop = Backdrop.of(data.area.dem)
        if reference:
            mapping.write_raster(work.folder / GROUND, scores, "Ground score, before rain")
            backdrop.save(work.folder / HILLSHADE)
            scores = mapping.add_rain(model, scores.band, UniformRainfall(reference), scores.grid, work.workspace)
        cumulative = mapping.cumulative_cells(scores)
        about = _about(study, data, model, held_out, mapping.class_breaks(cumulative), reference)
        expected = mapping.write_maps(work.folder, scores, about.breaks, about.calibration)
        SavedModel(model, about.model_dump(mode="json")).save(work.folder / MODEL)
        if data.gauges:
            write_csv(data.gauges.table.round({"coverage": 4}), work.folder / "gauges.csv")

        shares = mapping.class_shares(cumulative, about.breaks)
        metrics = work.record(_figures(study, data, about, held_out, shares) | {"expected_landslides": expected})
        with stage("Writing the report"):
            write_run_report(work.folder / "report.html", metrics, backdrop, scores, data.samples)
    return Result(Path(out), metrics)


def build_model(recipe: Recipe, samples: Samples) -> Any:
    ground = GroundModel(
        recipe.trees,
        min_samples_leaf=recipe.min_leaf,
        categorical_features=[index for index, factor in enumerate(samples.factors) if factor.kind == "category"],
        n_jobs=1,  # folds and tiles already fill the threads
        random_state=recipe.seed,
    )
    return TriggerModel(ground, samples.rain_columns) if samples.rain_columns else ground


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
    return About(
        study=study,
        ground_known_from=data.stack.last_change,
        factors=list(samples.factors),
        recipe=study.recipe,
        breaks=breaks,
        alert_class=2
        + int(np.argmax([signed[scores >= start].sum() for start in breaks])),  # most caught for least land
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
        "samples": _describe_samples(data.samples),
        "verification": {name: test.summary for name, test in held_out.items()},
        "classes": mapping.describe_classes(about.breaks, shares, _caught(shares, held_out.get("space"))),
        "alert": {"class": LEGEND[about.alert_class - 1][0], "score": about.alert_score},
        "calibration": about.calibration,
        "reference_storm_mm": about.reference_mm,
        "factors": about.factors,
        "settings": settings | {"model": settings["model"] | asdict(study.recipe)},
    }


def _describe_samples(samples: Samples) -> dict[str, Any]:
    periods = []
    for number, (period, count) in enumerate(
        zip(samples.periods, samples.landslides_per_period().tolist(), strict=True)
    ):
        ground = samples.where((samples.period == number) & ~samples.slid)
        rain = [factor.name for factor in samples.factors if factor.kind == "rain" and ground.unit.size]
        periods.append(
            asdict(period)
            | {"landslides": count, "mean_rain_mm": {name: float(ground.column(name).mean()) for name in rain}}
        )
    return {
        "landslides": sum(period["landslides"] for period in periods),
        "landslide_rows": int(samples.slid.sum()),
        "background_rows": int((~samples.slid).sum()),
        "periods": periods,
    }


def _caught(shares: list[float], space: HeldOut | None) -> list[float] | None:
    """Each class's share of unseen landslides, read off the success curve at its share of the land."""
    if space is None:
        return None
    curve = space.summary.model.success_curve
    return list(-np.diff(np.interp(1 - np.cumsum([0, *shares]), np.linspace(0, 1, len(curve)), curve)))
