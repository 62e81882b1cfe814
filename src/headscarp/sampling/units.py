"""Rows of unit x period, for units larger than a cell."""

from collections.abc import Sequence

import numpy as np
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.factors import Stack
from headscarp.factors.rain import Rainfall
from headscarp.factors.units import Units
from headscarp.inventory import Footprints, Inventory
from headscarp.inventory.periods import NO_PERIOD
from headscarp.sampling.samples import BACKGROUND, FEWEST_LANDSLIDES, Samples, rows_at

_MOST_ROWS = 600_000  # beyond these, stable units are sampled
_LEAST_SURVEYED = 0.5  # of a unit


def label_units(units: Units, inventory: Inventory, footprints: Footprints, least_share: float, notes: Notes) -> Array:
    """Periods x units: 1 where polygons cover `least_share` of the unit or a point lies in it, NaN where unknown."""
    grid, layout = units.labels.grid, units.layout
    unit = units.labels.at(*np.divmod(footprints.cell, grid.shape[1]))
    placed = footprints.where(~np.isnan(unit))
    unit, period = unit[~np.isnan(unit)].astype(int), inventory.period[placed.landslide]
    notes.tally(
        "left out", inventory.name, footprints.count() - placed.count(), "landslide", "on plains or outside all units"
    )
    notes.tally(
        "left out",
        inventory.name,
        len(inventory.shapes) - footprints.count(),
        "landslide",
        "outside the DEM, or with no new ground",
    )
    cover = np.where(shapely.area(inventory.shapes)[placed.landslide] > 0, placed.cover, np.inf)
    order = np.lexsort((-cover, placed.cell, period))
    once = order[
        np.diff(placed.cell[order], prepend=-1) | np.diff(period[order], prepend=NO_PERIOD - 1) != 0
    ]  # overlaps count once
    covered = np.zeros((len(inventory.periods) + 1, units.count))
    np.add.at(covered, (period[once], unit[once]), cover[once])
    is_landslide = (covered > 0) & (covered >= least_share * layout.cells - 1e-9)
    unsure = (layout.surveyed < _LEAST_SURVEYED) | (is_landslide[NO_PERIOD] & ~is_landslide[:NO_PERIOD])
    return np.where(unsure, np.nan, is_landslide[:NO_PERIOD])


def sample_units(
    units: Units,
    labels: Array,
    inventory: Inventory,
    stack: Stack,
    rain: Sequence[Rainfall],
    workspace: Workspace,
    notes: Notes,
    seed: int,
) -> tuple[Samples, Samples]:
    """Every unit that failed counts as one landslide. The second result is all the rows again, as a census."""
    if (labels == 1).sum() < FEWEST_LANDSLIDES or not (labels == 0).any():
        raise DataError(
            f"{(labels == 1).sum():,} units count as landslides and {(labels == 0).sum():,} do not, which is too few "
            "to learn from.\n"
            "Change `min_share` or `min_area` under [units]."
        )
    kept = min(1, _MOST_ROWS / labels.size)
    chance = np.array([np.random.default_rng([seed, period]).random(units.count) for period in range(len(labels))])
    period, unit = np.nonzero((labels == 1) | ((labels == 0) & (chance < kept)))
    is_landslide, layout = labels[period, unit] == 1, units.layout
    notes.tally(
        "read",
        inventory.name,
        is_landslide.sum(),
        "failed unit",
        f"among {units.count:,}, counted once for each period",
    )
    landslide, weight = (
        np.where(is_landslide, np.cumsum(is_landslide) - 1, BACKGROUND),
        np.where(is_landslide, 1, 1 / kept),
    )
    samples = rows_at(
        layout.cell[unit],
        period,
        landslide,
        weight,
        units.labels.grid,
        inventory,
        stack,
        rain,
        workspace,
        notes,
        (layout.x[unit], layout.y[unit]),
    )
    return samples, samples
