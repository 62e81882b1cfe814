"""A run's folder: what is saved in it beside the maps, and what later jobs make of that."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Note, Notes
from headscarp.core.store import Workspace
from headscarp.io.inputs import input_files
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.models.file import load_model, recorded_metrics
from headscarp.pipeline.mapping.backdrop import HILLSHADE_RASTER
from headscarp.pipeline.mapping.likeness import stable_land_shares
from headscarp.pipeline.mapping.rasters import APPLICABILITY_RASTER
from headscarp.pipeline.mapping.scorer import BEFORE_RAIN_RASTER, Scorer, saved_scorer, scorer_for
from headscarp.pipeline.mapping_units.base import MappingUnits, StaticFactors
from headscarp.pipeline.mapping_units.cells import Cells
from headscarp.pipeline.mapping_units.polygons import UNITS_RASTER, Polygons
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.preparation.static import static_factors_for_mapping
from headscarp.pipeline.rainfall.gauges import KnownGauges
from headscarp.pipeline.runs.doubts import doubts_of
from headscarp.pipeline.runs.format1 import is_table_model, restored_run, stored_run
from headscarp.pipeline.runs.relocation import relocated
from headscarp.pipeline.runs.site import Site
from headscarp.pipeline.training.classes import LEGEND
from headscarp.pipeline.training.model import TrainedModel

#: The file in a run's folder that holds its model and its site.
MODEL_FILE = "model.headscarp"


@dataclass(frozen=True)
class SavedRun:
    """A finished run, as later jobs use it.

    Attributes
    ----------
    folder : Path
        The run's folder.
    model : TrainedModel
        Its model, which can also map other areas.
    site : Site
        The area that the model was trained on. Its study names the files where they are now.
    notes : tuple of Note
        Where those files are read from, if they or the run have been moved.
    """

    folder: Path
    model: TrainedModel
    site: Site
    notes: tuple[Note, ...] = ()

    @classmethod
    def open(cls, run: str | Path) -> SavedRun:
        """Open a run.

        Parameters
        ----------
        run : str or Path
            Its folder, or any file in it.

        Returns
        -------
        SavedRun

        Raises
        ------
        DataError
            If the model file is missing or damaged, or is that of a ready table; or if the run has been moved, and
            two different sets of files could be its own.
        """
        folder = Path(run).parent if Path(run).is_file() else Path(run)
        stored = load_model(folder / MODEL_FILE)
        if is_table_model(stored):
            raise DataError(f"{folder} holds the model of a table, which has no map.\nName the folder of a run.")
        try:
            model, site = restored_run(stored)
        except ValueError as error:
            raise DataError(f"{folder / MODEL_FILE} is damaged: {error}.\nRun the study again.") from None
        metrics, notes = recorded_metrics(folder), Notes()
        inputs, written_to = metrics.get("inputs"), metrics.get("folder")
        origin = Path(written_to) if isinstance(written_to, str) else None
        hashes = [*site.map_hashes, *map(str, inputs.values() if isinstance(inputs, dict) else ())]
        study = relocated(site.study, origin, folder / MODEL_FILE, hashes, notes)
        for doubt in doubts_of(metrics):
            notes.add("warning", "model", doubt)
        return cls(folder, model, replace(site, study=study), tuple(notes))

    @classmethod
    def open_for_storms(cls, run: str | Path) -> SavedRun:
        """Open a run that must have been trained with rain.

        Parameters
        ----------
        run : str or Path
            Its folder, or any file in it.

        Returns
        -------
        SavedRun

        Raises
        ------
        StudyError
            If the run had no rain.
        DataError
            As for `open`.
        """
        saved = cls.open(run)
        if not saved.model.rain_names:
            raise StudyError(
                f"The run in {saved.folder} had no rain, so it cannot forecast a storm.\n"
                "Add [rain] to its study and run it again."
            )
        return saved

    def write(self) -> None:
        """Write the model file."""
        stored_run(self.model, self.site).save(self.folder / MODEL_FILE)

    def land_shares(self) -> list[float]:
        """Give each class's share of the run's own map.

        Returns
        -------
        list of float
            From very low up, each from 0 to 1. They are estimated from the model if metrics.json is not beside it.
        """
        with suppress(KeyError, TypeError, ValueError):
            classes = recorded_metrics(self.folder)["classes"]
            if len(classes) == len(LEGEND) and tuple(row["from_score"] for row in classes[1:]) == self.model.breaks:
                return [float(row["land_share"]) for row in classes]
        return stable_land_shares(self.model)

    @property
    def model_source(self) -> Source:
        """The model file."""
        return Source(self.folder / MODEL_FILE)

    @property
    def known_gauges(self) -> KnownGauges:
        """The gauges that it was trained with, and their places."""
        return KnownGauges(self.site.gauge_places, self.model_source)

    def sources(self) -> list[Source]:
        """List the files in the folder that a forecast reads.

        Returns
        -------
        list of Source
        """
        names = [MODEL_FILE, HILLSHADE_RASTER]
        if self.model.keeps_rain_apart:
            names += [BEFORE_RAIN_RASTER, APPLICABILITY_RASTER]
        if self.site.unit_count:
            names.append(UNITS_RASTER)
        return [Source(self.folder / name) for name in names]

    def grid(self) -> Grid:
        """Give the grid of the run's maps. Its CRS is read from hillshade.tif.

        Returns
        -------
        Grid

        Raises
        ------
        DataError
            If the model file and the hillshade are not of one area.
        """
        hillshade = Raster.open(Source(self.folder / HILLSHADE_RASTER)).grid
        grid = Grid(hillshade.crs, self.site.transform, self.site.shape)
        if not np.allclose(grid.bounds, hillshade.bounds, rtol=0, atol=1.01 * max(hillshade.cell_size)):
            raise DataError(
                f"{MODEL_FILE} and {HILLSHADE_RASTER} in {self.folder} are not of one area.\nRun the study again."
            )
        return grid

    def units(self, workspace: Workspace) -> MappingUnits:
        """Read the run's own mapping units, which are never cut again.

        Parameters
        ----------
        workspace : Workspace
            Where the raster of polygons is kept.

        Returns
        -------
        MappingUnits
        """
        if not self.site.unit_count:
            return Cells()
        source = Source(self.folder / UNITS_RASTER)
        return Polygons.read(source, self.site.unit_count, self.grid(), workspace)

    def static_factors(self, units: MappingUnits, workspace: Workspace) -> StaticFactors:
        """Build the run's static factors again from the study's files.

        Parameters
        ----------
        units : MappingUnits
            The run's own, from `units`.
        workspace : Workspace
            Where the factors are computed, or found in the run's cache.

        Returns
        -------
        StaticFactors

        Raises
        ------
        DataError
            If the DEM or the maps have changed since the run.
        """
        input_files(self.site.study.map_sources())
        if self.site.has_same_maps(workspace):
            as_trained = plan(self.site.study, self.model.recipe, self.model.factors)
            factors = static_factors_for_mapping(as_trained, workspace, Notes(), units)
            grid = factors.area.grid
            is_same_grid = (grid.transform, grid.shape) == (self.site.transform, self.site.shape)
            if is_same_grid and list(factors.stack.factors) == self.model.static_factors:
                return factors
        raise DataError(f"The study's files have changed since the run in {self.folder}.\nRun the study again.")

    def scorer(self, units: MappingUnits, time: datetime, workspace: Workspace, notes: Notes) -> Scorer:
        """Make the scorer for a storm.

        The saved susceptibility is used if the model keeps rain apart, and if all that it rests on was known before the
        storm. For a past storm it may have seen the scars, so the factors are built again as they were known then. They
        are always built again for a model that takes rain as a factor like the others.

        Parameters
        ----------
        units : MappingUnits
            The run's own, from `units`.
        time : datetime
            When the storm starts, in local standard time.
        workspace : Workspace
            Where maps are computed and kept.
        notes : Notes
            Gets the run's own `notes`; and a note if susceptibility is scored again, or a warning if the model does not
            keep rain apart.

        Returns
        -------
        Scorer

        Raises
        ------
        DataError
            If the factors must be built again, and the DEM or the maps have changed since the run.
        """
        model, known_from = self.model, self.site.known_from
        notes.extend(self.notes)
        if not model.keeps_rain_apart:
            notes.add(
                "warning",
                "model",
                "it learned from a like share of landslides in every storm, so more rain may not mean more of them. "
                "Use its map to rank slopes, and the default recipe for counts and alerts",
            )
        elif known_from is None or time >= known_from:
            return saved_scorer(model.estimator, model.envelope, self.folder, self.grid(), workspace)
        else:
            text = f"it is newer than this storm, so susceptibility is scored again as known on {time:%F}"
            notes.add("read", BEFORE_RAIN_RASTER, text)
        return scorer_for(model.estimator, model.envelope, self.static_factors(units, workspace), workspace, time)
