from dataclasses import replace

import pandas as pd
import pytest
from helpers import command, write_study
from helpers.watershed import with_paper_recipe
from sklearn.naive_bayes import GaussianNB

import headscarp
from headscarp.core.store import Workspace
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.study.recipes import Recipe

SMALL = {"models": ["forest", "logistic"], "ratios": [1, 4], "costs": [1, 20]}


def test_a_comparison_has_every_fit_and_test(wide_study, tmp_path):
    paper = with_paper_recipe(wide_study)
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
    study, entered, remember = write_study(folder, inventory='date = "year"'), [], Workspace.remember
    whole = headscarp.compare(study, folder / "whole", threads=1, **SMALL).table("comparison")

    def counted(workspace, key, compute, **options):
        def enter():
            entered.append(1)
            if len(entered) in (10, 20):
                raise KeyboardInterrupt
            return compute()

        return remember(workspace, key, enter, **options)

    monkeypatch.setattr(Workspace, "remember", counted)
    for costs in ([1, 7], SMALL["costs"]):
        with pytest.raises(KeyboardInterrupt):
            headscarp.compare(study, folder / "out", threads=1, **SMALL | {"costs": costs})
    pd.testing.assert_frame_equal(
        headscarp.compare(study, folder / "out", threads=1, **SMALL).table("comparison"), whole
    )
    assert len(entered) - 20 == 8 * 5 - 9


def test_the_default_in_a_comparison_gets_only_its_own_factors():
    factors = [Factor(name, origin="recipe") for name in ("slope", "aspect", "stream_distance")]
    factors += [Factor(name, origin="history") for name in ("new_1y_before", "imax_1y_before")]
    factors.append(Factor("geology", "category"))
    maps = {"geology": {"path": "rock.gpkg", "kind": "category"}}
    study = headscarp.Study(area={"dem": "dem.tif"}, inventory={"path": "slides.gpkg"}, factors=maps)

    def made_by(recipe):
        return [factor.name for factor in factors if plan(study, recipe).makes(factor)]

    assert made_by(Recipe()) == ["slope", "new_1y_before", "geology"]
    assert made_by(replace(Recipe(), history=False, maps=("river",))) == ["slope"]
