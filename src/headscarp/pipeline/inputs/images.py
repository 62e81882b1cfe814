"""Images that are given as arguments, and the relief that they are corrected for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from headscarp.core.grid import Grid
from headscarp.imagery import Image
from headscarp.imagery.correction import Relief
from headscarp.io.inputs import input_files
from headscarp.io.projections import working_grid
from headscarp.io.source import parse_source
from headscarp.pipeline.inputs.area import Dem
from headscarp.pipeline.study.loading import validated
from headscarp.pipeline.study.schema import ImageSection

GivenImage = str | Path | Mapping[str, Any]  # a path, or the keys of an entry of [[images]]


def images_of(given: Sequence[GivenImage], options: Mapping[str, Any]) -> list[Image]:
    """The images that some entries stand for. `options` hold for all of them, unless an entry has its own."""
    images = []
    for entry in given:
        own_keys = entry if isinstance(entry, Mapping) else {"path": entry}
        images += validated(ImageSection, {**options, **own_keys}).images(None)
    return images


def files_of(images: Sequence[Image], *others: str | Path | None) -> list[Path]:
    """Every file of some images, and of any other paths that are given."""
    sources = [source for image in images for source in image.sources()]
    return input_files([*sources, *(parse_source(path) for path in others if path)])


def relief_on(grid: Grid, dem: Dem) -> Relief:
    """A DEM's relief, for images on a grid that may be finer."""
    dem_cell_m = min(working_grid(dem.raster.grid).cell_size)
    pixels_per_cell = max(1, int(dem_cell_m / max(grid.cell_size) + 0.01))
    return Relief(lambda tile: dem.read(tile)[0], pixels_per_cell)
