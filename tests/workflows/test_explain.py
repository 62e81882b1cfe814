import numpy as np
import pytest
from helpers import read_raster
from helpers.known import CLAY, GRID, SHAPE

import headscarp
from headscarp.core.errors import StudyError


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
