"""Write Cloud Optimized GeoTIFFs, and the QGIS styles that go with them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from xml.etree import ElementTree

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError

from headscarp.arrays import Array
from headscarp.grid import Grid
from headscarp.tasks import run_tasks, stage, thread_count

Legend = Sequence[tuple[str, str]]  # a label and a colour (#rrggbb) for the classes 1, 2, ...
_BLOCK = 512
_SOFTWARE = "Headscarp"


def write_cog(path: Path, grid: Grid, read: Callable[[Grid], Array], title: str, legend: Legend | None = None) -> None:
    """Write a raster block by block: float32 with NaN for no data or, given a legend, bytes with 0 for no data."""
    draft = path.with_suffix(".draft")
    cells = {"dtype": "uint8", "nodata": 0} if legend else {"dtype": "float32", "nodata": np.nan}
    blocks = {"tiled": True, "blockxsize": _BLOCK, "blockysize": _BLOCK, "bigtiff": "if_safer"}
    try:
        with rasterio.Env(GDAL_CACHEMAX=128 << 20, GDAL_NUM_THREADS=thread_count(), GDAL_PAM_ENABLED=False):
            with rasterio.open(draft, "w", driver="GTiff", count=1, **grid.profile, **cells, **blocks) as dataset:
                dataset.set_band_description(1, title)
                dataset.update_tags(TIFFTAG_SOFTWARE=_SOFTWARE)
                if legend:
                    colours = {code: tuple(bytes.fromhex(colour[1:])) for code, (_, colour) in enumerate(legend, 1)}
                    dataset.write_colormap(1, colours)
                lock = Lock()

                def write(tile: Grid) -> None:
                    values = read(tile)
                    with lock:
                        dataset.write(values, 1, window=((tile.top, tile.bottom), (tile.left, tile.right)))

                run_tasks(write, grid.tiles((_BLOCK, 4 * _BLOCK)), f"Writing {path.name}")
            # Overviews by the nearest cell keep classes whole, and take a fraction of the time of averages.
            packing = {"compress": "deflate", "level": 1, "resampling": "nearest", "bigtiff": "if_safer"}
            with stage(f"Compressing {path.name}"):
                rasterio.shutil.copy(draft, path, driver="COG", **packing)
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(f"{path.name}: {error.__cause__ or error}") from error
    finally:
        draft.unlink(missing_ok=True)
    if legend:
        _write_style(path.with_suffix(".qml"), legend)


def is_our_raster(path: Path) -> bool:
    try:
        with rasterio.open(path) as dataset:
            return bool(dataset.tags().get("TIFFTAG_SOFTWARE") == _SOFTWARE)
    except RasterioError:
        return False


def _write_style(path: Path, legend: Legend) -> None:
    root = ElementTree.Element("qgis", version="3.28", styleCategories="Symbology")
    pipe = ElementTree.SubElement(root, "pipe")
    renderer = ElementTree.SubElement(pipe, "rasterrenderer", type="paletted", band="1", opacity="1")
    palette = ElementTree.SubElement(renderer, "colorPalette")
    for code, (label, colour) in enumerate(legend, 1):
        ElementTree.SubElement(palette, "paletteEntry", value=str(code), label=label, color=colour, alpha="255")
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
