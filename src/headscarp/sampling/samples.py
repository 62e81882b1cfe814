"""The rows that models learn from and are tested on."""

from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Array
from headscarp.errors import DataError
from headscarp.factors import Area, Factor, Stack
from headscarp.inventory import Footprints, Inventory, Period
from headscarp.inventory.periods import NO_PERIOD
from headscarp.notes import Notes, counted
from headscarp.sampling.ground import SurveyedCells
from headscarp.store import Workspace

BACKGROUND = -1
FEWEST_LANDSLIDES = 3
_LEAST_PER_PERIOD = 2000  # background cells; a period tested on its own needs enough of them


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
    def slid(self) -> Array:
        return np.asarray(self.landslide != BACKGROUND)

    def column(self, name: str) -> Array:
        return self.values[:, [factor.name for factor in self.factors].index(name)]

    def landslides_per_period(self) -> Array:
        return np.bincount(self.period, self.weight * self.slid, len(self.periods)).round().astype(int)


def draw_samples(
    area: Area,
    inventory: Inventory,
    stack: Stack,
    workspace: Workspace,
    notes: Notes,
    *,
    background: int,
    cells_per_landslide: int,
    seed: int,
) -> Samples:
    """Every surveyed landslide, and about `background` other cells shared out among the periods."""
    ground = SurveyedCells(area, workspace.tiles(area.grid))
    footprints = Footprints.of(inventory.shapes, area.grid)
    slides = _thinned(_usable(footprints, inventory, ground, notes), cells_per_landslide, seed)
    per_period = min(ground.count, max(background // len(inventory.periods), min(background, _LEAST_PER_PERIOD)))
    stable, stable_period = _background(ground, footprints, inventory, per_period, seed)
    cells = np.concatenate([slides.cell, stable])
    x, y = area.grid.centres(*np.divmod(cells, area.grid.shape[1]))
    sizes = np.bincount(slides.landslide)
    return Samples(
        stack.factors,
        inventory.periods,
        values=ground.look_up(stack.at, cells),
        unit=cells,
        period=np.concatenate([inventory.period[slides.landslide], stable_period]),
        landslide=np.concatenate([slides.landslide, np.full(stable.size, BACKGROUND)]),
        weight=np.concatenate([1 / sizes[slides.landslide], np.full(stable.size, ground.count / per_period)]),
        x=x,
        y=y,
    )


def _usable(footprints: Footprints, inventory: Inventory, ground: SurveyedCells, notes: Notes) -> Footprints:
    dated = inventory.period != NO_PERIOD
    on_grid = footprints.where(dated[footprints.landslide])
    usable = on_grid.where(ground.holds(on_grid.cell))
    outside, unsurveyed = dated.sum() - on_grid.count(), on_grid.count() - usable.count()
    notes.tally("left out", inventory.name, outside, "landslide", "outside the DEM")
    notes.tally("left out", inventory.name, unsurveyed, "landslide", "outside the surveyed area or in gaps of the DEM")
    if usable.count() < FEWEST_LANDSLIDES:
        raise DataError(
            f"{inventory.name} has {counted(usable.count(), 'landslide')} to learn from; at least "
            f"{FEWEST_LANDSLIDES} are needed. {outside + unsurveyed:,} more lie outside the DEM or the surveyed area.\n"
            "Check that the inventory, the DEM and `surveyed` under [area] cover the same ground."
        )
    notes.tally(
        "read", inventory.name, usable.count(), "landslide", f"used, on {counted(len(np.unique(usable.cell)), 'cell')}"
    )
    return usable


def _thinned(slides: Footprints, most: int, seed: int) -> Footprints:
    """At most so many cells of each landslide, so that a few huge ones do not fill the memory."""
    mixed = (slides.cell.astype(np.uint64) + np.uint64(seed)) * np.uint64(
        0x9E3779B97F4A7C15
    )  # depends on no other slide
    order = np.lexsort((mixed, slides.landslide))
    place = np.arange(order.size) - np.searchsorted(slides.landslide, slides.landslide)
    return slides.where(np.sort(order[place < most]))


def _background(
    ground: SurveyedCells, footprints: Footprints, inventory: Inventory, per_period: int, seed: int
) -> tuple[Array, Array]:
    """Random cells and their periods. A cell that slides in a later period may be among them: that was not known."""
    periods = np.arange(len(inventory.periods))
    ranks = [
        np.random.default_rng([seed, int(period)]).choice(ground.count, per_period, replace=False) for period in periods
    ]
    cells, period = ground.by_rank(np.concatenate(ranks)), np.repeat(periods, per_period)
    slid_in = inventory.period[footprints.landslide]
    undated = slid_in == NO_PERIOD
    slid = np.isin(cells * periods.size + period, (footprints.cell * periods.size + slid_in)[~undated])
    stable = ~slid & ~np.isin(cells, footprints.cell[undated])
    if not stable.any():
        raise DataError(
            f"{inventory.name} covers all the surveyed ground, so there is none to compare it with.\n"
            "`surveyed` under [area] should outline where landslides were looked for, not the landslides."
        )
    return cells[stable], period[stable]
