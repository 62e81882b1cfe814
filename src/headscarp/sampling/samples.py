"""The rows that models learn from and are tested on."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime

import numpy as np

from headscarp.core.arrays import Array, among, distinct
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes, counted
from headscarp.core.store import Workspace
from headscarp.factors import Area, Factor, Stack
from headscarp.factors.rain import Rainfall
from headscarp.inventory import Footprints, Inventory, Period
from headscarp.inventory.periods import NO_PERIOD
from headscarp.sampling.ground import SurveyedCells, look_up

BACKGROUND, _CENSUS = -1, -2
FEWEST_LANDSLIDES = 3
_SPARE = 1.3  # more background than a ratio needs, since some of it slid and folds divide it unevenly
_MOST_ROWS = 2_000_000  # at a ratio
_MOST_LANDSLIDE_ROWS = 300_000  # without one; more cells of the same landslides then tell little
_LEAST_PER_PERIOD = 2000  # background cells; a period tested on its own needs enough of them
_MOST_PER_QUIET_PERIOD = 1000  # one without landslides is never tested on its own


@dataclass(frozen=True)
class Samples:
    """Each row is one unit in one period: either part of a landslide, or background drawn at random.

    Weights restore the real proportions. A landslide's rows sum to 1, and a period's background rows sum to the
    number of units that they stand for.
    """

    factors: tuple[Factor, ...]
    periods: tuple[Period, ...]
    values: Array  # rows x factors
    unit: Array
    period: Array
    landslide: Array  # its position in the inventory, or BACKGROUND
    weight: Array
    x: Array
    y: Array

    @property
    def is_landslide(self) -> Array:
        return np.asarray(self.landslide >= 0)

    @property
    def rain_columns(self) -> int:
        """They come last."""
        return sum(factor.kind == "rain" for factor in self.factors)

    def where(self, rows: Array) -> "Samples":
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)[2:]})

    def with_factors(self, names: Sequence[str]) -> "Samples":
        kept = [index for index, factor in enumerate(self.factors) if factor.name in names]
        return replace(self, factors=tuple(self.factors[index] for index in kept), values=self.values[:, kept])

    def at_ratio(self, ratio: float, min_slope_deg: float, seed: int) -> "Samples":
        """Landslide rows that are steep enough not to be deposit, and `ratio` times as many others of each period.

        If a period has too few others, it gives all it has. Taking a ratio twice changes nothing.
        """
        steep = self.is_landslide & (self.column("slope") > min_slope_deg) if min_slope_deg else self.is_landslide
        steep = steep if steep.any() else self.is_landslide  # a small fold may have only gentle ones
        order, most = np.random.default_rng(seed).permutation(steep.size), int(_MOST_ROWS / (1 + ratio))
        slides, others = order[steep[order]][:most], order[~self.is_landslide[order]]
        others = others[np.argsort(self.period[others], kind="stable")]
        place = np.arange(others.size) - np.searchsorted(self.period[others], self.period[others])
        wanted = np.round(ratio * np.bincount(self.period[slides], minlength=len(self.periods)))
        return self.where(np.sort(np.concatenate([slides, others[place < wanted[self.period[others]]]])))

    def column(self, name: str) -> Array:
        return self.values[:, [factor.name for factor in self.factors].index(name)]

    def landslides_per_period(self) -> Array:
        return np.bincount(self.period, self.weight * self.is_landslide, len(self.periods)).round().astype(int)


def draw_samples(
    area: Area,
    inventory: Inventory,
    footprints: Footprints,
    stack: Stack,
    rain: Sequence[Rainfall],
    workspace: Workspace,
    notes: Notes,
    *,
    background: int,
    ratio: float,
    cells_per_landslide: int,
    seed: int,
) -> tuple[Samples, Samples]:
    """Every surveyed landslide, and about `background` other cells shared out among the periods.

    Every period gets background, with or without landslides, so a small storm stays small beside a large one.
    `rain` has each period's, or is empty. The second result is a *census*: as many cells again, whether they slid
    or not. No model learns from them, so their scores add up without bias.
    """
    ground = SurveyedCells(area, workspace.tiles(area.grid))
    slides = _usable(footprints, inventory, ground, notes)
    sizes = np.bincount(slides.landslide)
    most = _within(sizes, cells_per_landslide, _MOST_ROWS if ratio else _MOST_LANDSLIDE_ROWS)
    if most < min(cells_per_landslide, sizes.max()):
        notes.add("read", inventory.name, f"it is so large that each landslide gives at most {counted(most, 'cell')}")
    slides = _thinned(slides, most, seed)
    each = min(ground.count, max(background // len(inventory.periods), min(background, _LEAST_PER_PERIOD)))
    active = np.isin(np.arange(len(inventory.periods)), inventory.period[slides.landslide])
    per_period = np.where(active, each, min(each, _MOST_PER_QUIET_PERIOD))
    for_ratio = np.bincount(inventory.period[slides.landslide], minlength=len(per_period)) * ratio * _SPARE
    for_ratio *= min(1, _MOST_ROWS * _SPARE / max(for_ratio.sum(), 1))
    counts = np.array([np.maximum(per_period, for_ratio).clip(max=ground.count), per_period], int)
    drawn, period, role = _background(ground, footprints, inventory, counts, seed)
    samples = rows_at(
        np.concatenate([slides.cell, drawn]),
        np.concatenate([inventory.period[slides.landslide], period]),
        np.concatenate([slides.landslide, role]),
        np.concatenate(
            [1 / np.bincount(slides.landslide)[slides.landslide], ground.count / counts[BACKGROUND - role, period]]
        ),
        area.grid,
        inventory,
        stack,
        rain,
        workspace,
        notes,
    )
    return samples.where(samples.landslide != _CENSUS), samples.where(samples.landslide == _CENSUS)


def rows_at(
    cells: Array,
    period: Array,
    landslide: Array,
    weight: Array,
    grid: Grid,
    inventory: Inventory,
    stack: Stack,
    rain: Sequence[Rainfall],
    workspace: Workspace,
    notes: Notes,
    places: tuple[Array, Array] | None = None,
) -> Samples:
    """Join static, timed and rain factors, for these rows alone."""
    starts = np.array([span.start or datetime.min for span in inventory.periods], "datetime64[s]")
    for start in starts:  # summaries are made here, by all threads, and not by each tile at once
        stack.layers_at(start.item())
    rows, columns = np.divmod(cells, grid.shape[1])
    values = look_up(stack.at, workspace.tiles(grid), rows, columns, starts[period])
    samples = Samples(
        stack.factors,
        inventory.periods,
        values,
        cells,
        period,
        landslide,
        weight,
        *places or grid.centres(rows, columns),
    )
    return _with_rain(samples, rain, rows, columns, notes) if rain else samples


def _with_rain(samples: Samples, rain: Sequence[Rainfall], rows: Array, columns: Array, notes: Notes) -> Samples:
    values = np.empty((len(rows), len(rain[0].factors)), np.float32)
    for period, rainfall in enumerate(rain):
        inside = samples.period == period
        values[inside] = rainfall.at(rows[inside], columns[inside]).T
    unknown = np.isnan(values.sum(axis=1))
    notes.tally(
        "left out",
        "rain",
        round(samples.weight[unknown & samples.is_landslide].sum()),
        "landslide",
        "where a rain raster has no value",
    )
    if unknown[samples.is_landslide].all():
        raise DataError("No landslide lies where its storm's raster has rain.\nCheck `rain` under [[events]].")
    return replace(
        samples, factors=samples.factors + rain[0].factors, values=np.hstack([samples.values, values])
    ).where(~unknown)


def _usable(footprints: Footprints, inventory: Inventory, ground: SurveyedCells, notes: Notes) -> Footprints:
    dated = inventory.period != NO_PERIOD
    on_grid = footprints.where(dated[footprints.landslide])
    usable = on_grid.where(ground.holds(on_grid.cell))
    outside, unsurveyed = dated.sum() - on_grid.count(), on_grid.count() - usable.count()
    notes.tally(
        "left out",
        inventory.name,
        outside,
        "landslide",
        "outside the DEM" + ", or with no new ground" * (inventory.earlier is not None),
    )
    notes.tally("left out", inventory.name, unsurveyed, "landslide", "outside the surveyed area or in gaps of the DEM")
    if usable.count() < FEWEST_LANDSLIDES:
        raise DataError(
            f"{inventory.name} has {counted(usable.count(), 'landslide')} to learn from; at least "
            f"{FEWEST_LANDSLIDES} are needed. {outside + unsurveyed:,} more lie outside the DEM or the surveyed area.\n"
            "Check that the inventory, the DEM and `surveyed` under [area] cover the same ground."
        )
    notes.tally(
        "read", inventory.name, usable.count(), "landslide", f"used, on {counted(len(distinct(usable.cell)), 'cell')}"
    )
    return usable


def _within(sizes: Array, most: int, rows: int) -> int:
    """The most cells, at least one, that each landslide may give if all are to fit in so many rows."""
    return max(1, bisect_right(range(1, most + 1), rows, key=lambda cells: int(np.minimum(sizes, cells).sum())))


def _thinned(slides: Footprints, most: int, seed: int) -> Footprints:
    """At most so many cells of each landslide, so that a few huge ones do not fill the memory."""
    mixed = (slides.cell.astype(np.uint64) + np.uint64(seed)) * np.uint64(
        0x9E3779B97F4A7C15
    )  # depends on no other slide
    order = np.lexsort((mixed, slides.landslide))
    place = np.arange(order.size) - np.searchsorted(slides.landslide, slides.landslide)
    return slides.where(np.sort(order[place < most]))


def _background(
    ground: SurveyedCells, footprints: Footprints, inventory: Inventory, counts: Array, seed: int
) -> tuple[Array, Array, Array]:
    """Random cells with their periods and roles. One that slides in a later period may be background: nobody knew."""
    periods, roles = np.arange(len(inventory.periods)), (BACKGROUND, _CENSUS)
    ranks = [
        np.random.default_rng([seed, period, draw]).choice(ground.count, count, replace=False)
        for draw in range(len(roles))
        for period, count in enumerate(counts[draw])
    ]
    cells, period = ground.by_rank(np.concatenate(ranks)), np.repeat(np.tile(periods, len(roles)), counts.ravel())
    role = np.repeat(roles, counts.sum(axis=1))
    slid_in = inventory.period[footprints.landslide]
    undated = slid_in == NO_PERIOD
    is_landslide = among(cells * periods.size + period, (footprints.cell * periods.size + slid_in)[~undated])
    stable = ~is_landslide & ~among(cells, footprints.cell[undated])
    if not stable.any():
        raise DataError(
            f"{inventory.name} covers all the surveyed ground, so there is none to compare it with.\n"
            "`surveyed` under [area] should outline where landslides were looked for, not the landslides."
        )
    kept = stable | (role == _CENSUS)
    return cells[kept], period[kept], role[kept]
