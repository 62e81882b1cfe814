"""DEMs that are hard to drain, and the heights that are read from a file."""

import numpy as np
from scipy import ndimage

from helpers import area_of, hills, make_grid

LARGE_GRID, SIDE, AREA_M2 = make_grid(600, 600), 200, 16_000
ROWS, COLUMNS = np.indices((80, 100))


def heights_of(path, **options):
    area = area_of(path, **options)
    return area.dem.band(area.grid)


def awkward(seed):
    """Whole metres, with pits, a lake, a coast and a hole."""
    dem = hills(seed=seed).round()
    dem[ndimage.binary_dilation(dem < np.quantile(dem, 0.15))] = np.quantile(dem, 0.15)
    dem[8 + 6 * np.sin(ROWS / 7) > COLUMNS] = dem[30:36, 50:58] = np.nan
    return dem
