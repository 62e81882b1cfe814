"""A map from slope alone, for an area without an inventory. Nothing verifies it, and every file of it says so."""

from pathlib import Path

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray, Workspace
from headscarp.io.geotiff import write_cog
from headscarp.pipeline.mapping.scores import APPLICABILITY, SCORE, ScoreMap
from headscarp.pipeline.study.schema import Study
from headscarp.pipeline.training.classes import LEGEND, classify
from headscarp.terrain.local import fill_local_factors

#: The slopes in degrees at which the classes 2 to 5 start. They are a rule of thumb, and fitted to no area.
BREAKS_DEG = (5, 10, 20, 30)
_VERTICAL_DEG = 90
BREAKS = tuple(angle / _VERTICAL_DEG for angle in BREAKS_DEG)
UNVERIFIED_LEGEND = tuple((f"{name} (unverified)", colour) for name, colour in LEGEND)


def note_screening(study: Study, notes: Notes) -> None:
    """Warn that a study gives only a screening map, and name its sections that then do nothing.

    Parameters
    ----------
    study : Study
        One without an inventory.
    notes : Notes
        Gets the warning.
    """
    text = "it has no [inventory], so it gives only an unverified screening map from slope alone"
    notes.add("warning", "study", text)
    unused = [f"[{name}]" for name in study.model_dump(exclude={"name", "area"}, exclude_defaults=True)]
    if unused:
        notes.add("left out", "study", f"{listed(unused)}, since a screening map uses only [area]")


def screen_by_slope(dem: TiledArray, workspace: Workspace) -> ScoreMap:
    """Score every cell by its slope, over 90 degrees.

    Parameters
    ----------
    dem : TiledArray
        Heights in metres.
    workspace : Workspace
        Where the scores are kept.

    Returns
    -------
    ScoreMap
        Its applicability is 0 throughout, since there are no training data to be like.

    Raises
    ------
    DataError
        If the DEM is flat.
    """

    def score(tile: Grid) -> tuple[Array, dict[object, int]]:
        bands = np.empty((2, *tile.shape), np.float32)
        fill_local_factors(dem.band(tile.padded(1)), dem.grid.cell_size, ["slope"], bands[SCORE : SCORE + 1])
        bands[SCORE] /= _VERTICAL_DEG
        bands[APPLICABILITY] = 0
        return bands, {"land": int(np.isfinite(bands[SCORE]).sum()), "sloping": int((bands[SCORE] > 0).sum())}

    bands = workspace.compute("Mapping", dem.grid, score)
    if not bands.counts["sloping"]:
        raise DataError("The DEM is flat, so no land can be ranked.\nCheck that it holds heights.")
    return ScoreMap(bands)


def write_screening(folder: Path, scores: ScoreMap) -> None:
    """Write susceptibility.tif and classes.tif, titled as unverified. There are no probabilities.

    Parameters
    ----------
    folder : Path
        Where to write.
    scores : ScoreMap
        From `screen_by_slope`.
    """

    def classes(tile: Grid) -> Array:
        return classify(scores.score(tile), BREAKS)

    title = "UNVERIFIED screening from slope alone"
    write_cog(folder / "susceptibility.tif", scores.grid, scores.score, f"{title}: degrees over 90, not a probability")
    write_cog(folder / "classes.tif", scores.grid, classes, f"{title}: class", UNVERIFIED_LEGEND)
