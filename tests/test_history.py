from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST, hills, make_grid, steep_points, write_study, write_vector

import headscarp
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.inventory import Footprints
from headscarp.inventory.changes import changes_between
from headscarp.verification.learner import history_helps
from headscarp.workflows.prepare import prepare


def strip(first, stop):
    """Some cells of the top row."""
    return shapely.box(WEST + 20 * first, NORTH - 20, WEST + 20 * stop, NORTH)


def samples_of(study):
    return prepare(headscarp.load_study(study), Workspace(study.parent), Notes()).samples


def test_the_five_kinds_of_change():
    old, now = (
        Footprints.of(np.array(shapes), make_grid())
        for shapes in ([strip(0, 2), strip(10, 14)], [strip(12, 16), strip(30, 31)])
    )
    found = {kind: part.cell.tolist() for kind, part in changes_between(old, now, make_grid()).items()}
    assert found == {"recovered": [0, 1], "shrunk": [10, 11], "enlarged": [14, 15], "new": [30], "persisting": [12, 13]}


def yearly(folder, seeds):
    years = [year for year in seeds for _ in range(25)]
    write_vector(
        folder / "slides.gpkg",
        [scar for seed in seeds.values() for scar in shapely.buffer(steep_points(hills(), 25, seed), 35)],
        year=years,
    )


@pytest.mark.parametrize("outlines", ["true", "false"])
@pytest.mark.parametrize("units", ["cell", "slope"])
def test_a_periods_factors_depend_on_none_of_its_own_or_later_landslides(folder, outlines, units):
    study = write_study(
        folder,
        inventory=f'date = "year"\noutlines = {outlines}',
        rest=f'[units]\nkind = "{units}"\n[model]\nhistory = true',
    )
    earlier, maps = {2001: 1, 2002: 2, 2003: 3, 2004: 4}, []
    for later in ({2005: 5, 2006: 6}, {2005: 50, 2006: 60, 2007: 70}):
        yearly(folder, earlier | later)
        data = prepare(headscarp.load_study(study), Workspace(folder), Notes())
        maps.append({period.name: data.stack.read(data.area.grid, period.start) for period in data.samples.periods})
        for number, period in enumerate(data.samples.periods):
            rows = data.samples.where(data.samples.period == number)
            np.testing.assert_array_equal(
                rows.values, maps[-1][period.name].reshape(len(rows.factors), -1).T[rows.unit]
            )
    for year in ("2003", "2004", "2005"):
        np.testing.assert_array_equal(maps[0][year], maps[1][year])
    assert not np.array_equal(maps[0]["2006"], maps[1]["2006"], equal_nan=True)


def test_a_year_that_was_not_surveyed_is_unknown(folder):
    yearly(folder, {2001: 1, 2003: 2, 2004: 3})
    for years, expected in (("[]", np.nan), ("[2002]", 0)):
        samples = samples_of(
            write_study(folder, inventory=f'date = "year"\nyears = {years}', rest="[model]\nhistory = true")
        )
        last = samples.where(samples.period == len(samples.periods) - 1)
        np.testing.assert_array_equal(last.column("new_2y_before"), expected)
        assert set(last.column("new_1y_before")) == {0, 1}
        assert np.isnan(last.column("new_4y_before")).all()


def test_from_outlines_only_new_ground_is_a_landslide(folder):
    write_vector(
        folder / "slides.gpkg", [strip(0, 4), strip(0, 6), strip(20, 21), strip(30, 31)], year=[2001, 2002, 2002, 2002]
    )
    samples = samples_of(write_study(folder, inventory='date = "year"\noutlines = true'))
    assert samples.unit[samples.is_landslide].tolist() == [4, 5, 20, 30]


def test_the_default_uses_history_only_where_it_helps(folder):
    yearly(folder, dict(zip(range(2001, 2009), range(8), strict=True)))
    samples = samples_of(write_study(folder, inventory='date = "year"'))
    assert not history_helps(samples)
    telling = samples.values.copy()
    telling[:, -1] = samples.is_landslide & (samples.landslide % 2 == 0)
    assert history_helps(replace(samples, values=telling))
    assert "history" not in {factor["origin"] for factor in headscarp.run(folder, folder / "out").metrics["factors"]}


def test_the_second_papers_recipe(demo, tmp_path):
    run = headscarp.run(demo[0].with_name("antecedent.toml"), tmp_path / "run")
    years = run.table("years")
    assert years.groupby("model")["factors"].first().to_dict() == {"baseline": 8, "history": 43}
    assert years["year"].iloc[0] == 2017  # outlines from 2011 show change from 2012
    assert {"accuracy", "precision", "recall", "kappa", "auc"} <= set(years)
    balanced = years[(years["balance"] == "1:1") & (years["years_since"] > 0)]
    assert (balanced["units"] == 2 * balanced["failed"]).all()
    reports = gpd.read_file(demo[0].with_name("landslides.gpkg"))
    day = np.datetime64(reports["date"][reports["date"] > "2022"].mode()[0])
    storm = headscarp.forecast(
        run.folder,
        tmp_path / "storm",
        start=str(day - 2),
        end=str(day + 2),
        incidents=demo[0].with_name("landslides.gpkg"),
    )
    assert list(storm.metrics["rain_mm"]) == ["imax_kriging", "rte_kriging"]
    outcomes = [storm.metrics["incidents"][name] for name in ("hits", "misses", "unknown")]
    outside = sum(note["count"] for note in storm.metrics["notes"] if "outside the map" in note["text"])
    assert sum(outcomes) + outside == (reports["date"] == str(day)).sum()
    assert outcomes == sorted(outcomes, reverse=True)


def test_rivers_come_from_the_dem_where_no_map_has_them(folder):
    yearly(folder, {2001: 1, 2002: 2})
    samples = samples_of(write_study(folder, inventory='date = "year"', rest='[model]\nrecipe = "antecedent"'))
    assert np.corrcoef(samples.column("stream_distance"), samples.column("elevation"))[0, 1] > 0.2
