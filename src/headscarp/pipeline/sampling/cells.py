"""Draw the grid cells that a model learns from."""

from bisect import bisect_right

import numpy as np

from headscarp.core.arrays import Array, among, distinct
from headscarp.core.errors import DataError
from headscarp.core.notes import Notes, counted
from headscarp.inventory import Footprints, Inventory
from headscarp.inventory.periods import NO_PERIOD
from headscarp.pipeline.inputs.area import Area
from headscarp.pipeline.sampling.rows import FactorTable
from headscarp.pipeline.sampling.samples import FEWEST_LANDSLIDES, MOST_ROWS_AT_A_RATIO, NON_LANDSLIDE, Samples
from headscarp.pipeline.sampling.sources import sources_of
from headscarp.pipeline.sampling.surveyed import SurveyedCells
from headscarp.pipeline.study.recipes import Recipe

_CENSUS = -2  # in place of a landslide's number, until the census is set apart
_SPARE = 1.3  # more non-landslide cells than a ratio needs, since some of them slid and folds divide them unevenly
_MOST_LANDSLIDE_ROWS = 300_000  # without a ratio; more cells of the same landslides then tell little
_LEAST_PER_PERIOD = 2000  # non-landslide cells; a period tested on its own needs enough of them
_MOST_PER_QUIET_PERIOD = 1000  # one without landslides is never tested on its own
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


def sample_cells(
    area: Area, inventory: Inventory, failures: Footprints, table: FactorTable, recipe: Recipe, notes: Notes
) -> tuple[Samples, Samples]:
    """Draw cells of every surveyed landslide, and non-landslide samples for every period.

    Every period gets non-landslide samples, with or without landslides, so a small storm stays small beside a large
    one.

    Parameters
    ----------
    area : Area
        The land, and which of it was surveyed.
    inventory : Inventory
        The landslides and their periods.
    failures : Footprints
        The cells that failed.
    table : FactorTable
        Gives each drawn cell its factors and rain.
    recipe : Recipe
        About `background` non-landslide cells are shared out among the periods, or more if its `ratio` needs them. Each
        landslide gives at most `cells_per_landslide`, and `seed` fixes the draws.
    notes : Notes
        Collects what was read, assumed or left out.

    Returns
    -------
    samples : Samples
        The rows to learn from.
    census : Samples
        A second random draw of about `background` cells, whether they slid or not. No model learns from them, so their
        scores add up without bias.

    Raises
    ------
    DataError
        If fewer than `FEWEST_LANDSLIDES` lie in the surveyed area, or landslides cover all of it.
    """
    surveyed = SurveyedCells(area, table.tiles)
    sources = sources_of(failures, area.dem, table.tiles, recipe.source_share, inventory.name, notes)
    slides = _usable(sources, inventory, surveyed, notes)
    slides = _thinned(slides, _most_cells_each(slides, inventory, recipe, notes), recipe.seed)
    period_of_slide = inventory.period[slides.landslide]
    slide_weight = 1 / np.bincount(slides.landslide)[slides.landslide]

    counts = _draws_per_period(period_of_slide, len(inventory.periods), surveyed.count, recipe)
    cells, period, is_census = _draw(surveyed, counts, recipe.seed)
    is_stable = _is_stable(cells, period, failures, inventory)
    kept = is_stable | is_census
    cells, period, is_census = cells[kept], period[kept], is_census[kept]
    area_weight = surveyed.count / counts[is_census.astype(int), period]

    rows = table.samples(
        np.concatenate([slides.cell, cells]),
        np.concatenate([period_of_slide, period]),
        np.concatenate([slides.landslide, np.where(is_census, _CENSUS, NON_LANDSLIDE)]),
        np.concatenate([slide_weight, area_weight]),
        notes,
    )
    return rows.where(rows.landslide != _CENSUS), rows.where(rows.landslide == _CENSUS)


