"""Storms in the model, and forecasts from it."""

import shutil
from datetime import datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import NORTH, WEST, command, hills, make_grid, steep_points, texts, write_raster, write_study, write_vector
from hypothesis import given
from hypothesis import strategies as st

import headscarp
from headscarp.core.notes import Notes
from headscarp.inventory import Period, by_event, read_landslides
from headscarp.io.source import Source
from headscarp.models import SusceptibilityModel, TriggerModel

STORMS = {"Ann": ("2020-01-10", 100, 10), "Bob": ("2020-02-10", 200, 40), "Cat": ("2020-03-10", 400, 160)}
RAIN = '[rain]\nrecords = ["rain.csv"]\nstations = "stations.csv"\n'
EVENTS = "".join(f'[[events]]\nname = "{name}"\nstart = {day}\nend = {day}\n' for name, (day, *_) in STORMS.items())
BOB = {"start": "2020-02-10", "end": "2020-02-10"}


def write_storms(folder):
    """Landslides go as the square of the rain, which is the same at all three gauges."""
    write_raster(folder / "dem.tif", hills())
    names = np.repeat(list(STORMS), [count for *_, count in STORMS.values()])
    write_vector(
        folder / "slides.gpkg", steep_points(hills(), len(names)), storm=names, day=[STORMS[name][0] for name in names]
    )
    rain = pd.Series({pd.Timestamp(day): mm for day, mm, _ in STORMS.values()}).reindex(
        pd.date_range("2020-01-01", "2020-03-31"), fill_value=0
    )
    pd.DataFrame(dict.fromkeys("ABC", rain)).to_csv(folder / "rain.csv", index_label="date")
    pd.DataFrame(
        {"id": list("ABC"), "x": WEST + np.array([100, 1900, 1000]), "y": NORTH - np.array([100, 100, 1500])}
    ).to_csv(folder / "stations.csv")
    return folder


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = write_storms(tmp_path_factory.mktemp("storms"))
    return headscarp.run(write_study(folder, inventory='date = "storm"', rest=RAIN + EVENTS), folder / "run")


def test_landslides_join_by_name_or_date(tmp_path):
    labels = ["aere ", "2004-08-26", "2004-08-27", "2005", "2004", "Earthquake", "2005-07-20 06:00"]
    path = write_vector(tmp_path / "a.gpkg", steep_points(hills(), 7), when=labels)
    spans = {
        "Haitang": ("2005-07-17", "2005-07-21"),
        "Aere": ("2004-08-23", "2004-08-27"),
        "Mindulle": ("2004-07-01", "2004-07-05"),
    }
    events, notes = [Period(name, *map(datetime.fromisoformat, span)) for name, span in spans.items()], Notes()
    inventory = by_event(read_landslides([Source(path)], make_grid(), notes, "when"), events, notes)
    assert inventory.period.tolist() == [0, 0, -1, 1, -1, -1, 1]
    assert "1 storm whose landslides may be among" in texts(notes)
    assert "3 landslides in no storm" in texts(notes)


def test_storms_are_left_out_in_turn_and_in_order(run):
    tests = run.metrics["verification"]
    assert [(fold["name"], fold["trained_on"]) for fold in tests["storm"]["folds"]] == [
        ("Ann", 200),
        ("Bob", 170),
        ("Cat", 50),
    ]
    assert [(fold["name"], fold["trained_on"]) for fold in tests["time"]["folds"]] == [("Cat", 50)]


def test_a_small_storm_stays_small_and_a_large_one_large(run, tmp_path):
    for day, _, count in STORMS.values():
        figures = headscarp.forecast(run.folder, tmp_path, start=day, end=day, report=False).metrics
        assert figures["expected_landslides"] == pytest.approx(count, rel=0.2)
        assert figures["expected_range"][0] <= count <= figures["expected_range"][1]
    for fold in run.metrics["verification"]["storm"]["folds"]:
        assert fold["expected"] == pytest.approx(fold["tested_on"], rel=0.25)


def test_a_storm_wetter_than_any_seen_scores_higher_still(run, tmp_path):
    results = [
        headscarp.forecast(run.folder, tmp_path / str(mm), total_mm=mm, report=False) for mm in (0, 5, 400, 800, 1600)
    ]
    assert (np.diff([result.read() for result in results], axis=0) > 0).all()
    flagged = [result.metrics["flagged_share"] for result in results]
    assert flagged[1] == 0 < flagged[2] < flagged[4]
    assert [result.metrics["wetter_than_seen_share"] for result in results] == [0, 0, 0, 1, 1]


