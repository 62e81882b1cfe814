"""How well detected outlines agree with reference ones."""

import numpy as np
import shapely

from headscarp.core.arrays import Array

_LEAST_OVERLAP = 0.25  # of an outline's area, for it to count as found


def agreement(detected: Array, reference: Array) -> dict[str, dict[str, float]]:
    """Precision, recall and F1, by `area` and by `count`."""
    shares = []
    for ours, theirs in ((detected, reference), (reference, detected)):
        whole, other = (shapely.get_parts(shapely.disjoint_subset_union_all(shapes)) for shapes in (ours, theirs))
        by_area = _covered(whole, other).sum() / max(shapely.area(whole).sum(), 1e-9)
        found = _covered(ours, other) >= _LEAST_OVERLAP * shapely.area(ours)
        shares.append((float(by_area), float(found.mean()) if len(ours) else 0.0))
    return {
        name: {"precision": precision, "recall": recall, "f1": 2 * precision * recall / max(precision + recall, 1e-12)}
        for name, (precision, recall) in zip(("area", "count"), zip(*shares, strict=True), strict=True)
    }


def _covered(shapes: Array, cover: Array) -> Array:
    """How much of each shape lies under some shapes that do not overlap each other."""
    ours, theirs = shapely.STRtree(cover).query(shapes)
    return np.bincount(ours, shapely.area(shapely.intersection(shapes[ours], cover[theirs])), len(shapes))
