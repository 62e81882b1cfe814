import json

import numpy as np
import pytest
import rasterio
import shapely
from helpers import command, hills, make_grid, read_raster, write_raster, write_study, write_vector
from helpers.known import CLAY, SHAPE
from scipy.stats import ks_2samp

import headscarp
from headscarp.core.errors import DataError, StudyError
from headscarp.core.notes import Notes
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.factors.matching import match_factors
from headscarp.pipeline.factors.stack import FactorStack, Layer
from headscarp.pipeline.mapping.likeness import Likeness, is_neighbour
from headscarp.pipeline.study.elsewhere import study_elsewhere


def test_a_saved_model_maps_its_own_area_as_the_run_did(known, tmp_path):
    headscarp.apply(known.folder, known.folder.parent / "dem.tif", tmp_path)
    for name in ("susceptibility.tif", "classes.tif", "probability.tif"):
        np.testing.assert_array_equal(read_raster(tmp_path / name), read_raster(known.folder / name))


@pytest.mark.parametrize("value", [20, np.nan])
def test_ground_unlike_the_training_data_is_marked(known, tmp_path, value):
    strange = np.indices(SHAPE)[1] < 30
    clay = write_raster(tmp_path / "clay.tif", np.where(strange, value, CLAY).astype("float32"))
    result = headscarp.apply(known.folder, known.folder.parent / "dem.tif", tmp_path / "out", factors={"clay": clay})
    marked = read_raster(result.folder / "applicability.tif") == 2
    assert marked[strange].all()
    assert marked[~strange].mean() < 0.01


@pytest.mark.usefixtures("without_report")
def test_a_model_refuses_maps_that_it_would_misread(folder):
    write_raster(folder / "rock.tif", (hills(seed=1) > 1000).astype("uint8") + 1)
    write_vector(folder / "rock.gpkg", [shapely.box(*make_grid().bounds)], name=["shale"])
    rest = '[factors]\nrock = { path = "rock.tif", kind = "category" }'
    run = headscarp.run(write_study(folder, rest=rest), folder / "out").folder
    with pytest.raises(DataError, match="classes cannot be matched"):
        headscarp.apply(run, folder / "dem.tif", folder / "next", factors={"rock": folder / "rock.gpkg"})
    write_raster(folder / "rock.tif", (hills(seed=2) > 1000).astype("uint8") + 1)
    with pytest.raises(DataError, match="have changed since the run"):
        headscarp.explain(run, *make_grid().centres(5, 5))


@pytest.mark.usefixtures("without_report")
def test_slope_units_keep_their_size_in_another_area(folder):
    run = headscarp.run(write_study(folder, rest='[units]\nkind = "slope"'), folder / "out")
    other = headscarp.apply(run.folder, write_raster(folder / "next.tif", hills(seed=4) * 2), folder / "next")
    sizes = [result.notes["text"].str.extract("of at least (.*) m2")[0].dropna().item() for result in (run, other)]
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize(("classes", "share"), [(3, 0), (12, np.nan)])
def test_a_class_without_a_share_is_absent_unless_it_may_only_be_rare(classes, share):
    own = tuple(Factor(f"rock_share_{code}", of="rock") for code in range(classes))
    stack = match_factors(
        FactorStack([Layer(own, lambda _, out: out.fill(1))]), [own[0], Factor("rock_share_99", of="rock")], []
    )
    np.testing.assert_array_equal(stack.read(make_grid(1, 1)).ravel(), [1, share])


@pytest.fixture
def without_page(monkeypatch):
    monkeypatch.setattr("headscarp.workflows.apply.write_applied_report", lambda *_: None)


