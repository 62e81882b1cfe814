"""The recipes of Lai and Tsai (2019) and Huang and Lu (2021), on the demo watershed."""

import geopandas as gpd
import numpy as np
import pytest
from helpers import write_study
from helpers.samples import prepared
from helpers.watershed import WIDE, with_paper_recipe

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace


def test_the_recipe_has_the_papers_factors_and_sample(short_study, tmp_path):
    paper = with_paper_recipe(short_study)
    samples = prepared(headscarp.load_study(paper), Workspace(tmp_path), Notes()).samples
    rows = samples.at_ratio(4, 10, 0)
    assert len(samples.factors) == 14
    assert samples.column("slope")[samples.is_landslide].min() < 10 < rows.column("slope")[rows.is_landslide].min()
    np.testing.assert_array_equal(
        np.bincount(rows.period[~rows.is_landslide]), 4 * np.bincount(rows.period[rows.is_landslide])
    )


def test_it_runs_and_forecasts(short_study, tmp_path):
    paper = with_paper_recipe(short_study)
    run = headscarp.run(paper, tmp_path / "run")
    assert [row["from_score"] for row in run.metrics["classes"]] == [0, 0.2, 0.4, 0.6, 0.8]
    storm = {key: run.metrics["samples"]["periods"][-1][key] for key in ("start", "end")}
    forecast = headscarp.forecast(run.folder, tmp_path / "storm", **storm)
    assert forecast.metrics["flagged_share"] == pytest.approx((forecast.read() >= 0.5).mean(), abs=1e-4)
    replay = headscarp.replay(run.folder, tmp_path / "replay", incidents=paper.with_name("landslides.gpkg"), **storm)
    assert replay.metrics["hits"] + replay.metrics["misses"] > 0


def test_the_second_papers_recipe(tmp_path):
    study = headscarp.make_demo(tmp_path / "site", shape=WIDE)  # with all its years, for the history
    run = headscarp.run(study.with_name("antecedent.toml"), tmp_path / "run")
    years = run.table("years")
    assert years.groupby("model")["factors"].first().to_dict() == {"baseline": 8, "history": 43}
    assert years["year"].iloc[0] == 2017  # outlines from 2011 show change from 2012
    assert {"accuracy", "precision", "recall", "kappa", "auc"} <= set(years)
    balanced = years[(years["balance"] == "1:1") & (years["years_since"] > 0)]
    assert (balanced["units"] == 2 * balanced["failed"]).all()
    reports = gpd.read_file(study.with_name("landslides.gpkg"))
    day = np.datetime64(reports["date"][reports["date"] > "2022"].mode()[0])
    storm = headscarp.forecast(
        run.folder,
        tmp_path / "storm",
        start=str(day - 2),
        end=str(day + 2),
        incidents=study.with_name("landslides.gpkg"),
    )
    assert list(storm.metrics["rain_mm"]) == ["imax_kriging", "rte_kriging"]
    outcomes = [storm.metrics["incidents"][name] for name in ("hits", "misses", "unknown")]
    outside = sum(note["count"] for note in storm.metrics["notes"] if "outside the map" in note["text"])
    assert sum(outcomes) + outside == (reports["date"] == str(day)).sum()
    assert outcomes == sorted(outcomes, reverse=True)


@pytest.mark.usefixtures("without_report")
def test_a_tree_with_larger_leaves_gives_fewer_scores(folder):
    counts = []
    for leaf in (2, 60):
        study = write_study(folder, rest=f'[model]\nalgorithm = "tree"\nratio = 1\nmin_leaf = {leaf}')
        counts.append(np.unique(headscarp.run(study, folder / "out").read()).size)
    assert counts[0] > counts[1]
