"""Units larger than a cell. Their factors are summarised and painted back on their cells, so that everything
downstream treats them like any other map.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray
from headscarp.core.tasks import Memo, run_tasks
from headscarp.factors.area import Area
from headscarp.factors.layers import Factor, Layer, Stack, Timed
from headscarp.factors.rain import Rainfall

MAX_UNITS = 5_000_000
_TILE = (512, 512)  # sums are always made over these, so that their rounding does not depend on a run's tiles
MOST_SHARES = 12  # classes of one map that get a share of their own


@dataclass(frozen=True)
class Units:
    """`labels` numbers the units from 0, and is NaN on ground that is in none."""

    labels: TiledArray
    count: int
    area: Area
    min_area_m2: float | None = None  # of slope units

    def sums(self, planes: Callable[[Grid], Array]) -> tuple[Array, Array]:
        """Units x planes: the sums of what is known, and how many cells that is."""

        def in_tile(tile: Grid) -> tuple[Array, Array]:
            starts, stops, labels = _runs(self.labels.band(tile).ravel())
            present, local = np.unique(labels, return_inverse=True)
            if not present.size:
                return present, np.empty(0)
            values = np.ascontiguousarray(planes(tile), np.float32).reshape(-1, tile.size)
            return present, _add_up(starts, stops, local, values, present.size)

        parts = [
            part
            for part in run_tasks(in_tile, self.labels.grid.tiles(_TILE), "Summarising units", anywhere=True)
            if part[0].size
        ]
        if not parts:
            raise DataError(
                "No unit covers a cell of the DEM: it is all plain, or the polygons lie elsewhere.\nCheck [units]."
            )
        total = np.zeros((self.count, *parts[0][1].shape[1:]))
        for present, part in parts:
            total[present] += part
        return total[..., 0], total[..., 1]

    def means(self, planes: Callable[[Grid], Array]) -> Array:
        sums, counts = self.sums(planes)
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))

    def paint(self, table: Array, tile: Grid, out: Array | None = None) -> Array:
        """Planes for a tile, from planes x units with one more for no unit."""
        return np.take(table, self._numbers(tile), axis=1, out=out, mode="wrap")

    def layer(self, factors: Sequence[Factor], table: Array) -> Layer:
        planes = _planes_of(table)
        return Layer(tuple(factors), lambda tile, out: self.paint(planes, tile, out))

    @cached_property
    def layout(self) -> Layout:
        def planes(tile: Grid) -> Array:
            return np.array([*np.mgrid[tile.top : tile.bottom, tile.left : tile.right], self.area.surveyed_land(tile)])

        sums, counts = self.sums(planes)
        cell = np.full(self.count, -1)
        for tile in reversed(self.labels.grid.tiles(_TILE)):
            numbers = self._numbers(tile)
            rows, columns = np.nonzero((numbers >= 0) & (np.diff(numbers, prepend=-1) != 0))
            cell[numbers[rows, columns]] = (rows + tile.top) * self.labels.grid.shape[1] + columns + tile.left
        rows, columns, surveyed = (sums / np.maximum(counts, 1)).T
        return Layout(counts[:, 0].astype(int), cell, *self.labels.grid.centres(rows, columns), surveyed)

    def _numbers(self, tile: Grid) -> Array:
        return np.asarray(np.fmax(self.labels.band(tile), -1), np.intp)


@dataclass(frozen=True)
class Layout:
    """For each unit: its number of cells, one of them, its centre, and the share of it that was surveyed."""

    cells: Array
    cell: Array
    x: Array
    y: Array
    surveyed: Array


def _planes_of(table: Array) -> Array:
    return np.ascontiguousarray(np.vstack([table, np.full(table.shape[1], np.nan)]).T, np.float32)


def _runs(labels: Array) -> tuple[Array, Array, Array]:
    """Where each run of one unit's cells starts and stops, and its unit."""
    bits = labels.astype(np.float32, copy=False).view(np.int32)  # as bits, NaN equals itself
    edges = np.concatenate([[0], np.flatnonzero(bits[1:] != bits[:-1]) + 1, [labels.size]])
    runs = np.flatnonzero(labels[edges[:-1]] >= 0)
    return edges[runs], edges[runs + 1], labels[edges[runs]].astype(np.intp)