@pytest.mark.usefixtures("without_report", "without_page")
def test_a_unit_of_height_is_kept_for_the_same_file_and_never_guessed_for_another(folder):
    write_raster(folder / "dem.tif", hills() / 0.3048)
    run = headscarp.run(write_study(folder, area='height_unit = "ft"', rest="[model]\ntrees = 5"), folder / "out")
    write_raster(folder / "two.tif", [hills(seed=1), hills() / 0.3048])
    with pytest.raises(StudyError, match="::height_unit=ft"):
        headscarp.apply(run.folder, folder / "two.tif::band=2", folder / "next")
    with rasterio.open(write_raster(folder / "stated.tif", hills() / 0.3048), "r+") as stated:
        stated.units = ["ft"]
    for dem in ("dem.tif", "two.tif::band=2::height_unit=ft", "stated.tif"):
        result = headscarp.apply(run.folder, folder / dem, folder / "next")
        np.testing.assert_array_equal(result.read(), run.read())
        assert not result.metrics["likeness"]["is_unlike"]


def test_another_file_takes_names_from_the_study_but_no_key_that_could_misread_it(folder):
    rock = {"path": "rock.gpkg", "kind": "category", "field": "name", "encoding": "big5", "assume_crs": 4326}
    study = headscarp.Study(
        area={"dem": "own.tif", "band": 2, "crs": 3826}, inventory={"path": "a.shp"}, factors={"rock": rock}
    )

    def moved(dem, rock):
        return study_elsewhere(study, dem, {"rock": rock}, 20, None, lambda _: False, notes)

    notes = Notes()
    other = moved(folder / "dem.tif::water=false", folder / "slides.gpkg::layer=2020")
    assert other.area.model_dump(exclude_defaults=True) == {"dem": folder / "dem.tif", "cell_size": 20, "water": False}
    kept = other.factors["rock"].model_dump(exclude_defaults=True, exclude={"path"})
    assert kept == {"kind": "category", "field": "name", "layer": "2020"}
    assert {note.text.split("`")[1] for note in notes} == {"band", "crs", "field", "encoding", "assume_crs"}
    other = moved({"path": folder / "dem.tif", "assume_crs": 4326}, {"path": folder / "dem.tif", "band": 3})
    assert (other.area.assume_crs, other.factors["rock"].band, other.factors["rock"].field) == ("EPSG:4326", 3, None)
    for key in ("hight_unit=ft", "height_unit=yd", "cell_size=5"):
        with pytest.raises(StudyError, match=key.partition("=")[0]):
            moved(folder / f"dem.tif::{key}", folder / "slides.gpkg")


def test_gentle_hills_are_unlike_mountains_though_each_cell_is_not(plain_run, tmp_path):
    gentle = 1000 + (hills() - 1000) / 3
    done = command("apply", plain_run.folder, "--dem", write_raster(tmp_path / "a.tif", gentle), "--out", tmp_path)
    assert "do not mean safe" in done.stderr.splitlines()[0]
    assert "%" not in done.stdout
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("do not mean safe") < page.index("not verified here")
    shifts = json.loads((tmp_path / "metrics.json").read_text(encoding="utf-8"))["likeness"]["unlike_terrain"]
    gradients = [np.hypot(*np.gradient(heights)).ravel() for heights in (gentle, hills())]
    distance = next(shift["distance"] for shift in shifts if shift["factor"] == "slope")
    assert distance == pytest.approx(ks_2samp(*gradients, method="asymp").statistic, abs=0.12)


@pytest.mark.usefixtures("without_page")
def test_more_hills_of_the_same_kind_are_not_unlike(plain_run, tmp_path):
    result = headscarp.apply(plain_run.folder, write_raster(tmp_path / "a.tif", hills(seed=1)), tmp_path)
    assert result.metrics["likeness"]["warning"] is None


def test_a_neighbour_is_unlike_in_its_classes_only_if_they_are_lower():
    own, lower, higher = [0.4, 0.3, 0.1, 0.1, 0.1], [0.8, 0.2, 0, 0, 0], [0.1, 0.3, 0.2, 0.2, 0.2]
    verdicts = [Likeness.of([], shares, own, near).is_unlike for near in (True, False) for shares in (lower, higher)]
    assert verdicts == [True, False, True, True]
    grid = make_grid(80, 100)
    assert [is_neighbour(grid.window(0, left, 80, left + 90), grid) for left in (100, 150)] == [True, False]
