"""Large areas are cut a few basins at a time, and it must not show."""

import numpy as np
import pytest
from helpers.terrain import AREA_M2, LARGE_GRID, SIDE
from scipy import ndimage

from headscarp.units import delineate
from headscarp.units.basins import BasinUnits


def test_squares_leave_no_seam(large_dem):
    heights, dem, workspace = large_dem
    found, whole = BasinUnits.of(dem, workspace, AREA_M2, 0.1, SIDE), delineate(heights, LARGE_GRID, AREA_M2)
    labels = found.labels(LARGE_GRID)
    assert len(found.pieces) == 9
    assert ((labels == -1) == np.isnan(heights)).all()
    assert ((labels == 0) == (whole.labels == 0)).mean() > 0.995
    assert (found.count, found.variance) == pytest.approx((whole.count, whole.variance), rel=0.02)
    for ours, theirs in ((labels, whole.labels), (labels.T, whole.labels.T)):
        borders = [(np.diff(values, axis=0) != 0).mean(axis=1) for values in (ours, theirs)]
        assert np.abs(borders[0] - borders[1]).max() < 0.04  # a seam would make a whole row a border
    pairs = np.unique(np.column_stack([labels.ravel(), whole.labels.ravel()]), axis=0, return_counts=True)
    assert ndimage.maximum(pairs[1], pairs[0][:, 0], np.unique(labels)).sum() > 0.96 * LARGE_GRID.size