@given(st.integers(0, 10_000), st.sampled_from([-3, 0, 3]))
def test_more_rain_never_lowers_a_score_whatever_the_data_say(seed, effect):
    rng = np.random.default_rng(seed)
    table = np.column_stack([rng.normal(size=300), rng.uniform(0, 500, (300, 2))])
    model = TriggerModel(SusceptibilityModel(3, random_state=0), 2).fit(
        table, table[:, 0] + effect * (table[:, 1] / 500 - 0.5) > 0.5
    )
    wetter = table + np.c_[np.zeros(300), rng.uniform(1, 2000, (300, 2)) * np.eye(2)[seed % 2]]
    assert (model.predict_proba(wetter)[:, 1] > model.predict_proba(table)[:, 1]).all()


def test_the_ground_score_does_not_learn_where_it_rained():
    rng = np.random.default_rng(0)
    east, storm = rng.random(60_000), rng.choice([100, 300], 60_000)
    rain = storm * (0.5 + east)
    is_landslide = rng.random(60_000) < 0.05 * (rain / 300) ** 2
    table, rows = np.c_[east, rain], np.r_[np.flatnonzero(is_landslide), np.arange(20_000)]
    model = TriggerModel(SusceptibilityModel(random_state=0)).fit(
        table[rows], np.arange(rows.size) < is_landslide.sum()
    )
    west, east = (
        model.susceptibility_.predict_proba(np.linspace(start, start + 0.3)[:, None])[:, 1].mean() for start in (0, 0.7)
    )
    assert model.powers_[0] == pytest.approx(2, abs=0.25)
    assert east == pytest.approx(west, abs=0.07)


def test_the_reference_storm_gives_the_runs_own_map(run, tmp_path):
    storm = headscarp.forecast(run.folder, tmp_path, total_mm=run.metrics["reference_storm_mm"]["wettest_day_idw3"])
    for name in ("susceptibility", "classes", "probability"):
        np.testing.assert_array_equal(storm.read(name), run.read(name))
    assert storm.read("probability").sum() == pytest.approx(storm.metrics["expected_landslides"], rel=1e-4)


def test_gauges_a_raster_and_a_what_if_agree_and_need_only_the_run(run, tmp_path):
    moved = shutil.copytree(run.folder, tmp_path / "moved")
    for gauge in "AB":
        (tmp_path / f"{gauge}.csv").write_text("date,rain\n2026-06-01,200\n")
    window = ("--start", "2026-06-01", "--end", "2026-06-01")
    done = command(
        "forecast", moved, *window, "--rain", tmp_path / "A.csv", tmp_path / "B.csv", "--out", tmp_path / "new"
    )
    assert "(no data; not used): C" in done.stderr
    radar = write_raster(tmp_path / "radar.tif", np.full((8, 10), 100.0), make_grid(8, 10, 200))
    expected = headscarp.Result(tmp_path / "new", {}).read()
    for rain in ({"rain": radar, "scale": 2}, {"total_mm": 200}, {}):
        np.testing.assert_allclose(
            headscarp.forecast(moved, tmp_path / "out", **BOB, **rain).read(), expected, rtol=1e-4
        )


def test_unknown_rain_gives_no_forecast(run, tmp_path):
    radar = write_raster(tmp_path / "radar.tif", np.where(np.indices((80, 100))[1] < 25, -1, 200.0))
    storm = headscarp.forecast(run.folder, tmp_path / "out", **BOB, rain=radar)
    assert storm.metrics["unknown_share"] == 0.25
    assert all(np.isnan(storm.read(name)[:, :25]).all() for name in ("susceptibility", "classes", "probability"))
    done = command("forecast", run.folder, "--start", "2020-03-30", "--end", "2020-04-02", "--out", tmp_path / "out")
    assert (done.exit_code, "records run from" in done.stderr) == (2, True)


