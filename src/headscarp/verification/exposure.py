"""Hold a map of scores against places: assets that it threatens, and incidents that it should have flagged."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray
from headscarp.core.tasks import run_tasks
from headscarp.inventory import Footprints

_SUMS = ["cells", "flagged", "expected_landslides"]


def scores_under(
    shapes: Array, scores: TiledArray, threshold: float, chance: Callable[[Array, Grid], Array]
) -> pd.DataFrame:
    """For each shape: its highest score, the share of it that is flagged, and its sum of chances. NaN if unknown."""
    index = shapely.STRtree(shapes)

    def summarise(tile: Grid) -> pd.DataFrame:
        near = np.sort(index.query(shapely.box(*tile.bounds)))
        owned = Footprints.of(shapes[near], scores.grid, within=tile)
        rows, columns = np.divmod(owned.cell, scores.grid.shape[1])
        values = scores.band(tile)
        score, chances = (plane[rows - tile.top, columns - tile.left] for plane in (values, chance(values, tile)))
        cells = pd.DataFrame({"highest_score": score} | dict(zip(_SUMS, (1, score >= threshold, chances), strict=True)))
        return merged(cells.set_axis(near[owned.landslide]).dropna())

    def merged(parts: pd.DataFrame) -> pd.DataFrame:
        return parts.astype(float).groupby(level=0).agg({"highest_score": "max"} | dict.fromkeys(_SUMS, "sum"))

    tiles = scores.grid.tiles(scores.tile_shape)
    found = merged(pd.concat(run_tasks(summarise, tiles, "Looking up places"))).reindex(range(len(shapes)))
    return found.assign(flagged_share=found["flagged"] / found["cells"]).drop(columns=_SUMS[:2])


def distance_to_flagged(points: Array, scores: TiledArray, threshold: float) -> Array:
    """From rows of x and y outside flagged ground to the centre of its nearest cell; infinite if there is none."""

    def nearest(tile: Grid) -> Array:
        flagged = scores.band(tile) >= threshold
        rows, columns = np.nonzero(flagged & ~ndimage.binary_erosion(flagged))
        edge = np.column_stack(tile.centres(rows + tile.top, columns + tile.left))
        return (
            np.asarray(KDTree(edge, balanced_tree=False).query(points)[0])
            if len(edge)
            else np.full(len(points), np.inf)
        )

    return np.asarray(np.min(run_tasks(nearest, scores.grid.tiles(scores.tile_shape), "Measuring distances"), axis=0))
