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
    """A raster of one or more bands, kept on disk as a file for each tile. `Workspace.compute` makes one.

    Attributes
    ----------
    folder : Path
        Where the files are.
    grid : Grid
        The whole raster's grid.
    tile_shape : tuple of int
        The rows and columns of a tile.
    bands : int
        The number of bands.
    dtype : str
        NumPy's code for the type of the values.
    counts : Counter
        What was counted while the tiles were computed, summed over them.
    windows : tuple of Grid
        If given, they stand in for the tiles, and nothing is stored between them.
    """

    folder: Path
    grid: Grid
    tile_shape: tuple[int, int]
    bands: int
    dtype: str
    counts: Counter[Hashable] = field(default_factory=Counter, compare=False)
    windows: tuple[Grid, ...] = ()

    @property
    def key(self) -> str:
        """A name for the contents, to put in the cache keys of arrays that depend on this one."""
        return self.folder.name

    def read(
        self, window: Grid, out: Array | None = None, outside: float = np.nan, bands: slice = slice(None)
    ) -> Array:
        """Read the bands in a window.

        Parameters
        ----------
        window : Grid
            Any window with the grid's anchor. It may reach outside the grid.
        out : array, optional
            An array to fill, in place of a new one.
        outside : float
            The value for cells that are not stored.
        bands : slice
            The bands to read. By default, all.

        Returns
        -------
        array
            Bands x rows x columns.
        """
        band_count = len(range(self.bands)[bands])
        values = np.empty((band_count, *window.shape), self.dtype) if out is None else out
        if self.windows or window.overlap(self.grid).size < window.size:
            values.fill(outside)
        if self.windows:
            touched = [tile for tile in self.windows if tile.overlap(window).size]
        else:
            touched = self.grid.tiles(self.tile_shape, touching=window)
        for tile in touched:
            part = tile.overlap(window)
            with _file(self.folder, tile).open("rb") as file:  # np.memmap would take longer than the copy
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            stored = np.frombuffer(content, self.dtype).reshape(self.bands, *tile.shape)
            values[:, *part.slices_in(window)] = stored[bands, *part.slices_in(tile)]
        return values

    def band(self, window: Grid, number: int = 0) -> Array:
        """Read one band in a window.

        Parameters
        ----------
        window : Grid
            Any window with the grid's anchor.
        number : int
            The band, from 0.

        Returns
        -------
        array
            Rows x columns, with NaN outside the grid.
        """
        return np.asarray(self.read(window, bands=slice(number, number + 1))[0])

    def at(self, rows: Array, columns: Array) -> Array:
        """Read the first band at some cells.

        Parameters
        ----------
        rows, columns : array of int
            Cell numbers, counted from the grid's anchor.

        Returns
        -------
        array
            A value for each cell, with NaN outside the grid.
        """
        values = np.full(rows.shape, np.nan, self.dtype)
        for tile in self.grid.tiles(self.tile_shape):
            inside = tile.holds(rows, columns)
            if inside.any():
                values[inside] = self.band(tile)[rows[inside] - tile.top, columns[inside] - tile.left]
        return values

    def overview(self, step: int, band: int = 0) -> Array:
        """Thin one band to fit in memory. Cells are picked, not averaged.

        Parameters
        ----------
        step : int
            Take every `step`-th row and column.
        band : int
            The band, from 0.

        Returns
        -------
        array
            Shaped like ``grid.coarser(step)``.
        """
        small = np.empty(self.grid.coarser(step).shape, self.dtype)
        for tile in self.grid.tiles(self.tile_shape):
            first_row, first_column = -tile.top % step, -tile.left % step  # the tile's first multiples of the step
            part = self.band(tile, band)[first_row::step, first_column::step]
            top, left = (tile.top + first_row) // step, (tile.left + first_column) // step
            small[top : top + part.shape[0], left : left + part.shape[1]] = part
        return small


def _file(folder: Path, tile: Grid) -> Path:
    return folder / f"{tile.top}_{tile.left}"


