"""The cells where a study's landslides started."""

from collections.abc import Sequence

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.lookup import look_up
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray
from headscarp.inventory import Footprints
from headscarp.inventory.sources import highest_share


def sources_of(
    failures: Footprints, dem: TiledArray, tiles: Sequence[Grid], share: float, name: str, notes: Notes
) -> Footprints:
    """Keep the highest cells of each landslide. The rest is its track and deposit, where no slope failed.

    Parameters
    ----------
    failures : Footprints
        All the cells of each landslide.
    dem : TiledArray
        Heights in metres.
    tiles : sequence of Grid
        The tiles to read it in.
    share : float
        How much of each landslide is its source, from 0 to 1.
    name : str
        The inventory's name, for the note.
    notes : Notes
        Told how many landslides were cut down.

    Returns
    -------
    Footprints
        Every landslide keeps at least one cell.
    """
    if share == 1 or failures.count() == failures.cell.size:
        return failures

    def heights(tile: Grid, rows: Array, columns: Array) -> Array:
        return np.asarray(dem.band(tile)[rows - tile.top, columns - tile.left])

    height_m = look_up(heights, tiles, *np.divmod(failures.cell, dem.grid.shape[1]))
    is_source = highest_share(failures.landslide, height_m, share)
    assumption = (
        f"taken to start in the highest {share:.0%} of the outline. If the outlines are sources already, set "
        "`sources` under [inventory] to true"
    )
    notes.tally("assumed", name, failures.where(~is_source).count(), "landslide", assumption)
    return failures.where(is_source)
