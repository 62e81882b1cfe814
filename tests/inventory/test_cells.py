import geopandas as gpd
import numpy as np
import shapely
from helpers import DATA, NORTH, WEST, make_grid, needs_data
from helpers.landslides import points

from headscarp.inventory import Footprints
from headscarp.io.rasters import Raster
from headscarp.io.source import Source

GRID = make_grid()


def test_small_and_overlapped_landslides_keep_a_cell():
    big, tiny = shapely.box(WEST, NORTH - 40, WEST + 40, NORTH), shapely.box(WEST + 21, NORTH - 3, WEST + 23, NORTH - 1)
    shapes = np.array([big, tiny, big.buffer(-1), points(1)[0], shapely.Point(0, 0)])
    found = Footprints.of(shapes, GRID)
    assert [found.cell[found.landslide == slide].tolist() for slide in range(5)] == [
        [0, 1, 100, 101],
        [1],
        [0, 1, 100, 101],
        [101],
        [],
    ]


@needs_data
def test_no_landslide_of_balakot_is_lost():
    folder = DATA / "areas/balakot"
    shapes = gpd.read_file(folder / "landslides.shp").geometry.make_valid().to_numpy()
    assert Footprints.of(shapes, Raster.open(Source(folder / "AW3D30.tif")).grid).count() == 3819  # one is off the DEM
