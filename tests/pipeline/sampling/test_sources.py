import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST, write_raster, write_study, write_vector
from helpers.samples import samples_of

from headscarp.inventory.sources import highest_share

ROWS = np.indices((80, 100))[0]


def test_each_landslide_keeps_its_highest_third_and_at_least_one_cell():
    landslide, height_m = np.array([1, 0, 0, 0, 0, 0, 0, 2, 2]), np.array([5, 1, 6, 2, 5, 3, 4, 8, 9])
    assert height_m[highest_share(landslide, height_m, 1 / 3)].tolist() == [5, 6, 5, 9]
    assert highest_share(landslide, height_m, 1).all()


@pytest.mark.parametrize(
    ("inventory", "model", "rows"),
    [("", "", 3), ("sources = true", "", 9), ("", 'recipe = "cost-sensitive"', 9)],
)
def test_only_the_default_recipe_cuts_outlines_down_to_their_sources(folder, inventory, model, rows):
    write_raster(folder / "dem.tif", (2000 - 10 * ROWS).astype("float32"))  # falls to the south
    tracks = [shapely.box(WEST + x, NORTH - 380, WEST + x + 20, NORTH - 200) for x in range(100, 1900, 200)]
    write_vector(folder / "slides.gpkg", tracks)
    samples = samples_of(write_study(folder, inventory=inventory, rest=f"[model]\n{model}"))
    assert np.unique(samples.unit[samples.is_landslide] // 100).tolist() == list(range(10, 10 + rows))


def test_on_units_the_smallest_landslide_teaches_the_unit_that_it_starts_in(folder):
    write_raster(folder / "dem.tif", (2000 - 10 * ROWS).astype("float32"))
    corners = [(WEST + x, NORTH - y) for y in range(0, 1600, 400) for x in range(0, 2000, 400)]
    write_vector(folder / "units.gpkg", [shapely.box(x, y - 400, x + 400, y) for x, y in corners])
    into_the_next_unit = [shapely.box(x + 100, y - 480, x + 120, y - 300) for x, y in corners[:4]]
    write_vector(folder / "slides.gpkg", into_the_next_unit)
    samples = samples_of(write_study(folder, rest='[units]\npath = "units.gpkg"'))
    assert samples.is_landslide.tolist() == [True] * 4 + [False] * 16
