"""Read a study and say what a run would have to work with, without running it."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from headscarp.core.arrays import distinct
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.io.inputs import input_files
from headscarp.pipeline.factors.factor import require_distinct
from headscarp.pipeline.inputs.area import survey_outline
from headscarp.pipeline.inputs.observations import Observations
from headscarp.pipeline.preparation.needs import Needs
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.preparation.static import grid_of
from headscarp.pipeline.study.loading import as_study
from headscarp.pipeline.study.schema import Study


@dataclass(frozen=True)
class StudyCheck:
    """What a run of a study would have to work with.

    Attributes
    ----------
    grid : Grid
        The grid that it would be mapped on.
    landslides : dict of str to int
        How many landslides lie on the DEM, by the name of each period.
    factors : list of str
        The names of its static factors, and then of its rain factors.
    needs : Needs
        An estimate of its peak memory and of its disk space.
    notes : Notes
        What was read, assumed, repaired and left out.
    """

    grid: Grid
    landslides: dict[str, int]
    factors: list[str]
    needs: Needs
    notes: Notes


def check(study: Study | str | Path) -> StudyCheck:
    r"""Say what a study's files hold and how large its run would be, without running it.

    It opens every file that a run would, and reads all but the rasters' cells. It writes no results.

    Parameters
    ----------
    study : Study, str or Path
        A study, its TOML file, or a folder with a study.toml.

    Returns
    -------
    StudyCheck
        The grid, the landslides in each period, the factors, the memory and disk needed, and the notes.

    Raises
    ------
    HeadscarpError
        At the first mistake that shows without the rasters' cells.

    Examples
    --------
    >>> import tempfile
    >>> scratch = tempfile.TemporaryDirectory()
    >>> folder = Path(scratch.name)
    >>> import numpy as np, rasterio
    >>> layout = {"crs": "EPSG:32651", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 2_700_400)}
    >>> with rasterio.open(folder / "dem.tif", "w", width=40, height=40, count=1, dtype="float32", **layout) as file:
    ...     file.write(np.linspace(700, 500, 1600).reshape(40, 40), 1)
    >>> _ = (folder / "slides.csv").write_text("x,y,year\n500105,2700105,2020\n500305,2700205,2021")
    >>> inventory = {"path": folder / "slides.csv", "date": "year", "assume_crs": "EPSG:32651"}
    >>> found = check(Study(area={"dem": folder / "dem.tif"}, inventory=inventory))
    >>> found.grid.shape, found.landslides
    ((40, 40), {'2020': 1, '2021': 1})
    >>> scratch.cleanup()
    """
    study, notes = as_study(study), Notes()
    planned = plan(study, study.recipe)
    input_files(study.sources())

    grid, dem = grid_of(study)
    notes.add("read", dem.raster.source.name, dem.raster.describe())
    outline = study.surveyed_source()
    if outline:
        survey_outline(outline, grid, notes)

    with TemporaryDirectory() as scratch:
        observed = Observations.read(study, study.recipe, grid, Workspace(Path(scratch)), notes)
    inventory = observed.inventory
    outside = len(inventory.shapes) - observed.landslides.footprints.count()
    notes.tally("left out", inventory.name, outside, "landslide", "outside the DEM")
    period_of_each = inventory.period[distinct(observed.failures().landslide)]
    counts = {period.name: int((period_of_each == number).sum()) for number, period in enumerate(inventory.periods)}

    planned.note_unused_maps(notes)
    factors = [name for spec in planned.factors for name in spec.inspect(grid, observed, notes)] + list(planned.rain)
    require_distinct(factors)
    planned.units.inspect(grid, notes)
    return StudyCheck(grid, counts, factors, Needs.of(planned, grid), notes)
