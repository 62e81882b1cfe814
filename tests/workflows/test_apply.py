import numpy as np
import pytest
import shapely
from helpers import hills, make_grid, read_raster, write_raster, write_study, write_vector
from helpers.known import CLAY, SHAPE

import headscarp
from headscarp.core.errors import DataError
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.factors.matching import match_factors
from headscarp.pipeline.factors.stack import FactorStack, Layer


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
