"""NDVI that is comparable across slopes and dates."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.imagery import CorrectedScene, Scene, correct
from headscarp.imagery.scene import ROLES
from headscarp.io.outputs import whole_raster, write_raster_file
from headscarp.io.projections import working_grid
from headscarp.io.source import parse_source
from headscarp.pipeline.inputs.area import Dem
from headscarp.pipeline.inputs.images import GivenImage, files_of, images_of, relief_on
from headscarp.pipeline.study.loading import checked

_SHARED_WITH_REFERENCE = ("red", "nir", "scale", "offset", "saturated", "assume_crs")
_BLOCK = (512, 2048)
_LEVELS = 4096  # finer than any sensor, and it makes a file half the size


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
        """Write "ndvi", "red" or "nir" as a Cloud Optimized GeoTIFF, in bounded memory."""
        write_raster_file(out, self.grid, self._reader(name), f"Corrected {name}", self.inputs)

    def _reader(self, name: str) -> Callable[[Grid], Array]:
        if name == "ndvi":
            return lambda tile: np.round(self.corrected.ndvi(tile) * _LEVELS) / _LEVELS
        return lambda tile: self.corrected.read(tile)[ROLES.index(name)]


@checked
def ndvi(
    image: GivenImage, dem: str | Path | None = None, *, reference: GivenImage | None = None, **options: Any
) -> Ndvi:
    """NDVI on the image's grid: corrected for relief given a `dem`, and normalised given a `reference` image.

    Other keywords are those of [[images]]. Band numbers, `scale`, `offset` and `saturated` hold for the reference too.
    """
    shared = {
        key: value
        for key, value in options.items()
        if key in _SHARED_WITH_REFERENCE and not isinstance(value, str | Path)
    }
    references = [reference] if reference else []
    images = [*images_of([image], options), *images_of(references, shared)]
    if len(images) != 1 + len(references):
        raise StudyError("ndvi takes one image, and one reference.")
    notes = Notes()
    scene, *others = [Scene.open(entry, notes) for entry in images]
    grid = working_grid(scene.grid) if dem else scene.grid
    relief = relief_on(grid, Dem.open(parse_source(dem))) if dem else None
    base = correct(others[0], grid, relief, notes) if others else None
    return Ndvi(correct(scene, grid, relief, notes, base), grid, notes, files_of(images, dem))
