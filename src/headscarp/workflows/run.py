"""The main job: from a study to a verified susceptibility map."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from headscarp.models import GroundModel
from headscarp.models.file import SavedModel
from headscarp.notes import Notes
from headscarp.report import write_run_report
from headscarp.report.classes import LEGEND
from headscarp.sampling import Samples
from headscarp.store import Workspace, results_folder
from headscarp.store.workspace import TILE_SIZE
from headscarp.study import Recipe, Study, load_study
from headscarp.tasks import stage, using_threads
from headscarp.verification import Verification, fit, verify
from headscarp.workflows.mapping import class_breaks, class_shares, cumulative_cells, score_cells, write_maps
from headscarp.workflows.prepare import prepare
from headscarp.workflows.record import Result, describe_area, input_files, write_metrics

_OUTPUTS = ("susceptibility.tif", "classes.tif", "classes.qml", "model.headscarp", "report.html", "metrics.json")


def run(
    study: Study | str | Path, out: str | Path, *, threads: int | None = None, tile_size: int = TILE_SIZE
) -> Result:
    """Fit, verify and map a study, and write the results to a folder.

    Earlier results there are replaced only once the new ones are complete. Neither `threads` (all cores by
    default) nor `tile_size` (in cells) changes any result.
    """
    study = study if isinstance(study, Study) else load_study(study)
    inputs, recipe, notes = input_files(study.sources()), study.recipe, Notes()
    with results_folder(Path(out), _OUTPUTS, inputs) as (folder, scratch), using_threads(threads), threadpool_limits(1):
        workspace = Workspace(scratch, tile_size)
        data = prepare(study, workspace, notes)
        model = _model(recipe, data.samples)
        verification = verify(model, data.samples, notes, recipe.seed)
        with stage("Fitting"):
            model = fit(model, data.samples)
        scores = score_cells(model, data.area, data.stack, workspace)
        cumulative = cumulative_cells(scores)
        breaks = class_breaks(cumulative)
        write_maps(folder, scores, breaks)
        factors = [asdict(factor) for factor in data.samples.factors]
        SavedModel(model, {"factors": factors, "breaks": breaks, "recipe": asdict(recipe)}).save(
            folder / "model.headscarp"
        )
        figures = {
            "name": study.name,
            "area": describe_area(data.area),
            "samples": _describe_samples(data.samples),
            "verification": verification,
            "classes": _describe_classes(breaks, class_shares(cumulative, breaks), verification.get("space")),
            "factors": factors,
            "settings": study.model_dump(mode="json", exclude_none=True)
            | {"model": {"recipe": study.model.recipe} | asdict(recipe)},
        }
        metrics = write_metrics(folder, figures, notes, inputs)
        with stage("Writing the report"):
            write_run_report(folder / "report.html", metrics, data.area, scores, breaks, data.samples)
    return Result(Path(out), metrics)


def _model(recipe: Recipe, samples: Samples) -> GroundModel:
    return GroundModel(
        recipe.trees,
        min_samples_leaf=recipe.min_leaf,
        categorical_features=[index for index, factor in enumerate(samples.factors) if factor.kind == "category"],
        n_jobs=1,  # folds and tiles already fill the threads
        random_state=recipe.seed,
    )


def _describe_samples(samples: Samples) -> dict[str, Any]:
    counts = samples.landslides_per_period().tolist()
    return {
        "landslides": sum(counts),
        "landslide_rows": int(samples.slid.sum()),
        "background_rows": int((~samples.slid).sum()),
        "periods": [
            {"name": period.name, "landslides": count} for period, count in zip(samples.periods, counts, strict=True)
        ],
    }


def _describe_classes(breaks: list[float], shares: list[float], held_out: Verification | None) -> list[dict[str, Any]]:
    """Each class's share of unseen landslides is read off the success curve, at its share of the land."""
    caught: list[float | None] = [None] * len(LEGEND)
    if held_out:
        curve = held_out.model.success_curve
        caught = (-np.diff(np.interp(1 - np.cumsum([0, *shares]), np.linspace(0, 1, len(curve)), curve))).tolist()
    return [
        {"name": name, "colour": colour, "from_score": start, "land_share": share, "unseen_landslide_share": part}
        for (name, colour), start, share, part in zip(LEGEND, [0.0, *breaks], shares, caught, strict=True)
    ]
