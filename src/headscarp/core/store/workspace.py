"""Rasters too large for memory, kept as a file for each tile."""

import json
import mmap
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from uuid import uuid4

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import OutputError
from headscarp.core.grid import Grid
from headscarp.core.store.cache import Cache, sha256
from headscarp.core.tasks import Memo, run_tasks

TILE_SIZE = 512
_VALUE = "value.json"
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
    windows: tuple[Grid, ...] = ()  # if given, they stand in for the tiles, and nothing is stored between them

    @property
    def key(self) -> str:
        """For the keys of arrays that depend on this one."""
        return self.folder.name

    def read(
        self, window: Grid, out: Array | None = None, outside: float = np.nan, bands: slice = slice(None)
    ) -> Array:
        """Bands x rows x columns for any window, which may reach outside the grid."""
        values = np.empty((len(range(self.bands)[bands]), *window.shape), self.dtype) if out is None else out
        if self.windows or window.overlap(self.grid).size < window.size:
            values.fill(outside)
        touched = [tile for tile in self.windows if tile.overlap(window).size]
        for tile in touched if self.windows else self.grid.tiles(self.tile_shape, touching=window):
            part = tile.overlap(window)
            with _file(self.folder, tile).open("rb") as file:  # np.memmap would take longer than the copy
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            stored = np.frombuffer(content, self.dtype).reshape(self.bands, *tile.shape)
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
    """Where one job keeps its arrays. `digests` has each input file's hash, so that none is read twice for it."""

    folder: Path
    tile_size: int = TILE_SIZE
    cache: Cache | None = None
    digests: Memo[Path, str] = field(default_factory=lambda: Memo(sha256))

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
        windows: Sequence[Grid] = (),
    ) -> TiledArray:
        """Store a function of each tile, or of some `windows`. It gives values, and may add counts of what it saw.

        With a `key` that gives all that the function depends on, only tiles that are not in the cache are computed.
        """
        shape = tile_shape or (self.tile_size, self.tile_size)
        tiles = windows or grid.tiles(shape)
        if key and self.cache:
            name = key(), grid.crs, grid.transform[:6], grid.shape, shape
            folder = self.cache.entry(name, lasting, lambda other: all(_receipt(other, tile) for tile in tiles))
        else:
            folder = Path(mkdtemp(dir=self.folder))
        if missing := [tile for tile in tiles if not _receipt(folder, tile)]:
            run_tasks(partial(_store, folder, function), missing, label, anywhere=True)
        receipts = [_receipt(folder, tile) for tile in tiles]
        if not all(receipts):
            raise OutputError(f"The workers' files are not in {folder}.\nPut `out=` on storage that they share.")
        array = TiledArray(folder, grid, shape, receipts[0]["bands"], receipts[0]["dtype"], windows=tuple(windows))
        for receipt in receipts:
            array.counts.update(dict(receipt["counts"]))
        return array

    def remember(self, key: Callable[[], object], function: Callable[[], Any], lasting: bool = True) -> Any:
        """A small result that JSON can hold, cached like an array."""
        if self.cache is None:
            return function()
        file = self.cache.entry(key(), lasting, lambda other: (other / _VALUE).exists()) / _VALUE
        with suppress(FileNotFoundError, ValueError):  # absent, or cut short by a loss of power
            return json.loads(file.read_bytes())
        text = json.dumps(function())
        _write_whole(file, text.encode())
        return json.loads(text)

    def remembers(self, key: object) -> bool:
        """Whether `remember` has a value for this key already."""
        return self.cache is not None and (self.cache.path_of(key) / _VALUE).exists()


def _write_whole(file: Path, content: bytes | memoryview) -> None:
    """Nobody sees the file half written."""
    draft = file.with_name(uuid4().hex)
    draft.write_bytes(content)
    draft.replace(file)


def _store(folder: Path, function: Callable[[Grid], Array | tuple[Array, Counts]], tile: Grid) -> None:
    """A tile counts as stored only once its receipt is, and a worker that repeats it never cuts it short."""
    result = function(tile)
    values, counts = result if isinstance(result, tuple) else (result, {})
    receipt = {"bands": values.size // tile.size, "dtype": values.dtype.str, "bytes": values.nbytes}
    text = json.dumps(receipt | {"counts": [(name, int(count)) for name, count in counts.items()]})
    for suffix, content in (("", np.ascontiguousarray(values).data), (".json", text.encode())):
        _write_whole(_file(folder, tile).with_suffix(suffix), content)


def _receipt(folder: Path, tile: Grid) -> dict[str, Any]:
    """Empty unless the tile is stored whole."""
    with suppress(FileNotFoundError, ValueError):
        receipt = dict(json.loads(_file(folder, tile).with_suffix(".json").read_bytes()))
        if _file(folder, tile).stat().st_size == receipt["bytes"]:
            return receipt
    return {}
