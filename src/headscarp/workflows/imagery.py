"""Jobs on images alone: corrected NDVI, and an inventory from a series of images."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace, result_file
from headscarp.core.store.cache import sha256
from headscarp.factors.area import Dem
from headscarp.imagery import CorrectedScene, Image, Scene, correct
from headscarp.imagery.agreement import agreement
from headscarp.imagery.change import SCORE, Change
from headscarp.imagery.correction import Relief
from headscarp.imagery.scars import find_scars
from headscarp.imagery.scene import ROLES, in_order
from headscarp.io.projections import window_of, working_grid
from headscarp.io.source import Source, parse_source
from headscarp.io.vectors import read_vector, write_vector
from headscarp.study.loading import checked, validated
from headscarp.study.schema import ImageSection
from headscarp.workflows.job import input_files, whole_raster, write_raster_file

Given = str | Path | Mapping[str, Any]  # a path, or the keys of an entry of [[images]]
_SHARED = ("red", "nir", "scale", "offset", "saturated", "assume_crs")
_BLOCK = (512, 2048)
_REASONS = {
    "cloud": "that looked like cloud",
    "flat": "on flat or already bare ground",
    "small": "below the minimum size",
}


@dataclass(frozen=True)
class Ndvi:
    """A fitted correction. Pixels are computed when they are asked for."""

    corrected: CorrectedScene
    grid: Grid
    notes: Notes
    inputs: list[Path]

    def values(self, name: str = "ndvi") -> Array:
        """The whole of "ndvi", "red" or "nir", with NaN where it is unknown."""
        return whole_raster(self.grid, self._reader(name), _BLOCK)

    def write(self, out: str | Path, name: str = "ndvi") -> None:
        write_raster_file(out, self.grid, self._reader(name), f"Corrected {name}", self.inputs)

    def _ndvi(self, tile: Grid) -> Array:
        """To a part in 4,096, which is finer than any sensor and makes a file half the size."""
        return np.asarray(np.round(self.corrected.ndvi(tile) * 4096) / 4096)

    def _reader(self, name: str) -> Callable[[Grid], Array]:
        return self._ndvi if name == "ndvi" else lambda tile: self.corrected.read(tile)[ROLES.index(name)]


@checked
def ndvi(image: Given, dem: str | Path | None = None, *, reference: Given | None = None, **options: Any) -> Ndvi:
    """NDVI on the image's grid: corrected for relief given a `dem`, and normalised given a `reference` image.

    Other keywords are those of [[images]]. Band numbers, `scale`, `offset` and `saturated` hold for the reference too.
    """
    notes, shared = (
        Notes(),
        {key: value for key, value in options.items() if key in _SHARED and not isinstance(value, str | Path)},
    )
    images = [*_images([image], options), *_images([reference] if reference else [], shared)]
    if len(images) != 1 + bool(reference):
        raise StudyError("ndvi takes one image, and one reference.")
    scene, *others = [Scene.open(entry, notes) for entry in images]
    grid = working_grid(scene.grid) if dem else scene.grid
    relief = _relief(dem, grid) if dem else None
    base = correct(others[0], grid, relief, notes) if others else None
    return Ndvi(correct(scene, grid, relief, notes, base), grid, notes, _inputs(images, dem))


@dataclass(frozen=True)
class Detection:
    """`pairs` has a row for each two dates, and `agreement` is there if reference outlines were given."""

    landslides: gpd.GeoDataFrame
    pairs: pd.DataFrame
    agreement: dict[str, dict[str, float]] | None
    notes: Notes


@checked
def detect(
    images: Sequence[Given],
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
    from headscarp.report.sheet import write_sheet  # Matplotlib is slow to import, and `ndvi` draws nothing

    notes, entries = Notes(), _images(images, options)
    scenes = in_order([Scene.open(entry, notes) for entry in entries])
    if len({scene.date for scene in scenes}) < max(len(scenes), 2):
        raise StudyError("Detection needs two or more images, each with its own date.")
    grid = _within_dem(working_grid(scenes[0].grid), dem)
    inputs, relief = _inputs(entries, dem, reference), _relief(dem, grid)
    truth = _reference(parse_source(reference), grid, notes) if reference else None
    first = correct(scenes[0], grid, relief, notes)
    series = [first, *(correct(scene, grid, relief, notes, first) for scene in scenes[1:])]
    least = max(1, int(np.ceil(min_area_m2 / grid.cell_area - 1e-6))) if min_area_m2 else 4
    found = [_between(Change.fit(*pair, grid, relief, min_slope_deg), grid, least, notes) for pair in pairwise(series)]
    landslides = pd.concat([scars for scars, _ in found], ignore_index=True)
    scores = None if truth is None else agreement(landslides.geometry.to_numpy(), truth)
    detection = Detection(landslides, pd.DataFrame([pair for _, pair in found]), scores, notes)
    if out:
        with result_file(Path(out), inputs, _is_unedited) as path:
            write_vector(landslides, path)
            write_sheet(
                path.with_suffix(".html"), landslides, series, grid, detection.pairs, scores, notes, sha256(path)
            )
    return detection


def _is_unedited(outlines: Path) -> bool:
    """People mend detected outlines by hand. The sheet records the file as it was written."""
    sheet = outlines.with_suffix(".html")
    return sheet.is_file() and sha256(outlines).encode() in sheet.read_bytes()


def _between(change: Change, grid: Grid, least_pixels: int, notes: Notes) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    def planes(tile: Grid) -> tuple[Array, dict[object, int]]:
        values = change.read(tile)
        return values, {"clear": int(np.isfinite(values[SCORE]).sum())}

    with TemporaryDirectory() as scratch:
        stored = Workspace(Path(scratch)).compute("Comparing images", grid, planes, _BLOCK)
        scars, turned_down = find_scars(stored, change.threshold, least_pixels)
    days = {"not_before": f"{change.before.scene.day:%F}", "date": f"{change.after.scene.day:%F}"}
    for reason, text in _REASONS.items():
        notes.tally("left out", " to ".join(days.values()), turned_down[reason], "changed area", text)
    outlines = gpd.GeoSeries([scar.outline for scar in scars], crs=grid.crs)
    columns = days | {"area_m2": outlines.area.round(1), "confidence": np.array([scar.confidence for scar in scars])}
    summary = {
        "threshold": change.threshold,
        "clear_share": stored.counts["clear"] / grid.size,
        "landslides": len(scars),
    }
    return gpd.GeoDataFrame(columns, geometry=outlines), days | summary | {"area_m2": float(outlines.area.sum())}


def _images(given: Sequence[Given], options: Mapping[str, Any]) -> list[Image]:
    keys = ({**options, **(entry if isinstance(entry, Mapping) else {"path": entry})} for entry in given)
    return [image for entry in keys for image in validated(ImageSection, entry).images(None)]


def _inputs(images: Sequence[Image], *others: str | Path | None) -> list[Path]:
    return input_files(
        [*(source for image in images for source in image.sources()), *(parse_source(path) for path in others if path)]
    )


def _relief(dem: str | Path, grid: Grid) -> Relief:
    opened = Dem.open(parse_source(dem))
    step = max(1, int(min(working_grid(opened.raster.grid).cell_size) / max(grid.cell_size) + 0.01))
    return Relief(lambda tile: opened.read(tile)[0], step)


def _within_dem(grid: Grid, dem: str | Path) -> Grid:
    part = window_of(grid, Dem.open(parse_source(dem)).raster.grid)
    if not part.size:
        raise DataError(
            f"The images do not overlap {Path(dem).name}.\nCheck that they are the right files, and their CRS."
        )
    return Grid(part.crs, part.transform, part.shape)


def _reference(source: Source, grid: Grid, notes: Notes) -> Array:
    shapes = shapely.intersection(read_vector(source, grid, notes).geometry.to_numpy(), shapely.box(*grid.bounds))
    inside = shapely.area(shapes) > 0
    if not inside.any():
        raise DataError(f"{source.name} has no polygon on the images.\nGive reference outlines, not points.")
    notes.tally("left out", source.name, (~inside).sum(), "shape", "with no area on the images")
    return np.asarray(shapes[inside])
