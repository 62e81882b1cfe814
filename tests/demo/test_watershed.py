import numpy as np
import pytest
from helpers import command, read_raster
from helpers.watershed import WIDE

import headscarp


@pytest.mark.usefixtures("without_report")
def test_the_demo_is_seeded_and_learnable(wide_study, tmp_path):
    headscarp.make_demo(tmp_path, shape=WIDE)
    np.testing.assert_array_equal(read_raster(tmp_path / "dem.tif"), read_raster(wide_study.with_name("dem.tif")))
    result = headscarp.run(wide_study, tmp_path / "results")
    assert (result.scores["low"] > result.scores["slope_alone"]).all()
    assert list(result.scores.index)[:2] == ["space", "time"]


def test_the_demo_leaves_an_edited_study_alone(folder):
    before = (folder / "dem.tif").read_bytes()
    assert command("demo", "--out", folder).exit_code == 2
    assert (folder / "dem.tif").read_bytes() == before