def test_ground_far_from_any_gauge_is_named(run, tmp_path):
    (tmp_path / "far.csv").write_text(f"station,x,y,date,rain\nZ,{WEST + 21_000},{NORTH - 800},2020-02-10,200\n")
    storm = headscarp.forecast(run.folder, tmp_path / "out", **BOB, rain=tmp_path / "far.csv")
    assert storm.metrics["far_from_gauges_share"] == pytest.approx(0.5, abs=0.01)
    assert "from a working gauge" in (storm.folder / "report.html").read_text(encoding="utf-8")


def test_assets_and_incidents(run, tmp_path):
    plain = headscarp.forecast(run.folder, tmp_path / "plain", **BOB, report=False)
    scores, grid = plain.read(), make_grid()
    worst, safest = (shapely.Point(grid.centres(*np.divmod(pick(scores), 100))) for pick in (np.argmax, np.argmin))
    assets = write_vector(
        tmp_path / "assets.gpkg", [safest, shapely.Point(WEST - 900, NORTH), worst], name=["Safe", "Away", "<b>Worst"]
    )
    reports = write_vector(
        tmp_path / "reports.gpkg", [worst, safest, worst], date=["2020-02-10", "2020-02-10 15:00", "2020-02-12"]
    )
    storm = headscarp.forecast(run.folder, tmp_path / "out", **BOB, assets=assets, reach_m=5, incidents=reports)
    ranked, incidents = storm.table("assets"), storm.metrics["incidents"]
    assert ranked["name"].tolist() == ["<b>Worst", "Safe", "Away"]
    np.testing.assert_allclose(ranked["highest_score"], [scores.max(), scores.min(), np.nan], atol=1e-5)
    flagged = gpd.GeoSeries.from_xy(*grid.centres(*np.nonzero(scores >= run.metrics["alert"]["score"])))
    assert (incidents["hits"], incidents["misses"], incidents["median_miss_m"]) == (
        1,
        1,
        round(flagged.distance(safest).min()),
    )
    assert storm.metrics["flagged_share"] == len(flagged) / 8000
    assert "<b>Worst" not in (storm.folder / "report.html").read_text(encoding="utf-8")


def test_a_replay_counts_days(run, tmp_path):
    worst = shapely.Point(make_grid().centres(*np.divmod(run.read().argmax(), 100)))
    reports = write_vector(
        tmp_path / "reports.gpkg", [worst] * 3, date=["2020-03-10", "2020-03-20", "2020-03-21"], drill=[0, 0, 1]
    )
    words = [
        "replay",
        run.folder,
        "--start",
        "2020-02-01",
        "--end",
        "2020-04-02",
        "--incidents",
        reports,
        "--keep",
        "drill=0",
    ]
    done = command(*words, "--window", 1, "--out", tmp_path / "out")
    assert "hit 1, miss 1, false alarm 1, quiet 57, unknown 2" in done.stdout


def test_storms_are_found_from_the_gauges(run, tmp_path):
    found = headscarp.run(write_study(write_storms(tmp_path), inventory='date = "day"', rest=RAIN), tmp_path / "out")
    assert [period["name"] for period in found.metrics["samples"]["periods"]] == [day for day, *_ in STORMS.values()]
    np.testing.assert_array_equal(found.read(), run.read())


def test_rasters_quiet_storms_and_storms_without_gauges(tmp_path):
    write_raster(tmp_path / "radar.tif", np.full((80, 100), 30.0))
    events = (
        EVENTS.replace("2020-01-10", "2019-01-10")
        + '[[events]]\nname = "Dot"\nstart = 2021-01-01\nend = 2021-01-01\nrain = "radar.tif"'
    )
    found = headscarp.run(
        write_study(write_storms(tmp_path), inventory='date = "storm"', rest=RAIN + events), tmp_path / "out"
    )
    periods = [
        (period["name"], period["landslides"], round(period["mean_rain_mm"]["wettest_day_idw3"]))
        for period in found.metrics["samples"]["periods"]
    ]
    assert periods == [("Bob", 40, 200), ("Cat", 160, 400), ("Dot", 0, 30)]
    assert "this period and its 10 landslides" in found.notes["text"].str.cat()


def test_a_forecast_never_replaces_its_run_and_needs_one_with_rain(run, folder):
    assert command("forecast", run.folder, "--total", 100, "--out", run.folder).exit_code == 2
    dry = headscarp.run(folder, folder / "out")
    assert "had no rain" in command("forecast", dry.folder, "--total", 100, "--out", folder / "storm").stderr
