"""Read a study and say what a run would have to work with, without running it."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from headscarp.core.errors import OverlapError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.factors.area import Dem, survey_outline
from headscarp.factors.maps import map_reader
from headscarp.imagery import Scene
from headscarp.io.projections import window_of, working_grid
from headscarp.io.rasters import Raster
from headscarp.study import Study, load_study
from headscarp.workflows.job import input_files
from headscarp.workflows.prepare import read_events
from headscarp.workflows.sizing import Needs, needs_of


@dataclass(frozen=True)
class Checked:
    grid: Grid
    landslides: dict[str, int]  # on the DEM, by period
    needs: Needs
    notes: Notes


def check(study: Study | str | Path) -> Checked:
    """Open every file, and read all but the rasters' cells. Any mistake that this can show raises its error now."""
    study, notes = study if isinstance(study, Study) else load_study(study), Notes()
    input_files(study.sources())
    dem = Dem.open(study.dem_source(), study.area.height_unit).raster
    grid = working_grid(dem.grid, study.area.crs, study.area.cell_size)
    notes.add("read", dem.source.name, dem.describe())
    if surveyed := study.surveyed_source():
        survey_outline(surveyed, grid, notes)
    with TemporaryDirectory() as scratch:
        inventory, footprints, *_ = read_events(study, study.recipe, grid, Workspace(Path(scratch)), notes)
    notes.tally("left out", inventory.name, len(inventory.shapes) - footprints.count(), "landslide", "outside the DEM")
    rasters = []
    for name, entry in study.factors.items():
        raster = map_reader(study.factor_source(name), entry.kind, entry.field, grid, notes)[2]
        if raster and entry.kind != "distance":  # features outside the area still have a distance
            rasters.append(raster)
    for raster in [*rasters, *(Scene.open(image, notes).bands[0] for image in study.all_images())]:
        _require_overlap(raster, grid)
    placed = inventory.period[list(set(footprints.landslide.tolist()))]
    counts = {period.name: int((placed == number).sum()) for number, period in enumerate(inventory.periods)}
    return Checked(grid, counts, needs_of(study, grid), notes)


def _require_overlap(raster: Raster, grid: Grid) -> None:
    if not window_of(grid, raster.grid).size:
        raise OverlapError(
            f"{raster.source.name} does not overlap the DEM.\nCheck that it is the right file, and its CRS."
        )
