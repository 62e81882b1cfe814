"""Write Cloud Optimized GeoTIFFs, block by block."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.tasks import run_tasks, stage, thread_count
from headscarp.io.styles import Legend, write_raster_style

_BLOCK = 512
_FIRST_SOFTWARE = "Headscarp"  # the tag of release 0.1.0, whose files have no receipt
_SOFTWARE = "Headscarp (landslide susceptibility)"


def write_cog(
    path: Path, grid: Grid, read: Callable[[Grid], Array], title: str, legend: Legend | None = None, whole: bool = False
) -> None:
    """Write one band as a Cloud Optimized GeoTIFF, without holding all of it in memory.

    By default its cells are float32, with NaN for no data.

    Parameters
    ----------
    path : pathlib.Path
        The file to write.
    grid : Grid
        Its cells.
    read : callable
        Gives the values of a tile of `grid`. Several threads call it at once.
    title : str
        The band's description.
    legend : sequence of (str, str), optional
        A label and a colour for the classes 1, 2, ... Cells are then bytes with 0 for no data, and a QGIS style is
        written beside the file.
    whole : bool, default False
        Without a legend, write int32 with -1 for no data.

    Raises
    ------
    OSError
        If the file cannot be written whole, as on a full disk.
    """
    draft = path.with_suffix(".draft")
    if legend:
        cells = {"dtype": "uint8", "nodata": 0}
    elif whole:
        cells = {"dtype": "int32", "nodata": -1}
    else:
        cells = {"dtype": "float32", "nodata": np.nan}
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
            _require_all_blocks(draft)
            # Overviews by the nearest cell keep classes whole, and take a fraction of the time of averages.
            packing = {"compress": "deflate", "level": 1, "resampling": "nearest", "bigtiff": "if_safer"}
            with stage(f"Compressing {path.name}"):
                rasterio.shutil.copy(draft, path, driver="COG", **packing)
            _require_all_blocks(path)
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(f"{path.name}: {error.__cause__ or error}") from error
    finally:
        draft.unlink(missing_ok=True)
    if legend:
        write_raster_style(path.with_suffix(".qml"), legend)


def _require_all_blocks(path: Path) -> None:
    """GDAL reports no error if the disk fills while it closes a file."""
    with rasterio.open(path) as dataset:
        file_size = path.stat().st_size
        for (row, column), _ in dataset.block_windows(1):
            start = int(dataset.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", 1) or 0)
            size = int(dataset.get_tag_item(f"BLOCK_SIZE_{column}_{row}", "TIFF", 1) or 0)
            if not size or start + size > file_size:
                raise OSError(f"{path.name} was cut short, as by a full disk")


def is_our_raster(path: Path) -> bool:
    """Whether a raster without a receipt is one that release 0.1.0 wrote, and shows no edit.

    Parameters
    ----------
    path : pathlib.Path
        Any file.

    Returns
    -------
    bool
        True if it has that release's software tag and is still cloud optimized, which most edits undo.
    """
    try:
        with rasterio.open(path) as dataset:
            is_optimized = dataset.tags(ns="IMAGE_STRUCTURE").get("LAYOUT") == "COG"
            return bool(is_optimized and dataset.tags().get("TIFFTAG_SOFTWARE") == _FIRST_SOFTWARE)
    except RasterioError:
        return False
