"""What the maps claim: chances, classes, uncertainty, applicability and importance."""

import numpy as np
import pytest
import shapely
from helpers import hills, make_grid, read_raster, steep_points, write_raster, write_study, write_vector
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

import headscarp
from headscarp.core.errors import DataError, StudyError
from headscarp.models.envelope import Envelope
from headscarp.models.susceptibility import SusceptibilityModel

SHAPE = (150, 150)
GRID, DEM = make_grid(*SHAPE), hills(SHAPE)
CLAY, NOISE = ((hills(SHAPE, seed) - 1000) / 80 for seed in (1, 2))
CHANCE = expit(-4.5 + 1.5 * CLAY)
MAPS = "[factors]\n" + "".join(
    f'{name} = {{ path = "{name}.tif", kind = "number" }}\n' for name in ("clay", "twin", "noise")
)


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A run where the true chance of each cell is known: it follows `clay` alone."""
    folder = tmp_path_factory.mktemp("known")
    for name, values in {"dem": DEM, "clay": CLAY, "twin": 2 * CLAY + NOISE / 10, "noise": NOISE}.items():
        write_raster(folder / f"{name}.tif", values.astype("float32"))
    is_landslide = np.random.default_rng(0).random(SHAPE) < CHANCE
    write_vector(folder / "slides.gpkg", shapely.points(*GRID.centres(*np.nonzero(is_landslide))))
    return headscarp.run(write_study(folder, rest=MAPS), folder / "out")


def test_chances_match_the_true_ones(known):
    chance = read_raster(known.folder / "probability.tif")
    for part in np.array_split(chance.argsort(axis=None)[chance.size // 2 :], 3):
        assert chance.flat[part].sum() == pytest.approx(CHANCE.flat[part].sum(), rel=0.3)


def test_expected_and_observed_agree_on_unseen_ground(known):
    found = known.metrics["reliability"]
    assert found["expected"] == pytest.approx(found["observed"], rel=0.15)
    assert found["brier"] < found["brier_of_base_rate"]
    assert found["brier"] == pytest.approx(np.mean(CHANCE * (1 - CHANCE)), rel=0.15)


def test_each_class_holds_what_it_claims(known):
    classes = read_raster(known.folder / "classes.tif")
    for code, claim in enumerate(known.metrics["classes"], 1):
        assert claim["land_share"] == pytest.approx(np.mean(classes == code), abs=0.002)
        assert claim["unseen_landslide_share"] == pytest.approx(CHANCE[classes == code].sum() / CHANCE.sum(), abs=0.07)


def test_importance_finds_the_cause_and_groups_its_twin(known):
    first, *rest = known.metrics["importance"]
    assert sorted(first["factors"]) == ["clay", "twin"]
    assert first["loss"] > 0.2 > 0.03 > max(row["loss"] for row in rest)
    curve = known.metrics["responses"][0]
    assert np.diff(curve["score"]).min() > -0.01
    assert curve["rate"][-1] > 4 > 0.3 > curve["rate"][0]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_place_is_explained_by_the_cause(known, sign):
    row, column = np.unravel_index((sign * CLAY).argmax(), SHAPE)
    table = headscarp.explain(known.folder, *GRID.centres(row, column))
    assert table["factor"][0] in ("clay", "twin")
    assert sign * table["effect"][0] > 0.15
    assert table.attrs["score"] == pytest.approx(
        read_raster(known.folder / "susceptibility.tif")[row, column], abs=1e-5
    )


def test_a_place_off_the_map_is_refused(known):
    with pytest.raises(StudyError, match="no score at"):
        headscarp.explain(known.folder, 15, 45)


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


def test_an_unseen_or_unknown_class_is_unlike_the_training_data():
    envelope = Envelope.of(np.array([[0.0], [2.0]]), [True], [True])
    assert envelope.is_outside(np.array([[[0, 1, 2, np.nan]]])).tolist() == [[False, True, False, True]]


def test_fewer_landslides_leave_more_uncertainty(folder):
    spread = []
    for count in (25, 1000):
        write_vector(folder / "slides.gpkg", steep_points(hills(), count))
        headscarp.run(folder / "study.toml", folder / "out")
        spread.append(np.nanmean(read_raster(folder / "out" / "uncertainty.tif")))
    assert spread[0] > 1.5 * spread[1] > 0


def test_the_top_tenth_survives_a_change_of_seed(folder):
    tops = []
    for seed in (0, 1):
        headscarp.run(write_study(folder, rest=f"[model]\nseed = {seed}"), folder / "out")
        scores = read_raster(folder / "out" / "susceptibility.tif")
        tops.append(scores >= np.quantile(scores, 0.9))
    assert 0.9 <= tops[1][tops[0]].mean() < 1


def test_the_surface_is_the_sum_of_its_kernels_and_finds_a_ring():
    table = np.random.default_rng(0).uniform(-1, 1, (3000, 3)).astype("float32")
    is_landslide = np.hypot(table[:, 0], table[:, 1]) < 0.6
    model = SusceptibilityModel(random_state=0).fit(table[:2000], is_landslide[:2000])
    surface, forest = model.surface_, headscarp.Forest()
    vars(forest).update({name: getattr(model, name) for name in ("bins_", "trees_", "classes_", "n_features_in_")})
    ranks = np.take_along_axis(surface.ranks, model.bins_.encode(table[2000:].T), axis=1).T
    odds = rbf_kernel(ranks.astype(float), surface.centres, np.log(2)) @ surface.heights + surface.offsets[0, 0]
    expected = (forest.predict_proba(table[2000:])[:, 1] + 2 * expit(odds)) / 3
    np.testing.assert_allclose(model.predict_proba(table[2000:])[:, 1], expected, atol=2e-3)
    assert roc_auc_score(is_landslide[2000:], odds) > 0.99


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


def test_a_flat_dem_is_not_called_safe(folder):
    write_raster(folder / "dem.tif", np.zeros((80, 100), "float32"))
    with pytest.raises(DataError, match="flat"):
        headscarp.run(folder / "study.toml", folder / "out")


def test_slope_units_keep_their_size_in_another_area(folder):
    run = headscarp.run(write_study(folder, rest='[units]\nkind = "slope"'), folder / "out")
    other = headscarp.apply(run.folder, write_raster(folder / "next.tif", hills(seed=4) * 2), folder / "next")
    sizes = [result.notes["text"].str.extract("of at least (.*) m2")[0].dropna().item() for result in (run, other)]
    assert sizes[0] == sizes[1]
