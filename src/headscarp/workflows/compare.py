"""Models x ratios x costs x ways of verifying, with the default recipe and slope alone beside them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import StudyError
from headscarp.core.tasks import run_tasks, stage
from headscarp.factors import Factor
from headscarp.factors.terrain import terrain_names
from headscarp.io.tables import write_csv
from headscarp.rain.windows import parse_window
from headscarp.report.comparison import write_comparison_report
from headscarp.sampling import Samples
from headscarp.sampling.lattice import Lattice
from headscarp.study import Recipe, Study, load_study
from headscarp.study.loading import validated
from headscarp.study.recipes import RECIPES
from headscarp.study.schema import CompareSection
from headscarp.verification.audit import ENOUGH_LANDSLIDES
from headscarp.verification.trials import Trial, measures, plan_trials
from headscarp.workflows.job import Result, describe_area, describe_samples, job
from headscarp.workflows.learners import build_learner
from headscarp.workflows.prepare import Prepared, prepare

DEFAULT, SLOPE = "default", "slope alone"
Row = dict[str, Any]


def compare(
    study: Study | str | Path,
    out: str | Path,
    *,
    estimators: Mapping[str, Any] | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **choices: Any,
) -> Result:
    """Fit and test every combination, and write comparison.csv and a report. An interrupted comparison resumes.

    Keywords are those of the study's [compare]: `models`, `ratios`, `costs`, `verifications` and `test_from`.
    `estimators` adds any scikit-learn classifiers, by name.
    """
    study = study if isinstance(study, Study) else load_study(study)
    plan = validated(CompareSection, study.compare.model_dump(exclude_defaults=True) | choices)
    paper = study.recipe if study.recipe.algorithm != "ground" else study.recipe_named("cost-sensitive")
    if not plan.models and not estimators:
        raise StudyError("Name at least one model to compare.")
    default = replace(RECIPES["default"], seed=paper.seed)
    with job("compare", out, ("comparison.csv",), study.sources(), threads, scheduler=scheduler, cached=True) as work:
        if (
            study.units_source() or (study.units.kind or paper.units) != "cell"
        ):  # the rule for deposits is one for cells
            paper = replace(paper, min_slope_deg=0)
        data = prepare(study, work.workspace, work.notes, _covering(paper, default, max(plan.ratios)))
        test_from = parse_window(plan.test_from, plan.test_from)[0] if plan.test_from else None
        trials = plan_trials(data.samples, tuple(plan.verifications), test_from, paper.seed, work.notes)
        if not trials:
            raise StudyError(f"None of those verifications is possible: {work.notes[-1].text}.")
        if (count := data.samples.landslides_per_period().sum()) < ENOUGH_LANDSLIDES:
            work.notes.add("warning", data.inventory.name, f"{count} landslides are too few to tell models apart")
        models = dict.fromkeys(plan.models) | dict(estimators or {})
        shown = {trial.period: data.samples.periods[trial.period] for trial in trials if trial.period is not None}
        lattice = Lattice.over(data.area, data.stack, data.rain, shown, work.workspace) if shown else None
        contest = _Contest(
            data, paper, default, plan, models, lattice, [trial for trial in trials if trial.period is not None]
        )
        settings = {
            "recipe": asdict(paper),
            "compare": plan.model_dump(),
            "estimators": repr(estimators),
            "study": study.model_dump(mode="json"),
        }
        key = work.key(repr(settings))
        entries = [(trial, model, ratio) for trial in trials for model in models for ratio in plan.ratios]
        entries += [(trial, DEFAULT, 0) for trial in trials]
        work.notes.tally(
            "read",
            "an interrupted comparison",
            sum(work.workspace.remembers((key, index)) for index in range(len(entries))),
            "finished part",
        )
        parts = run_tasks(
            lambda index: work.workspace.remember(
                lambda: (key, index), lambda: contest.enter(*entries[index]), lasting=False
            ),
            range(len(entries)),
            "Comparing",
            anywhere=True,
        )
        table = pd.DataFrame([row for part in parts for row in part["rows"]])
        write_csv(table.round(5), work.folder / "comparison.csv")
        figures = {
            "name": study.name,
            "area": describe_area(data.area.grid, data.area.land_cells),
            "samples": describe_samples(data.samples),
        }
        metrics = work.record(
            figures | {"factors": _columns(data.samples, paper), "rows": len(table), "settings": settings}
        )
        with stage("Writing the report"):
            write_comparison_report(
                work.folder / "report.html", metrics, table, [item for part in parts for item in part["maps"]], lattice
            )
    return Result(Path(out), metrics)


def _covering(paper: Recipe, default: Recipe, ratio: float) -> Recipe:
    """A recipe whose factors and samples serve both, so that they are made once."""
    joined: dict[str, Any] = {
        key: tuple(dict.fromkeys([*getattr(default, key), *getattr(paper, key)]))
        for key in ("terrain", "scales_m", "rain")
    }
    return replace(
        paper,
        history=paper.history or "auto",
        unit_detail=True,
        maps="",
        training="all",
        ratio=ratio,
        background=default.background,
        **joined,
    )


def _columns(samples: Samples, recipe: Recipe) -> list[str]:
    """The sampled factors that a recipe would have made itself."""
    own = {
        *terrain_names(recipe.terrain, recipe.scales_m),
        *recipe.rain,
        "slope",
        "ndvi",
        *["stream_distance"] * recipe.streams,
    }

    def is_wanted(factor: Factor) -> bool:
        name = factor.of or factor.name
        if factor.origin == "history":
            return recipe.history is True or bool(recipe.history and not name.startswith(("imax", "rte")))
        return name in own or (factor.origin == "study" and bool(re.search(recipe.maps, name, re.IGNORECASE)))

    return [factor.name for factor in samples.factors if is_wanted(factor) and (recipe.unit_detail or not factor.of)]


@dataclass(frozen=True)
class _Contest:
    data: Prepared
    paper: Recipe
    default: Recipe
    plan: CompareSection
    models: dict[Any, Any]
    lattice: Lattice | None
    mappable: Sequence[Trial]

    def enter(self, trial: Trial, model: str, ratio: float) -> dict[str, list[Row]]:
        """All rows and maps for one model at one ratio in one trial; or for the two baselines at every ratio."""
        return {"rows": self._baselines(trial), "maps": []} if model == DEFAULT else self._ladder(trial, model, ratio)

    def _tests(self, samples: Samples, trial: Trial, ratio: float) -> dict[str, Samples]:
        steep = samples.is_landslide & (samples.column("slope") > self.paper.min_slope_deg)
        return {
            name: samples.where(rows).at_ratio(ratio, self.paper.min_slope_deg, self.paper.seed)
            for name, rows in trial.tests.items()
            if (steep & rows).any() and (~samples.is_landslide & rows).any()
        }

    def _ladder(self, trial: Trial, model: Any, ratio: float) -> dict[str, list[Row]]:
        samples, rows, maps = self.data.samples.with_factors(_columns(self.data.samples, self.paper)), [], []
        tests = self._tests(samples, trial, ratio)
        recipe = replace(
            self.paper, algorithm=model if self.models[model] is None else "forest", ratio=ratio, cost="auto"
        )
        learner = replace(
            build_learner(recipe, samples.factors, self.models[model]), across_periods=trial.verification == "time"
        )
        costs = sorted({1.0, *self.plan.costs})
        learner.estimator.set_params(ladder=costs)
        train = samples.where(trial.train).at_ratio(ratio, self.paper.min_slope_deg, self.paper.seed)
        chosen = learner.fit(train)
        for cost in costs:
            same = cost == chosen.cost_ or recipe.cost_form == "threshold"
            fitted = chosen if same else replace(learner, estimator=learner.estimator.set_params(cost=cost)).fit(train)
            for name, test in tests.items():
                found = measures(fitted.predict_proba(test.values)[:, 1], test.is_landslide, chosen.threshold_for(cost))
                rows.append(_row(trial, name, model, ratio, cost, cost == chosen.cost_) | found)
            if (
                self.lattice
                and model == next(iter(self.models))
                and cost in (1, chosen.cost_)
                and self._is_mapped(trial, ratio)
            ):
                picture = self.lattice.classes(fitted, samples.factors, trial.period or 0)
                shown = samples.periods[trial.period or 0].name
                maps.append(_row(trial, shown, model, ratio, cost, cost == chosen.cost_) | {"classes": picture})
        return {"rows": rows, "maps": maps}

    def _is_mapped(self, trial: Trial, ratio: float) -> bool:
        """Every ratio forward in time (or else on the random split), and the outer ratios for each event."""
        if trial.verification == "event":
            return ratio in (min(self.plan.ratios), max(self.plan.ratios))
        return any(trial is other for other in [other for other in self.mappable if other.verification != "event"][-1:])

    def _baselines(self, trial: Trial) -> list[Row]:
        samples, rows = self.data.samples.with_factors(_columns(self.data.samples, self.default)), []
        train = samples.where(trial.train)
        fitted = build_learner(self.default, samples.factors).fit(train)
        cut = _best_cut(train.column("slope"), train.is_landslide) / 90
        for ratio in self.plan.ratios:
            for name, test in self._tests(samples, trial, ratio).items():
                for model, score, threshold in (
                    (DEFAULT, fitted.predict_proba(test.values)[:, 1], 0.5),
                    (SLOPE, test.column("slope") / 90, cut),
                ):
                    rows.append(
                        _row(trial, name, model, ratio, None, False) | measures(score, test.is_landslide, threshold)
                    )
        return rows


def _row(trial: Trial, test: str, model: str, ratio: float, cost: float | None, chosen: bool) -> Row:
    return {
        "model": model,
        "ratio": ratio,
        "cost": cost,
        "verification": trial.verification,
        "train": trial.name,
        "test": test,
        "optimistic": trial.is_optimistic(test),
        "cost_chosen_in_training": chosen,
    }


def _best_cut(values: Array, is_landslide: Array) -> float:
    """The value that best separates the classes in training."""
    cuts = np.quantile(values, np.linspace(0, 1, 101))
    below = [np.searchsorted(np.sort(values[rows]), cuts) / rows.sum() for rows in (~is_landslide, is_landslide)]
    return float(cuts[np.argmax(below[0] - below[1])])
