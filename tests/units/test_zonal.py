import numpy as np
from helpers import hills, make_grid
from scipy import ndimage

from headscarp.core.store import Workspace
from headscarp.units.zonal import Zones


def test_zonal_statistics_are_those_of_scipy(tmp_path):
    grid, heights = make_grid(600, 40), hills((600, 40))
    labels = np.digitize(hills(grid.shape, seed=1), [900, 1000, 1100]).astype("float32") - 1
    labels[labels < 0] = np.nan
    zones = Zones(Workspace(tmp_path).compute("", grid, lambda tile: labels[tile.slices_in(grid)]), 4)
    numbers = np.nan_to_num(labels, nan=-1)
    means = zones.means(lambda tile: heights[tile.slices_in(grid)])[:, 0]
    np.testing.assert_allclose(means, [*ndimage.mean(heights, numbers, range(3)), np.nan], rtol=1e-6)
    centres = np.transpose(ndimage.center_of_mass(np.ones(grid.shape), numbers, range(3)))
    np.testing.assert_allclose([zones.layout.x[:3], zones.layout.y[:3]], grid.centres(*centres))
    np.testing.assert_allclose(ndimage.sum_labels(zones.cell_shares(grid), numbers, range(3)), 1, rtol=1e-5)
