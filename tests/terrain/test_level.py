"""Level surfaces: water and fills are found, plains stay, and the blocks make no difference."""

import numpy as np
import pytest
from helpers import hills, make_grid
from scipy import ndimage

from headscarp.terrain.level import LevelPieces, choose_water, level_cells, out_to_the_shore

ROWS, COLUMNS = np.indices((120, 200))
HILLS = hills((120, 200))
ROUND = np.hypot(ROWS - 60, COLUMNS - 100)


def windows_of(values, outside):
    padded = np.pad(values, 100, constant_values=outside)
    return lambda window: padded[window.top + 100 : window.bottom + 100, window.left + 100 : window.right + 100]


def water_in(dem, block_shape=(500, 500)):
    grid, heights = make_grid(*dem.shape), windows_of(dem.astype("float32"), np.nan)
    blocks = grid.tiles(block_shape)
    labels, _ = choose_water([LevelPieces.of(heights, block) for block in blocks], grid.cell_area)
    inner, water = np.zeros((2, *dem.shape), bool)
    for block, chosen in zip(blocks, labels, strict=True):
        inner[block.slices_in(grid)] = level_cells(heights, block, chosen)
    for block in blocks:
        water[block.slices_in(grid)] = out_to_the_shore(heights, windows_of(inner, False), block)
    return water


COAST = 60 + 12 * np.sin(ROWS / 9) > COLUMNS
WATERS = {
    "a sea by a low coast in whole metres": (np.ceil(ndimage.distance_transform_edt(~COAST) / 6), COAST),
    "a sea by a very gentle coast": (ndimage.distance_transform_edt(~COAST) / 100, COAST),
    "a sea with low land behind it": (np.where(COLUMNS < 130, 0, (HILLS - 950) / 50), COLUMNS < 130),
    "a lake below sea level": (np.where(ROUND < 20, -430, np.ceil(ROUND - 449.5)), ROUND < 20),
    "a lake with float noise": (np.where(ROUND < 20, 700 + 1e-4 * np.sin(ROWS * COLUMNS), HILLS), ROUND < 20),
    "a fill half way up": (np.where(COAST, 1000.5, HILLS), COAST),
    "a fill above all": (np.where(COAST, 5000, HILLS), COAST),
}
LANDS = {
    "terraces through sea level": np.floor(COLUMNS / 40) - 2,
    "terraces from sea level": np.floor((COLUMNS + ROWS) / 45),
    "terraces in decimetres": np.floor(COLUMNS / 25) / 10,
    "a shallow hollow": np.floor((ROUND / 30) ** 2),
    "a valley floor": np.floor(COLUMNS / 50) + 6 * (abs(ROWS - 60) - 15).clip(0),
    "a flat hilltop": 500 - 5 * (ROUND - 20).clip(0),
    "a plain that falls a few centimetres": np.where(ROUND < 50, COLUMNS / 2000, HILLS),
}


@pytest.mark.parametrize("name", WATERS)
def test_water_is_found_to_its_shore_whatever_the_blocks(name):
    dem, truth = WATERS[name]
    np.testing.assert_array_equal(water_in(dem), truth)
    np.testing.assert_array_equal(water_in(dem, (59, 52)), truth)


@pytest.mark.parametrize("name", LANDS)
def test_level_land_stays_whatever_the_blocks(name):
    assert not water_in(LANDS[name]).any()
    assert not water_in(LANDS[name], (59, 52)).any()
