"""The landslides between two images, as polygons."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.imagery.change import SCORE, Change
from headscarp.imagery.scars import find_scars

_BLOCK = (512, 2048)
_REASONS = {
    "cloud": "that looked like cloud",
    "flat": "on flat or already bare ground",
    "small": "below the minimum size",
}


@dataclass(frozen=True)
class PairSummary:
    """What was found between the days of two images. `threshold` is in standard deviations."""

    not_before: str
    date: str
    threshold: float
    clear_share: float
    landslides: int
    area_m2: float


def landslides_in(change: Change, grid: Grid, least_pixels: int, notes: Notes) -> tuple[gpd.GeoDataFrame, PairSummary]:
    """The scars of at least so many pixels, with `not_before`, `date`, `area_m2` and `confidence`; and their summary."""

    def planes(tile: Grid) -> tuple[Array, dict[object, int]]:
        values = change.read(tile)
        return values, {"clear": int(np.isfinite(values[SCORE]).sum())}

    with TemporaryDirectory() as scratch:
        stored = Workspace(Path(scratch)).compute("Comparing images", grid, planes, _BLOCK)
        scars, turned_down = find_scars(stored, change.threshold, least_pixels)
    before, after = f"{change.before.scene.day:%F}", f"{change.after.scene.day:%F}"
    for reason, text in _REASONS.items():
        notes.tally("left out", f"{before} to {after}", turned_down[reason], "changed area", text)
    outlines = gpd.GeoSeries([scar.outline for scar in scars], crs=grid.crs)
    columns = {
        "not_before": before,
        "date": after,
        "area_m2": outlines.area.round(1),
        "confidence": np.array([scar.confidence for scar in scars]),
    }
    clear_share = stored.counts["clear"] / grid.size
    summary = PairSummary(before, after, change.threshold, clear_share, len(scars), float(outlines.area.sum()))
    return gpd.GeoDataFrame(columns, geometry=outlines), summary
