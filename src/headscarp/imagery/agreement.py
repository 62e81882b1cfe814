"""How well detected outlines agree with reference ones."""

import numpy as np
import shapely

from headscarp.core.arrays import Array

_LEAST_OVERLAP = 0.25  # of an outline's area, for it to count as found


def agreement(detected: Array, reference: Array) -> dict[str, dict[str, float]]:
    """Compare detected landslide outlines with reference ones.

    By count, an outline is matched if the other set covers at least a quarter of it.

    Parameters
    ----------
    detected, reference : ndarray of shapely.Geometry
        Polygons in the same projected coordinate system.

    Returns
    -------
    dict
        Under "area" and under "count": "precision", "recall" and "f1", each from 0 to 1.

    Examples
    --------
    >>> detected, reference = np.array([shapely.box(0, 0, 10, 10)]), np.array([shapely.box(0, 0, 40, 10)])
    >>> agreement(detected, reference)["area"]
    {'precision': 1.0, 'recall': 0.25, 'f1': 0.4}
    """
    area_precision, count_precision = _matched_shares(detected, reference)
    area_recall, count_recall = _matched_shares(reference, detected)
    return {"area": _with_f1(area_precision, area_recall), "count": _with_f1(count_precision, count_recall)}


def _with_f1(precision: float, recall: float) -> dict[str, float]:
    return {"precision": precision, "recall": recall, "f1": 2 * precision * recall / max(precision + recall, 1e-12)}


def _matched_shares(outlines: Array, others: Array) -> tuple[float, float]:
    """The share of some outlines that others cover, by area and by count."""
    dissolved, cover = _dissolved(outlines), _dissolved(others)
    by_area = _covered(dissolved, cover).sum() / max(shapely.area(dissolved).sum(), 1e-9)
    is_matched = _covered(outlines, cover) >= _LEAST_OVERLAP * shapely.area(outlines)
    by_count = is_matched.mean() if len(outlines) else 0.0
    return float(by_area), float(by_count)


def _dissolved(shapes: Array) -> Array:
    return np.asarray(shapely.get_parts(shapely.disjoint_subset_union_all(shapes)))


def _covered(shapes: Array, cover: Array) -> Array:
    """How much of each shape lies under some shapes that do not overlap each other."""
    shape_index, cover_index = shapely.STRtree(cover).query(shapes)
    overlaps = shapely.intersection(shapes[shape_index], cover[cover_index])
    return np.bincount(shape_index, shapely.area(overlaps), len(shapes))
