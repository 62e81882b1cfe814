"""Look up a map of scores under shapes, and measure the way from places to flagged land."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.tasks import run_tasks
from headscarp.inventory import Footprints
from headscarp.pipeline.mapping.scores import ScoreMap

_MERGING = {"highest_score": "max", "cells": "sum", "flagged": "sum", "expected_landslides": "sum"}


def scores_under(
    shapes: Array, scores: ScoreMap, threshold: float, chances_of: Callable[[Array, Grid], Array]
) -> pd.DataFrame:
    """For each shape: its `highest_score`, `expected_landslides` and `flagged_share`. NaN if it has no score."""
    index = shapely.STRtree(shapes)

    def in_tile(tile: Grid) -> pd.DataFrame:
        near = np.sort(index.query(shapely.box(*tile.bounds)))
        covered = Footprints.of(shapes[near], scores.grid, within=tile)
        rows, columns = np.divmod(covered.cell, scores.grid.shape[1])
        where = rows - tile.top, columns - tile.left
        tile_scores = scores.score(tile)
        cells = {
            "highest_score": tile_scores[where],
            "cells": 1,
            "flagged": tile_scores[where] >= threshold,
            "expected_landslides": chances_of(tile_scores, tile)[where],
        }
        return _by_shape(pd.DataFrame(cells, index=near[covered.landslide]).dropna())

    parts = run_tasks(in_tile, scores.tiles, "Looking up places")
    found = _by_shape(pd.concat(parts)).reindex(range(len(shapes)))
    return found.assign(flagged_share=found["flagged"] / found["cells"]).drop(columns=["cells", "flagged"])


def _by_shape(parts: pd.DataFrame) -> pd.DataFrame:
    return parts.astype(float).groupby(level=0).agg(_MERGING)


def distance_to_flagged(points: Array, scores: ScoreMap, threshold: float) -> Array:
    """Metres from rows of x and y outside flagged land to the centre of its nearest cell; infinite if there is none."""

    def to_this_tile(tile: Grid) -> Array:
        is_flagged = scores.score(tile) >= threshold
        rows, columns = np.nonzero(is_flagged & ~ndimage.binary_erosion(is_flagged))
        if not rows.size:
            return np.full(len(points), np.inf)
        edge = np.column_stack(tile.centres(rows + tile.top, columns + tile.left))
        return np.asarray(KDTree(edge, balanced_tree=False).query(points)[0])

    return np.asarray(np.min(run_tasks(to_this_tile, scores.tiles, "Measuring distances"), axis=0))
