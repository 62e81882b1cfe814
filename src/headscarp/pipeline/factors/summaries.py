"""Zonal summaries of factors. They are painted back on each zone's cells, so later stages read them like any map."""

import math
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.tasks import Memo
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.factors.stack import FactorStack, Layer, TimedLayer
from headscarp.units.zonal import Zones, palette_of

MOST_SHARES = 12  # classes of one map that get a share of their own
_CLASSES_AT_ONCE = 32


def summarise_over(zones: Zones, stack: FactorStack, detail: bool) -> FactorStack:
    """Replace each factor by its zonal summary.

    A number gives its mean, a direction its circular mean, and a category its dominant class.

    Parameters
    ----------
    zones : Zones
        The mapping units.
    stack : FactorStack
        The factors of cells.
    detail : bool
        Whether to add the standard deviation of each number that is neither smoothed nor timed, as "NAME_spread"; and
        the share, from 0 to 1, of each of a category's `MOST_SHARES` commonest classes, as "NAME_share_CLASS".

    Returns
    -------
    FactorStack
        On the same grid. Each cell has its zone's summary, or NaN if it is in no zone.
    """
    layers = [
        _class_summary(layer, zones, detail) if layer.factors[0].kind == "category" else _means(layer, zones, detail)
        for layer in stack.layers
    ]
    return FactorStack(layers, [_TimedMeans(layer, zones) for layer in stack.timed])


def _painted(zones: Zones, factors: list[Factor], table: Array) -> Layer:
    return Layer(tuple(factors), partial(zones.paint, palette_of(table)))


def _means(layer: Layer, zones: Zones, detail: bool) -> Layer:
    directions = [index for index, factor in enumerate(layer.factors) if factor.kind == "direction"]

    def with_sines_and_cosines(tile: Grid) -> Array:
        values = layer.planes(tile)
        angles = np.radians(values[directions])
        return np.concatenate([values, np.sin(angles), np.cos(angles)]) if directions else values

    count = len(layer.factors)
    means, sines, cosines = np.split(zones.means(with_sines_and_cosines), [count, count + len(directions)], axis=1)
    means[:, directions] = np.degrees(np.arctan2(sines, cosines)) % 360
    numbers = [index for index, factor in enumerate(layer.factors) if factor.kind == "number"]
    if not (detail and numbers) or layer.is_smoothed:
        return _painted(zones, list(layer.factors), means)
    centres = palette_of(means[:, numbers])
    variances = zones.means(lambda tile: (layer.planes(tile)[numbers] - zones.paint(centres, tile)) ** 2)
    varying = [layer.factors[index] for index in numbers]
    spreads = [replace(factor, name=f"{factor.name}_spread", of=factor.name, roles=()) for factor in varying]
    return _painted(zones, [*layer.factors, *spreads], np.hstack([means, np.sqrt(variances)]))


def _class_summary(layer: Layer, zones: Zones, detail: bool) -> Layer:
    factor = layer.factors[0]
    codes = np.array(layer.codes, np.float32)

    def flags(some_codes: Array, tile: Grid) -> Array:
        values = layer.planes(tile)
        return np.where(np.isnan(values), np.nan, values == some_codes[:, None, None])

    batches = np.array_split(codes, math.ceil(codes.size / _CLASSES_AT_ONCE))
    shares = np.hstack([zones.means(partial(flags, batch)) for batch in batches])
    dominant = np.where(np.isnan(shares[:, 0]), np.nan, codes[np.nan_to_num(shares).argmax(axis=1)])
    commonest_first = np.argsort(-np.nansum(shares, axis=0), kind="stable")
    shown = np.sort(commonest_first[: MOST_SHARES if detail else 0])
    names = [factor.classes[int(code)] if factor.classes else f"{code:g}" for code in codes[shown]]
    share_factors = [Factor(f"{factor.name}_share_{name}", origin=factor.origin, of=factor.name) for name in names]
    return _painted(zones, [factor, *share_factors], np.column_stack([dominant, shares[:, shown]]))


class _TimedMeans:
    def __init__(self, timed: TimedLayer, zones: Zones) -> None:
        self.factors = timed.factors
        self.changes = timed.changes
        self._summary_at = Memo[datetime, Layer](
            lambda time: _painted(zones, list(timed.factors), zones.means(timed.before(time).planes))
        )

    def before(self, time: datetime) -> Layer:
        """Times between two changes share one summary."""
        if self.changes[0] <= time < self.changes[-1]:
            time = max(change for change in self.changes if change <= time)
        return self._summary_at[time]