def _usable(failures: Footprints, inventory: Inventory, surveyed: SurveyedCells, notes: Notes) -> Footprints:
    is_dated = inventory.period != NO_PERIOD
    on_grid = failures.where(is_dated[failures.landslide])
    usable = on_grid.where(surveyed.holds(on_grid.cell))
    outside = is_dated.sum() - on_grid.count()
    unsurveyed = on_grid.count() - usable.count()
    where = "outside the DEM" if inventory.earlier is None else "outside the DEM, or with no new cells"
    notes.tally("left out", inventory.name, outside, "landslide", where)
    notes.tally("left out", inventory.name, unsurveyed, "landslide", "outside the surveyed area or in gaps of the DEM")
    if usable.count() < FEWEST_LANDSLIDES:
        raise DataError(
            f"{inventory.name} has {counted(usable.count(), 'landslide')} to learn from; at least "
            f"{FEWEST_LANDSLIDES} are needed. {outside + unsurveyed:,} more lie outside the DEM or the surveyed area.\n"
            "Check that the inventory, the DEM and `surveyed` under [area] cover the same area."
        )
    cells = counted(len(distinct(usable.cell)), "cell")
    notes.tally("read", inventory.name, usable.count(), "landslide", f"used, on {cells}")
    return usable


def _most_cells_each(slides: Footprints, inventory: Inventory, recipe: Recipe, notes: Notes) -> int:
    """The most cells, at least one, that each landslide may give if all are to fit in memory."""
    sizes = np.bincount(slides.landslide)
    most_rows = MOST_ROWS_AT_A_RATIO if recipe.ratio else _MOST_LANDSLIDE_ROWS
    limits = range(1, recipe.cells_per_landslide + 1)
    most = max(1, bisect_right(limits, most_rows, key=lambda limit: int(np.minimum(sizes, limit).sum())))
    if most < min(recipe.cells_per_landslide, sizes.max()):
        notes.add("read", inventory.name, f"it is so large that each landslide gives at most {counted(most, 'cell')}")
    return most


def _thinned(slides: Footprints, most: int, seed: int) -> Footprints:
    """At most so many cells of each landslide. They are picked by a hash, which depends on no other landslide."""
    hashes = (slides.cell.astype(np.uint64) + np.uint64(seed)) * _HASH_MULTIPLIER
    order = np.lexsort((hashes, slides.landslide))
    place_in_landslide = np.arange(order.size) - np.searchsorted(slides.landslide, slides.landslide)
    return slides.where(np.sort(order[place_in_landslide < most]))


def _draws_per_period(period_of_slide: Array, periods: int, surveyed_cells: int, recipe: Recipe) -> Array:
    """Two rows: how many cells each period gives as non-landslide samples, and how many to the census."""
    even_share = max(recipe.background // periods, min(recipe.background, _LEAST_PER_PERIOD))
    even_share = min(even_share, surveyed_cells)
    landslide_rows = np.bincount(period_of_slide, minlength=periods)
    usual = np.where(landslide_rows > 0, even_share, min(even_share, _MOST_PER_QUIET_PERIOD))
    for_ratio = landslide_rows * (recipe.ratio or 0) * _SPARE
    for_ratio *= min(1, MOST_ROWS_AT_A_RATIO * _SPARE / max(for_ratio.sum(), 1))
    return np.array([np.maximum(usual, for_ratio).clip(max=surveyed_cells), usual], int)


def _draw(surveyed: SurveyedCells, counts: Array, seed: int) -> tuple[Array, Array, Array]:
    """Random cells, each with its period and whether it is for the census."""
    ranks = [
        np.random.default_rng([seed, period, purpose]).choice(surveyed.count, count, replace=False)
        for purpose, per_period in enumerate(counts)
        for period, count in enumerate(per_period)
    ]
    period = np.repeat(np.tile(np.arange(counts.shape[1]), len(counts)), counts.ravel())
    is_census = np.repeat([False, True], counts.sum(axis=1))
    return surveyed.by_rank(np.concatenate(ranks)), period, is_census


def _is_stable(cells: Array, period: Array, failures: Footprints, inventory: Inventory) -> Array:
    """Whether each drawn cell is a non-landslide sample in its period. No part of an outline is, source or not.

    A cell that slides in a later period counts as stable, since nobody knew. One of an undated landslide never does.
    """
    periods = len(inventory.periods)
    failed_in = inventory.period[failures.landslide]
    is_undated = failed_in == NO_PERIOD
    failed_then = among(cells * periods + period, (failures.cell * periods + failed_in)[~is_undated])
    is_stable = ~failed_then & ~among(cells, failures.cell[is_undated])
    if not is_stable.any():
        raise DataError(
            f"{inventory.name} covers all the surveyed area, so there is no stable land to compare it with.\n"
            "`surveyed` under [area] should outline where landslides were looked for, not the landslides."
        )
    return np.asarray(is_stable)
