"""Gather what a run has learned: the figures for metrics.json, and what later maps need to know."""

from dataclasses import asdict
from typing import Any

import numpy as np

from headscarp.core.store import Workspace
from headscarp.factors.rain import UniformRainfall
from headscarp.models import CostSensitive
from headscarp.models.calibration import Calibration
from headscarp.models.envelope import Envelope
from headscarp.sampling import Samples
from headscarp.study import Recipe, Study
from headscarp.verification import HeldOut
from headscarp.verification.counts import count_factor
from headscarp.verification.importance import drawn, importances, related_groups, response
from headscarp.verification.reliability import reliability
from headscarp.workflows.job import describe_area, describe_samples
from headscarp.workflows.mapping import describe_classes
from headscarp.workflows.prepare import Prepared
from headscarp.workflows.saved import About, map_hashes

_CURVES, _ORDINARY_ROWS = 6, 100


def reference_storm(samples: Samples) -> UniformRainfall | None:
    """Uniform rain that brings about as many landslides as the average storm did: the root mean square, rounded."""
    weight, rain = (
        samples.weight * ~samples.is_landslide,
        [factor.name for factor in samples.factors if factor.kind == "rain"],
    )
    mm = {name: float(f"{np.sqrt(np.average(samples.column(name) ** 2, weights=weight)):.2g}") for name in rain}
    return UniformRainfall(mm) if mm else None


def envelope_of(samples: Samples) -> Envelope:
    """A gap in one of the study's own maps is unlike the training data; one in history is usual."""
    is_category = [factor.kind == "category" for factor in samples.factors]
    is_map = [factor.origin == "study" and factor.kind != "rain" for factor in samples.factors]
    return Envelope.of(samples.values, is_category, is_map)


def of_tests(samples: Samples, tests: dict[str, HeldOut]) -> dict[str, Any]:
    space = tests.get("space")
    ranked = importances(samples, space, related_groups(samples)) if space else []
    return {
        "verification": {name: test.summary for name, test in tests.items()},
        "reliability": reliability(samples, space) if space else None,
        "importance": ranked,
        "responses": [response(samples, space, row.factors[0]) for row in ranked[:_CURVES] if space and row.loss > 0],
    }


def about_model(
    study: Study,
    recipe: Recipe,
    data: Prepared,
    model: Any,
    envelope: Envelope,
    tests: dict[str, HeldOut],
    breaks: Any,
    workspace: Workspace,
) -> About:
    samples, space, storm = data.samples, tests.get("space"), reference_storm(data.samples)
    rows = space.rows if space else slice(None)
    is_landslide, weight = samples.is_landslide[rows], samples.weight[rows]
    scores = space.scores if space else model.predict_proba(samples.values)[:, 1]
    signed = np.where(is_landslide, weight / weight[is_landslide].sum(), -weight / weight[~is_landslide].sum())
    best_break = max(breaks, key=lambda start: signed[scores >= start].sum())  # most caught for least land
    census = model.predict_proba(data.census.values)[:, 1], data.census.weight
    ordinary = samples.values[drawn(samples, False, _ORDINARY_ROWS, np.random.default_rng(0))]
    maps, tiles = map_hashes(study, workspace)
    return About(
        study=study,
        recipe=recipe,
        factors=list(samples.factors),
        grid=(tuple(data.area.grid.transform)[:6], data.area.grid.shape),
        units=data.ground.units.count if data.ground.units else 0,
        unit_area_m2=data.ground.units.min_area_m2 if data.ground.units else None,
        map_hashes=maps,
        tile_hashes=tiles,
        ground_known_from=data.stack.last_change,
        breaks=breaks,
        alert_score=model.threshold_ if isinstance(model, CostSensitive) else best_break,
        calibration=Calibration.fit(scores, is_landslide, weight, None if space else 1).summing_to(
            float(samples.weight @ samples.is_landslide), *census
        ),
        envelope=envelope,
        groups=related_groups(samples),
        ordinary=np.where(np.isnan(ordinary), None, ordinary).tolist(),  # type: ignore[call-overload]
        reference_mm=dict(storm.mm) if storm else {},
        wettest_mm={name: float(samples.column(name).max()) for name in (storm.mm if storm else ())},
        count_factor=count_factor(tests["storm"].summary.folds) if "storm" in tests else None,
        gauge_places=dict(zip(data.gauges.network.names, data.gauges.points.tolist(), strict=True))
        if data.gauges
        else {},
    )


def of_run(
    study: Study, data: Prepared, about: About, tests: dict[str, HeldOut], shares: list[float]
) -> dict[str, Any]:
    settings = study.model_dump(mode="json", exclude_none=True)
    return {
        "name": study.name,
        "area": describe_area(data.area.grid, data.area.land_cells),
        "units": about.units,
        "samples": describe_samples(data.samples),
        "classes": describe_classes(about.breaks, shares, _caught(shares, tests.get("space"))),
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
    return list(np.abs(np.diff(np.interp(1 - np.cumsum([0, *shares]), np.linspace(0, 1, len(curve)), curve))))
