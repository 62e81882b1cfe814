import numpy as np
import pandas as pd
import pytest
from helpers import command, write_study
from sklearn.naive_bayes import GaussianNB

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.workflows import compare
from headscarp.workflows.prepare import prepare

SMALL = {"models": ["forest", "logistic"], "ratios": [1, 4], "costs": [1, 20]}


@pytest.fixture(scope="module")
def paper(demo, tmp_path_factory):
    study = demo[0].with_name("paper.toml")
    text = demo[0].read_text().replace("soil_depth = ", "# ")
    study.write_text(text + '[model]\nrecipe = "cost-sensitive"\nratio = "1:4"\ncost = 20\ntrees = 20\n')
    return study


def test_the_recipe_has_the_papers_factors_and_sample(paper, tmp_path):
    samples = prepare(headscarp.load_study(paper), Workspace(tmp_path), Notes()).samples
    rows = samples.at_ratio(4, 10, 0)
    assert len(samples.factors) == 14
    assert samples.column("slope")[samples.is_landslide].min() < 10 < rows.column("slope")[rows.is_landslide].min()
    np.testing.assert_array_equal(
        np.bincount(rows.period[~rows.is_landslide]), 4 * np.bincount(rows.period[rows.is_landslide])
    )


def test_it_runs_and_forecasts(paper, tmp_path):
    run = headscarp.run(paper, tmp_path / "run")
    assert [row["from_score"] for row in run.metrics["classes"]] == [0, 0.2, 0.4, 0.6, 0.8]
    storm = {key: run.metrics["samples"]["periods"][-1][key] for key in ("start", "end")}
    forecast = headscarp.forecast(run.folder, tmp_path / "storm", **storm)
    assert forecast.metrics["flagged_share"] == pytest.approx((forecast.read() >= 0.5).mean(), abs=1e-4)
    replay = headscarp.replay(run.folder, tmp_path / "replay", incidents=paper.with_name("landslides.gpkg"), **storm)
    assert replay.metrics["hits"] + replay.metrics["misses"] > 0


def test_a_comparison_has_every_fit_and_test(paper, tmp_path):
    table = headscarp.compare(paper, tmp_path, estimators={"gauss": GaussianNB()}, **SMALL).table("comparison")
    assert set(table["model"]) == {"forest", "logistic", "gauss", "default", "slope alone"}
    groups = table.groupby(["verification", "train", "test"])
    assert (groups.size() == 2 * (3 * 2 + 2)).all()
    assert (groups["cost_chosen_in_training"].sum() == 2 * 3).all()
    assert groups.size().groupby("verification").size()[["random", "space", "event"]].tolist() == [1, 3, 9]
    forest = (
        table[(table["model"] == "forest") & (table["ratio"] == 4)]
        .groupby(["verification", "cost"])
        .mean(numeric_only=True)
    )
    assert forest["auc"]["random", 1] > forest["auc"]["space", 1] + 0.03
    assert forest["producers_accuracy_landslide"]["time", 20] > forest["producers_accuracy_landslide"]["time", 1] + 0.1
    assert "Picked on the test (optimistic)" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_undated_study_says_what_it_skips(folder):
    done = command(
        "compare", folder, "--models", "tree,bayes", "--ratios", "1:1", "--costs", 5, "--out", folder / "out"
    )
    assert done.exit_code == 0
    assert all(f"the {name} test: it needs" in done.stderr for name in ("time", "event"))


def test_an_interrupted_comparison_resumes_unless_its_inputs_changed(folder, monkeypatch):
    study, entered, enter = write_study(folder, inventory='date = "year"'), [], compare._Contest.enter
    whole = headscarp.compare(study, folder / "whole", threads=1, **SMALL).table("comparison")

    def counted(*arguments):
        entered.append(1)
        if len(entered) in (10, 20):
            raise KeyboardInterrupt
        return enter(*arguments)

    monkeypatch.setattr(compare._Contest, "enter", counted)
    for costs in ([1, 7], SMALL["costs"]):
        with pytest.raises(KeyboardInterrupt):
            headscarp.compare(study, folder / "out", threads=1, **SMALL | {"costs": costs})
    pd.testing.assert_frame_equal(
        headscarp.compare(study, folder / "out", threads=1, **SMALL).table("comparison"), whole
    )
    assert len(entered) - 20 == 8 * 5 - 9


def test_any_classifier_can_map(folder):
    result = headscarp.run(folder, folder / "out", estimator=GaussianNB())
    assert result.scores["low"]["space"] > 0.6
    assert not (folder / "out/model.headscarp").exists()


def test_a_cost_on_the_default_model_is_refused(folder):
    assert (
        "has no effect" in command("run", write_study(folder, rest="[model]\ncost = 5"), "--out", folder / "out").stderr
    )