@kernel
def _add_up(starts: Array, stops: Array, units: Array, values: Array, count: int) -> Array:
    out = np.zeros((count, len(values), 2))
    for plane in range(len(values)):
        line = values[plane]
        for run in range(starts.size):
            total, known = 0.0, 0
            for cell in range(np.uint64(starts[run]), np.uint64(stops[run])):
                total += line[cell] if line[cell] == line[cell] else 0
                known += line[cell] == line[cell]
            out[units[run], plane, 0] += total
            out[units[run], plane, 1] += known
    return out


def summarised(stack: Stack, units: Units, detail: bool) -> Stack:
    """Means, circular means and dominant classes. With `detail`, also spreads and the shares of classes."""
    layers = [_summary(layer, units, detail) for layer in stack.layers]
    return Stack(layers, [_TimedMeans(part, units) for part in stack.timed])


def _summary(layer: Layer, units: Units, detail: bool) -> Layer:
    def read(tile: Grid) -> Array:
        return Stack([layer]).read(tile)

    if layer.factors[0].kind == "category":
        return _classes(layer, read, units, detail)
    directions = [index for index, factor in enumerate(layer.factors) if factor.kind == "direction"]
    spread = [
        index
        for index, factor in enumerate(layer.factors)
        if detail and factor.kind == "number" and not layer.is_smoothed
    ]

    def planes(tile: Grid) -> Array:
        values = read(tile)
        angles = np.radians(values[directions])
        return np.concatenate([values, np.sin(angles), np.cos(angles)]) if directions else values

    means, sines, cosines = np.split(units.means(planes), len(layer.factors) + np.array([0, len(directions)]), axis=1)
    means[:, directions] = np.degrees(np.arctan2(sines, cosines)) % 360
    centres = _planes_of(means[:, spread])
    spreads = (
        np.sqrt(units.means(lambda tile: (read(tile)[spread] - units.paint(centres, tile)) ** 2))
        if spread
        else means[:, :0]
    )
    extra = [
        replace(layer.factors[index], name=f"{layer.factors[index].name}_spread", of=layer.factors[index].name)
        for index in spread
    ]
    return units.layer([*layer.factors, *extra], np.hstack([means, spreads]))


def _classes(layer: Layer, read: Callable[[Grid], Array], units: Units, detail: bool) -> Layer:
    factor, codes = layer.factors[0], np.array(layer.codes, np.float32)

    def flags(some: Array, tile: Grid) -> Array:
        values = read(tile)
        return np.where(np.isnan(values), np.nan, values == some[:, None, None])

    shares = np.hstack([units.means(partial(flags, some)) for some in np.array_split(codes, -(-codes.size // 32))])
    dominant = np.where(np.isnan(shares[:, 0]), np.nan, codes[np.nan_to_num(shares).argmax(axis=1)])
    shown = np.sort(np.argsort(-np.nansum(shares, axis=0), kind="stable")[: MOST_SHARES * detail])
    names = [factor.classes[int(code)] if factor.classes else f"{code:g}" for code in codes[shown]]
    extra = [Factor(f"{factor.name}_share_{name}", origin=factor.origin, of=factor.name) for name in names]
    return units.layer([factor, *extra], np.column_stack([dominant, shares[:, shown]]))


class _TimedMeans:
    def __init__(self, timed: Timed, units: Units) -> None:
        self.factors, self.changes = timed.factors, timed.changes
        self._layer = Memo[datetime, Layer](
            lambda time: units.layer(self.factors, units.means(Stack([timed.before(time)]).read))
        )

    def before(self, time: datetime) -> Layer:
        """Times between two changes share one summary."""
        return self._layer[max((change for change in self.changes if change <= time < self.changes[-1]), default=time)]


class UnitRainfall:
    """Rain averaged over each unit."""

    def __init__(self, rainfall: Rainfall, units: Units) -> None:
        self.factors, self._units, self._planes = rainfall.factors, units, _planes_of(units.means(rainfall.on))

    def at(self, rows: Array, columns: Array) -> Array:
        return np.asarray(self._planes[:, np.fmax(self._units.labels.at(rows, columns), -1).astype(np.intp)])

    def on(self, tile: Grid) -> Array:
        return self._units.paint(self._planes, tile)