@dataclass(frozen=True)
class Workspace:
    """Where one job keeps its arrays.

    Attributes
    ----------
    folder : Path
        An existing folder, for the arrays that are not cached.
    tile_size : int
        Cells along the side of a tile.
    cache : Cache or None
        Where results that have a key are kept for later jobs.
    digests : Memo
        Each input file's SHA-256 hash by its path, so that none is read twice for it.
    """

    folder: Path
    tile_size: int = TILE_SIZE
    cache: Cache | None = None
    digests: Memo[Path, str] = field(default_factory=lambda: Memo(sha256))

    def tiles(self, grid: Grid) -> list[Grid]:
        """Divide a grid into tiles of this workspace's size.

        Parameters
        ----------
        grid : Grid
            The area to divide.

        Returns
        -------
        list of Grid
            Row by row.
        """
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
        """Compute a raster tile by tile, in parallel, and store it.

        Parameters
        ----------
        label : str
            What is being done, in words for the user.
        grid : Grid
            The raster's grid.
        function : callable
            Takes a tile and gives its values, as rows x columns or bands x rows x columns. It may give a pair: the
            values, and counts of what it saw. It may run on a cluster, so it must change nothing in memory.
        tile_shape : tuple of int, optional
            The rows and columns of a tile, in place of `tile_size`.
        key : callable, optional
            Gives all that `function` depends on. With it, only tiles that are not in the cache are computed.
        lasting : bool
            Whether the cache keeps the raster after the job, or only to resume one that was cut short.
        windows : sequence of Grid
            Compute these in place of the tiles.

        Returns
        -------
        TiledArray
            The stored raster, with the counts summed.

        Raises
        ------
        OutputError
            If a cluster's workers do not share this machine's storage.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from affine import Affine
        >>> grid = Grid(None, Affine.scale(10, -10), (1, 3))
        >>> with TemporaryDirectory() as folder:
        ...     workspace = Workspace(Path(folder), tile_size=2)
        ...     eastings = workspace.compute("Eastings", grid, lambda tile: tile.axes()[0][np.newaxis])
        ...     eastings.band(grid).tolist()
        [[5.0, 15.0, 25.0]]
        """
        shape = tile_shape or (self.tile_size, self.tile_size)
        tiles = windows or grid.tiles(shape)
        if key and self.cache:
            full_key = key(), grid.crs, grid.transform[:6], grid.shape, shape
            folder = self.cache.entry(full_key, lasting, lambda other: all(_receipt(other, tile) for tile in tiles))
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
        """Compute a small result, cached like an array.

        Parameters
        ----------
        key : callable
            Gives all that `function` depends on.
        function : callable
            Takes nothing, and gives a result that JSON can hold.
        lasting : bool
            Whether the cache keeps the result after the job, or only to resume one that was cut short.

        Returns
        -------
        object
            The result. With a cache it has always been through JSON, so tuples come back as lists.
        """
        if self.cache is None:
            return function()
        file = self.cache.entry(key(), lasting, lambda other: (other / _VALUE).exists()) / _VALUE
        with suppress(FileNotFoundError, ValueError):  # absent, or cut short by a loss of power
            return json.loads(file.read_bytes())
        text = json.dumps(function())
        _write_whole(file, text.encode())
        return json.loads(text)

    def remembers(self, key: object) -> bool:
        """Whether `remember` has a value for a key already.

        Parameters
        ----------
        key : object
            The key itself, not a function that gives it.

        Returns
        -------
        bool
            The parent cache is not searched.
        """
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
    receipt = {
        "bands": values.size // tile.size,
        "dtype": values.dtype.str,
        "bytes": values.nbytes,
        "counts": [(name, int(count)) for name, count in counts.items()],
    }
    file = _file(folder, tile)
    _write_whole(file, np.ascontiguousarray(values).data)
    _write_whole(file.with_suffix(".json"), json.dumps(receipt).encode())


def _receipt(folder: Path, tile: Grid) -> dict[str, Any]:
    """Empty unless the tile is stored whole."""
    with suppress(FileNotFoundError, ValueError):
        receipt = dict(json.loads(_file(folder, tile).with_suffix(".json").read_bytes()))
        if _file(folder, tile).stat().st_size == receipt["bytes"]:
            return receipt
    return {}
