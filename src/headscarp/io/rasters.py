"""Read any raster onto any grid."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import rasterio
from rasterio.enums import MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.io.projections import bounds_in, crs_name, parse_crs, same_crs
from headscarp.io.source import Source

Method = Literal["nearest", "bilinear", "cubic"]

# Rasters are always warped in blocks of this shape, since GDAL's result depends a little on it. They are wide
# because many files are stored row by row.
WARP_BLOCK = (512, 4096)
FILL_VALUES = (
    -9999.0,
    -99999.0,
    -32768.0,
    -32767.0,
    -(2.0**31),
    2.0**31,
    2.0**32,
)  # mean 'no data' even where a file does not say so
_HUGE = 1e30
_MOST_CELLS_READ = 1 << 23


_open_files: ContextVar[Callable[[Path], Any] | None] = ContextVar("open_files", default=None)


@contextmanager
def kept_open() -> Iterator[Callable[[Path], Any]]:
    """Reads inside this block share their thread's handles, so that a file is opened and unpacked only once."""
    with ExitStack() as stack:
        if (open_file := _open_files.get()) is None:
            open_file = cache(lambda path: stack.enter_context(rasterio.open(path)))
            stack.callback(_open_files.reset, _open_files.set(open_file))
        yield open_file


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    try:
        with kept_open() as open_file:
            yield open_file(source.path)
    except RasterioError as error:
        is_packed = source.path.suffix.lower() in {".zip", ".gz", ".tar", ".7z", ".rar"}
        advice = (
            "Unpack it first."
            if is_packed
            else "It may be cut short, damaged or not a raster. Copy or export it again."
        )
        raise DataError(f"{source.name} cannot be read as a raster: {error.__cause__ or error}\n{advice}") from None


def _require_whole(dataset: Any, source: Source) -> None:
    """GDAL reads zeros past the end of these two plain formats, and reports it for the others."""
    if dataset.driver in {"ENVI", "netCDF"}:
        with source.path.open("rb") as file:
            is_packed = file.read(4).startswith((b"\x89HDF", b"\x1f\x8b"))
        needed = dataset.width * dataset.height * sum(np.dtype(dtype).itemsize for dtype in dataset.dtypes)
        if not is_packed and source.path.stat().st_size < needed:
            raise DataError(f"{source.name} cannot be read as a raster: it is cut short.\nCopy or export it again.")


def is_raster(source: Source) -> bool:
    source.require()
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(source.path):
            return True
    except RasterioError:
        return source.path.suffix.lower() in {".tif", ".tiff", ".asc", ".img", ".vrt"}


