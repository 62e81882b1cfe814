import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST, hills, layer_of, texts, write_raster, write_vector

from headscarp.core.notes import Notes

HEIGHTS = hills(seed=1)
UNIT = (HEIGHTS - HEIGHTS.min()) / np.ptp(HEIGHTS)


def patches(classes):
    return np.kron(np.random.default_rng(0).permutation(500).reshape(20, 25) % classes, np.ones((4, 4)))


MAPS = {
    "64 codes": (patches(64), True),
    "400 codes with gaps": (patches(400) * 10 + 1000, True),
    "speckled codes": (np.random.default_rng(0).integers(0, 64, UNIT.shape), True),
    "heights": (HEIGHTS, False),
    "rain on a coarser grid": (np.kron(900 + 200 * UNIT[:20, :25], np.ones((4, 4))), False),
    "noisy per cent": ((200 * UNIT - 80 + np.random.default_rng(0).normal(0, 10, UNIT.shape)).clip(0, 100), False),
}


@pytest.mark.parametrize("case", MAPS)
def test_many_codes_are_told_from_amounts(tmp_path, case):
    values, are_codes = MAPS[case]
    assert np.unique(values.round()).size > 30
    layer_of(write_raster(tmp_path / "map.tif", values.round().astype("int16")), "number", notes=(notes := Notes()))
    assert ("class codes" in texts(notes)) == are_codes


@pytest.mark.parametrize(("field", "are_codes"), [("unit", True), ("clay_pct", False)])
def test_polygons_with_many_codes(tmp_path, field, are_codes):
    x, y = WEST + 250 * (np.arange(64) % 8), NORTH - 200 * (np.arange(64) // 8)
    values = {field: np.random.default_rng(0).permutation(64)}
    path = write_vector(tmp_path / "map.gpkg", shapely.box(x, y - 200, x + 250, y), **values)
    layer_of(path, "number", notes=(notes := Notes()))
    assert ("class codes" in texts(notes)) == are_codes
