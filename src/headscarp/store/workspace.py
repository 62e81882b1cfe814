"""Rasters too large for memory, kept as a file for each tile."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from headscarp.arrays import Array
from headscarp.grid import Grid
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

    def read(
        self, window: Grid, out: Array | None = None, outside: float = np.nan, bands: slice = slice(None)
    ) -> Array:
        """Bands x rows x columns for any window, which may reach outside the grid."""
        values = np.empty((len(range(self.bands)[bands]), *window.shape), self.dtype) if out is None else out
        if window.overlap(self.grid).size < window.size:
            values.fill(outside)
        for tile in self.grid.tiles(self.tile_shape, touching=window):
            part = tile.overlap(window)
            stored = np.memmap(_file(self.folder, tile), self.dtype, "r", shape=(self.bands, *tile.shape))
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

    def tiles(self, grid: Grid) -> list[Grid]:
        return grid.tiles((self.tile_size, self.tile_size))

    def compute(
        self,
        label: str,
        grid: Grid,
        function: Callable[[Grid], Array | tuple[Array, Counts]],
        tile_shape: tuple[int, int] | None = None,
    ) -> TiledArray:
        """Store a function of each tile. It returns the tile's values, and may add counts of what it saw."""
        folder, shape = Path(mkdtemp(dir=self.folder)), tile_shape or (self.tile_size, self.tile_size)

        def store(tile: Grid) -> tuple[int, str, Counts]:
            result = function(tile)
            values, counts = result if isinstance(result, tuple) else (result, {})
            _file(folder, tile).write_bytes(np.ascontiguousarray(values).data)
            return values.size // tile.size, values.dtype.str, counts

        stored = run_tasks(store, grid.tiles(shape), label)
        array = TiledArray(folder, grid, shape, *stored[0][:2])
        for *_, counts in stored:
            array.counts.update(counts)
        return array
