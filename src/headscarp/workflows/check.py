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
from headscarp.pipeline.inputs.area import grid_of, survey_outline
from headscarp.pipeline.inputs.observations import Observations
from headscarp.pipeline.preparation.needs import Needs
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.study import Study
from headscarp.pipeline.study.loading import as_study


@dataclass(frozen=True)
class StudyCheck:
    """A study's grid; its landslides on the DEM by period; its static and rain factors; its needs; and what was read."""

    grid: Grid
    landslides: dict[str, int]
    factors: list[str]
    needs: Needs
    notes: Notes


def check(study: Study | str | Path) -> StudyCheck:
    """Open every file that a run would, and read all but the rasters' cells. Any mistake that shows raises its error."""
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
