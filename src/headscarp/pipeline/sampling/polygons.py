"""Label polygons as failed or stable in each period, and draw those that a model learns from."""

import numpy as np
import shapely

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.inventory import Footprints, Inventory
from headscarp.inventory.periods import NO_PERIOD
from headscarp.pipeline.inputs.area import Area
from headscarp.pipeline.sampling.rows import FactorTable
from headscarp.pipeline.sampling.samples import FEWEST_LANDSLIDES, NON_LANDSLIDE, Samples
from headscarp.units.zonal import NO_ZONE, Zones

_MOST_ROWS = 600_000  # beyond these, stable units are sampled
_LEAST_SURVEYED = 0.5  # of a unit


def label_polygons(
    zones: Zones, area: Area, inventory: Inventory, failures: Footprints, min_share: float, notes: Notes
) -> Array:
    """Label each polygon as failed or stable in each period.

    A unit has failed if landslides cover `min_share` of it, or if one that was mapped as a point lies in it.

    Parameters
    ----------
    zones : Zones
        The mapping units.
    area : Area
        The land, and which of it was surveyed.
    inventory : Inventory
        The landslides and their periods.
    failures : Footprints
        The cells that failed.
    min_share : float
        Of a unit's area, from 0 to 1. Landslides that overlap count once.
    notes : Notes
        Counts the landslides that lie in no unit.

    Returns
    -------
    ndarray of float, shape (periods, units)
        1 for failed and 0 for stable. NaN where less than half of the unit was surveyed, or where it would be stable
        but for undated landslides.
    """
    unit = zones.at(*np.divmod(failures.cell, zones.grid.shape[1]))
    placed = failures.where(unit != NO_ZONE)
    in_no_unit = failures.count() - placed.count()
    off_the_grid = len(inventory.shapes) - failures.count()
    notes.tally("left out", inventory.name, in_no_unit, "landslide", "on plains or outside all units")
    notes.tally("left out", inventory.name, off_the_grid, "landslide", "outside the DEM, or with no new cells")

    covered = _covered_cells(placed, unit[unit != NO_ZONE], zones.count, inventory)
    has_failed = (covered > 0) & (covered >= min_share * zones.layout.cell_count - 1e-9)
    teaching = placed.where(has_failed[inventory.period[placed.landslide], unit[unit != NO_ZONE]])
    too_small = (
        f"in units that count as stable, since landslides cover under {min_share:.0%} of them. Lower `min_share` under "
        "[units] to learn from them"
    )
    notes.tally("left out", inventory.name, placed.count() - teaching.count(), "landslide", too_small)
    failed_in_period, failed_undated = has_failed[:NO_PERIOD], has_failed[NO_PERIOD]
    is_surveyed = zones.means(area.surveyed_land)[:, 0] >= _LEAST_SURVEYED
    is_unknown = ~is_surveyed | (failed_undated & ~failed_in_period)
    return np.where(is_unknown, np.nan, failed_in_period)


def _covered_cells(placed: Footprints, unit: Array, unit_count: int, inventory: Inventory) -> Array:
    """Periods x units, with a last row for undated landslides. Overlaps count once, and a point covers all."""
    period = inventory.period[placed.landslide]
    is_polygon = shapely.area(inventory.shapes)[placed.landslide] > 0
    cover = np.where(is_polygon, placed.cover, np.inf)
    largest_first = np.lexsort((-cover, placed.cell, period))
    is_new_cell = np.diff(placed.cell[largest_first], prepend=-1) != 0
    is_new_period = np.diff(period[largest_first], prepend=NO_PERIOD - 1) != 0
    once = largest_first[is_new_cell | is_new_period]
    covered = np.zeros((len(inventory.periods) + 1, unit_count))
    np.add.at(covered, (period[once], unit[once]), cover[once])
    return covered


def sample_polygons(
    zones: Zones, labels: Array, inventory: Inventory, table: FactorTable, seed: int, notes: Notes
) -> Samples:
    """Make a row for each unit and period whose label is known.

    Every failed unit counts as one landslide. Beyond 600,000 labels, stable units are drawn at random, and weighted to
    stand for the rest.

    Parameters
    ----------
    zones : Zones
        The mapping units.
    labels : ndarray, shape (periods, units)
        As `label_polygons` gives them.
    inventory : Inventory
        It is named in the notes.
    table : FactorTable
        The units' zonal summaries and rain.
    seed : int
        Fixes the draw of stable units.
    notes : Notes
        Collects what was read, assumed or left out.

    Returns
    -------
    Samples
        Each row lies at its unit's centre.

    Raises
    ------
    DataError
        If there are fewer than `FEWEST_LANDSLIDES` failures, or no stable unit.
    """
    has_failed, is_stable = labels == 1, labels == 0
    if has_failed.sum() < FEWEST_LANDSLIDES or not is_stable.any():
        raise DataError(
            f"{has_failed.sum():,} units count as landslides and {is_stable.sum():,} do not, which is too few "
            "to learn from.\nChange `min_share` or `min_area` under [units]."
        )
    kept_share = min(1, _MOST_ROWS / labels.size)
    lots = np.array([np.random.default_rng([seed, period]).random(zones.count) for period in range(len(labels))])
    period, unit = np.nonzero(has_failed | (is_stable & (lots < kept_share)))
    is_landslide = has_failed[period, unit]
    among_all = f"among {zones.count:,}, counted once for each period"
    notes.tally("read", inventory.name, is_landslide.sum(), "failed unit", among_all)
    landslide = np.where(is_landslide, np.cumsum(is_landslide) - 1, NON_LANDSLIDE)
    weight = np.where(is_landslide, 1, 1 / kept_share)
    layout = zones.layout
    return table.samples(layout.cell[unit], period, landslide, weight, notes, (layout.x[unit], layout.y[unit]))