@dataclass(frozen=True)
class Raster:
    """One band of a file. It holds nothing open, so tasks can share it."""

    source: Source
    grid: Grid
    unit: str
    dtype: str
    scaling: tuple[float, float]  # value = number x the first + the second
    descriptions: tuple[str, ...]  # of all the file's bands
    tags: dict[str, str] = field(compare=False)
    keeps_nodata: bool = False  # a mask's no-data value is often just its 0
    fill_values: tuple[float, ...] = FILL_VALUES
    limits: tuple[float, float] | None = None  # values beyond these are fill values too

    @classmethod
    def open(cls, source: Source) -> Raster:
        source.require()
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), _opened(source) as dataset:
            bands = [role.name for role in dataset.colorinterp if role.name != "alpha"]
            if not (1 <= source.band <= dataset.count if source.band else len(bands) == 1):
                raise DataError(f"{source.name} has {dataset.count} bands.\nChoose one with {source.setting('band')}.")
            if dataset.transform.is_identity or dataset.transform.is_degenerate:
                raise DataError(
                    f"{source.name} does not say where it lies.\nGeoreference it, or restore its world file."
                )
            _require_whole(dataset, source)
            crs = dataset.crs.to_wkt() if dataset.crs else source.assume_crs and parse_crs(source.assume_crs)
            grid, index = Grid(crs or None, dataset.transform, dataset.shape), (source.band or 1) - 1
            scaling, texts = (
                (dataset.scales[index], dataset.offsets[index]),
                tuple(text or "" for text in dataset.descriptions),
            )
            return cls(source, grid, dataset.units[index] or "", dataset.dtypes[index], scaling, texts, dataset.tags())

    def assuming(self, crs: str) -> Raster:
        return replace(self, grid=replace(self.grid, crs=crs))

    def within(self, low: float, high: float) -> Raster:
        return replace(self, limits=(low, high))

    def describe(self) -> str:
        (rows, columns), (width, height) = self.grid.shape, self.grid.cell_size
        return f"{columns:,} x {rows:,} cells of {width:.5g} x {height:.5g} in {crs_name(self.grid.crs)}"

    def whole_values(self) -> Array:
        """The values in some windows spread over it, if all are whole numbers; else none."""
        places = np.outer([1, 3, 5], self.grid.shape).T // 6
        windows = (self.grid.window(row, column, row, column).padded(150) for row, column in product(*places.tolist()))
        with kept_open():
            values = np.unique(np.hstack([self.read(window.overlap(self.grid))[0].ravel() for window in windows]))
        values = values[~np.isnan(values)]
        return np.asarray(values if (values == values.round()).all() else values[:0])

    def read(self, grid: Grid, method: Method = "bilinear") -> tuple[Array, int]:
        """Float32 values on a grid, with NaN for no data; and how many cells held an undeclared fill value."""
        with _opened(self.source) as dataset:
            if same_crs(grid.crs, self.grid.crs) and (window := self._same_cells(grid)):
                values, filled = self._read_window(dataset, window)
                return values, int(np.count_nonzero(filled))
            return self._warp(dataset, grid, method)

    def _same_cells(self, grid: Grid) -> Grid | None:
        """The file's window that is this grid, if they differ by no more than rounding."""
        corners = np.array([[0, grid.shape[1], 0], [0, 0, grid.shape[0]]])
        offsets = np.array(~self.grid.transform @ grid.transform @ tuple(corners)) - corners
        left, top = np.round(offsets[:, 0]).astype(int).tolist()
        if np.abs(offsets - [[left], [top]]).max() > 1e-3:
            return None
        return self.grid.window(top, left, top + grid.shape[0], left + grid.shape[1])

    def _read_window(self, dataset: Any, window: Grid) -> tuple[Array, Array]:
        values, part, band = np.full(window.shape, np.nan, np.float32), window.overlap(self.grid), self.source.band or 1
        if part.size:
            where, inside = ((part.top, part.bottom), (part.left, part.right)), values[part.slices_in(window)]
            dataset.read(band, window=where, out=inside)
            flags = [MaskFlags.all_valid] if self.keeps_nodata else dataset.mask_flag_enums[band - 1]
            if MaskFlags.nodata in flags:  # asking GDAL for this mask would read the file twice
                inside[inside == np.float32(np.clip(dataset.nodatavals[band - 1], -_HUGE, _HUGE))] = np.nan
            elif MaskFlags.all_valid not in flags:
                inside[dataset.read_masks(band, window=where) == 0] = np.nan
        low, high = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
        if max(-low, high) >= _HUGE:
            values[np.abs(values) >= _HUGE] = np.nan
        filled = np.isin(values, [fill for fill in self.fill_values if low <= fill <= high])
        scale, offset = self.scaling
        if (scale, offset) != (1, 0):
            values = values * np.float32(scale) + np.float32(offset)
        if self.limits:
            filled |= (values < self.limits[0]) | (values > self.limits[1])
        values[filled] = np.nan
        return values, filled

    def _window_under(self, grid: Grid) -> Grid:
        """The file's cells that a warp to this grid can touch."""
        west, south, east, north = bounds_in(grid.padded(3), self.grid.crs)
        if not np.isfinite([west, south, east, north]).all():
            return self.grid.window(0, 0, 0, 0)
        if east < west:  # across the 180th meridian
            west, east = (west, east + 360) if self.grid.bounds[0] >= 0 else (-180, 180)
        rows, columns = self.grid.locate(*np.meshgrid([west, east], [south, north]))
        window = self.grid.window(int(rows.min()), int(columns.min()), int(rows.max()), int(columns.max()))
        return window.padded(4).overlap(self.grid)

    def _warp(self, dataset: Any, grid: Grid, method: Method) -> tuple[Array, int]:
        """Fill values are blanked before warping, so that none is blended into its neighbours."""
        window, warped, repaired = self._window_under(grid), np.full(grid.shape, np.nan, np.float32), 0
        if window.size > _MOST_CELLS_READ and grid.size > 1:  # a much finer file
            side = -(-max(grid.shape) // 2)
            for part in grid.tiles((side, side)):
                warped[part.slices_in(grid)], count = self._warp(dataset, part, method)
                repaired += count
        elif window.size:
            values, filled = self._read_window(dataset, window)
            warped = _resample(values, window, grid, method)
            if filled.any():
                repaired = int((_resample(filled.astype(np.float32), window, grid, "nearest") == 1).sum())
        return warped, repaired


def _resample(values: Array, window: Grid, grid: Grid, method: Method) -> Array:
    # Left alone, GDAL guesses the change of scale from each block's outline, and blurs blocks unequally.
    west, south, east, north = bounds_in(grid.window(0, 0, 1, 1), window.crs)
    scale_x, scale_y = np.minimum(1, np.array(window.cell_size) / np.abs([east - west, north - south]))
    # The tolerance is in cells. The usual 0.125, which `reproject` insists on, leaves steps that show in curvature.
    options = {"resampling": Resampling[method], "tolerance": 0.005, "XSCALE": scale_x, "YSCALE": scale_y}
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="GTiff", count=1, dtype="float32", nodata=np.nan, **window.profile) as dataset:
            dataset.write(values, 1)
        with memory.open() as dataset, WarpedVRT(dataset, **grid.profile, **options) as warped:
            return np.asarray(warped.read(1))
