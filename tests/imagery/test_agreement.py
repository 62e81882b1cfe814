import numpy as np
import pytest
import shapely
from helpers import NORTH, WEST

from headscarp.imagery.agreement import agreement


def test_agreement_by_area_and_count():
    boxes = shapely.box(
        WEST + np.array([0, 100, 5, 300, 400]), NORTH, WEST + np.array([10, 110, 15, 310, 410]), NORTH + 10
    )
    found = agreement(boxes[:2], boxes[2:])
    assert list(found["area"].values()) == pytest.approx([1 / 4, 1 / 6, 0.2])
    assert list(found["count"].values()) == pytest.approx([1 / 2, 1 / 3, 0.4])
