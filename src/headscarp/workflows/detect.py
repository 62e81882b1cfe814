"""Map an inventory of landslides from a series of images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import result_file
from headscarp.core.store.cache import sha256
from headscarp.imagery import Scene, correct
from headscarp.imagery.agreement import agreement
from headscarp.imagery.change import Change
from headscarp.imagery.detection import landslides_in
from headscarp.imagery.scene import in_order
from headscarp.io.projections import window_of, working_grid
from headscarp.io.source import Source, parse_source
from headscarp.io.vectors import read_vector, write_vector
from headscarp.pipeline.inputs.area import Dem
from headscarp.pipeline.inputs.images import GivenImage, files_of, images_of, relief_on
from headscarp.pipeline.study.loading import checked

_USUAL_LEAST_PIXELS = 4


@dataclass(frozen=True)
class Detection:
    """`pairs` has a row for each two dates, and `agreement` is there if reference outlines were given."""

    landslides: gpd.GeoDataFrame
    pairs: pd.DataFrame
    agreement: dict[str, dict[str, float]] | None
    notes: Notes


@checked
def detect(
    images: Sequence[GivenImage],
    dem: str | Path,
    out: str | Path | None = None,
    *,
    min_slope_deg: float = 10,
    min_area_m2: float | None = None,
    reference: str | Path | None = None,
    **options: Any,
) -> Detection:
    """Map the landslides between each image and the next. Given `out`, write them, and a sheet beside them (.html).

    Scars are at least `min_area_m2`, by default four pixels. Other keywords are those of [[images]].
    """
    # Files
    notes, entries = Notes(), images_of(images, options)
    scenes = in_order([Scene.open(entry, notes) for entry in entries])
    if len({scene.date for scene in scenes}) < max(len(scenes), 2):
        raise StudyError("Detection needs two or more images, each with its own date.")
    heights = Dem.open(parse_source(dem))
    grid = _part_on_dem(working_grid(scenes[0].grid), heights)
    inputs = files_of(entries, dem, reference)
    truth = _reference_outlines(parse_source(reference), grid, notes) if reference else None

    # Correction for relief, and normalisation to the earliest image
    relief = relief_on(grid, heights)
    earliest = correct(scenes[0], grid, relief, notes)
    series = [earliest, *(correct(scene, grid, relief, notes, earliest) for scene in scenes[1:])]

    # Change detection
    least_pixels = max(1, math.ceil(min_area_m2 / grid.cell_area - 1e-6)) if min_area_m2 else _USUAL_LEAST_PIXELS
    found = [
        landslides_in(Change.fit(before, after, grid, relief, min_slope_deg), grid, least_pixels, notes)
        for before, after in pairwise(series)
    ]
    landslides = pd.concat([scars for scars, _ in found], ignore_index=True)
    pairs = [pair for _, pair in found]
    scores = None if truth is None else agreement(landslides.geometry.to_numpy(), truth)

    if out:
        from headscarp.report.sheet import write_sheet  # Matplotlib is slow to import

        with result_file(Path(out), inputs, _is_unedited) as path:
            write_vector(landslides, path)
            write_sheet(path.with_suffix(".html"), landslides, series, grid, pairs, scores, notes, sha256(path))
    return Detection(landslides, pd.DataFrame(pairs), scores, notes)


def _is_unedited(outlines: Path) -> bool:
    """People mend detected outlines by hand. The sheet records the file as it was written."""
    sheet = outlines.with_suffix(".html")
    return sheet.is_file() and sha256(outlines).encode() in sheet.read_bytes()


def _part_on_dem(grid: Grid, dem: Dem) -> Grid:
    part = window_of(grid, dem.raster.grid)
    if not part.size:
        raise DataError(
            f"The images do not overlap {dem.raster.source.name}.\nCheck that they are the right files, and their CRS."
        )
    return Grid(part.crs, part.transform, part.shape)


def _reference_outlines(source: Source, grid: Grid, notes: Notes) -> Array:
    shapes = shapely.intersection(read_vector(source, grid, notes).geometry.to_numpy(), shapely.box(*grid.bounds))
    has_area = shapely.area(shapes) > 0
    if not has_area.any():
        raise DataError(f"{source.name} has no polygon on the images.\nGive reference outlines, not points.")
    notes.tally("left out", source.name, (~has_area).sum(), "shape", "with no area on the images")
    return np.asarray(shapes[has_area])
