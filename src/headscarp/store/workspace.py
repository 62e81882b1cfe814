"""Rasters too large for memory, kept as a file for each tile."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from uuid import uuid4

import numpy as np

from headscarp.arrays import Array
from headscarp.errors import OutputError
from headscarp.grid import Grid
from headscarp.store.cache import Cache
from headscarp.tasks import run_tasks

TILE_SIZE = 512
Counts = Mapping[Hashable, int]


@dataclass(frozen=True)
class TiledArray:
    """Bands of floats on a grid."""

    folder: Path
    grid: Grid
    tile_shape: tuple[int, int]
    bands: int
    dtype: str
    counts: Counter[Hashable] = field(default_factory=Counter, compare=False)  # summed over the tiles

    @property
    def key(self) -> str:
        """For the keys of arrays that depend on this one."""
        return self.folder.name

    def read(
        self, window: Grid, out: Array | None = None, outside: float = np.nan, bands: slice = slice(None)
    ) -> Array:
        """Bands x rows x columns for any window, which may reach outside the grid."""
        values = np.empty((len(range(self.bands)[bands]), *window.shape), self.dtype) if out is None else out
        if window.overlap(self.grid).size < window.size:
            values.fill(outside)
        for tile in self.grid.tiles(self.tile_shape, touching=window):
            part = tile.overlap(window)
            stored = np.memmap(str(_file(self.folder, tile)), self.dtype, "r", shape=(self.bands, *tile.shape))
            values[:, *part.slices_in(window)] = stored[bands, *part.slices_in(tile)]
        return values

    def band(self, window: Grid, number: int = 0) -> Array:
        return np.asarray(self.read(window, bands=slice(number, number + 1))[0])

    def at(self, rows: Array, columns: Array) -> Array:
        """The first band at some cells, with NaN outside the grid."""
        values = np.full(rows.shape, np.nan, self.dtype)
        for tile in self.grid.tiles(self.tile_shape):
            if (inside := tile.holds(rows, columns)).any():
                values[inside] = self.band(tile)[rows[inside] - tile.top, columns[inside] - tile.left]
        return values

    def overview(self, step: int, band: int = 0) -> Array:
        """One band at every `step`-th row and column."""
        small = np.empty(self.grid.coarser(step).shape, self.dtype)
        for tile in self.grid.tiles(self.tile_shape):
            part = self.band(tile, band)[-tile.top % step :: step, -tile.left % step :: step]
            top, left = -(-tile.top // step), -(-tile.left // step)
            small[top : top + part.shape[0], left : left + part.shape[1]] = part
        return small


def _file(folder: Path, tile: Grid) -> Path:
    return folder / f"{tile.top}_{tile.left}"


@dataclass(frozen=True)
class Workspace:
    folder: Path
    tile_size: int = TILE_SIZE
    cache: Cache | None = None

    def tiles(self, grid: Grid) -> list[Grid]:
        return grid.tiles((self.tile_size, self.tile_size))

    def compute(
        self,
        label: str,
        grid: Grid,
        function: Callable[[Grid], Array | tuple[Array, Counts]],
        tile_shape: tuple[int, int] | None = None,
        key: Callable[[], object] | None = None,
        lasting: bool = True,
    ) -> TiledArray:
        """Store a function of each tile. It returns the tile's values, and may add counts of what it saw.

        With a `key` that gives all that the function depends on, only tiles that are not in the cache are computed.
        """
        shape = tile_shape or (self.tile_size, self.tile_size)
        if key and self.cache:
            folder = self.cache.entry((key(), grid.crs, grid.transform[:6], grid.shape, shape), lasting)
        else:
            folder = Path(mkdtemp(dir=self.folder))
        tiles = grid.tiles(shape)
        if missing := [tile for tile in tiles if not _receipt(folder, tile)]:
            run_tasks(partial(_store, folder, function), missing, label, anywhere=True)
        receipts = [_receipt(folder, tile) for tile in tiles]
        if not all(receipts):
            raise OutputError(f"The workers' files are not in {folder}.\nPut --out on storage that they share.")
        array = TiledArray(folder, grid, shape, receipts[0]["bands"], receipts[0]["dtype"])
        for receipt in receipts:
            array.counts.update(dict(receipt["counts"]))
        return array


def _store(folder: Path, function: Callable[[Grid], Array | tuple[Array, Counts]], tile: Grid) -> None:
    """A tile counts as stored only once its receipt is, and a worker that repeats it never cuts it short."""
    result = function(tile)
    values, counts = result if isinstance(result, tuple) else (result, {})
    receipt = {"bands": values.size // tile.size, "dtype": values.dtype.str, "bytes": values.nbytes}
    text = json.dumps(receipt | {"counts": [(name, int(count)) for name, count in counts.items()]})
    for suffix, content in (("", np.ascontiguousarray(values).data), (".json", text.encode())):
        draft = folder / uuid4().hex
        draft.write_bytes(content)
        draft.replace(_file(folder, tile).with_suffix(suffix))


def _receipt(folder: Path, tile: Grid) -> dict[str, Any]:
    """Empty unless the tile is stored whole."""
    with suppress(FileNotFoundError, ValueError):
        receipt = dict(json.loads(_file(folder, tile).with_suffix(".json").read_bytes()))
        if _file(folder, tile).stat().st_size == receipt["bytes"]:
            return receipt
    return {}
