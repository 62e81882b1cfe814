"""A run's folder: what is saved in it beside the maps, and what later jobs make of that."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.io.inputs import input_files
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.models.file import load_model
from headscarp.pipeline.mapping.backdrop import HILLSHADE_RASTER
from headscarp.pipeline.mapping.rasters import APPLICABILITY_RASTER
from headscarp.pipeline.mapping.scorer import BEFORE_RAIN_RASTER, Scorer, saved_scorer, scorer_for
from headscarp.pipeline.mapping_units.base import MappingUnits, StaticFactors
from headscarp.pipeline.mapping_units.cells import Cells
from headscarp.pipeline.mapping_units.polygons import UNITS_RASTER, Polygons
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.preparation.static import static_factors_for_mapping
from headscarp.pipeline.rainfall.gauges import KnownGauges
from headscarp.pipeline.runs.format1 import is_table_model, restored_run, stored_run
from headscarp.pipeline.runs.site import Site
from headscarp.pipeline.training.model import TrainedModel

MODEL_FILE = "model.headscarp"


@dataclass(frozen=True)
class SavedRun:
    """A run's folder, its portable model, and the site that it was trained on."""

    folder: Path
    model: TrainedModel
    site: Site

    @classmethod
    def open(cls, run: str | Path) -> SavedRun:
        """Open a run by its folder, or by a file in it."""
        folder = Path(run).parent if Path(run).is_file() else Path(run)
        stored = load_model(folder / MODEL_FILE)
        if is_table_model(stored):
            raise DataError(f"{folder} holds the model of a table, which has no map.\nName the folder of a run.")
        try:
            return cls(folder, *restored_run(stored))
        except ValueError as error:
            raise DataError(f"{folder / MODEL_FILE} is damaged: {error}.\nRun the study again.") from None

    @classmethod
    def open_for_storms(cls, run: str | Path) -> SavedRun:
        """Open a run that must have been trained with rain."""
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

    @property
    def model_source(self) -> Source:
        """The model file."""
        return Source(self.folder / MODEL_FILE)

    @property
    def known_gauges(self) -> KnownGauges:
        """The gauges that it was trained with, and their places."""
        return KnownGauges(self.site.gauge_places, self.model_source)

    def sources(self) -> list[Source]:
        """The files in the folder that a forecast reads."""
        names = [MODEL_FILE, HILLSHADE_RASTER]
        if self.model.keeps_rain_apart:
            names += [BEFORE_RAIN_RASTER, APPLICABILITY_RASTER]
        if self.site.unit_count:
            names.append(UNITS_RASTER)
        return [Source(self.folder / name) for name in names]

    def grid(self) -> Grid:
        """The grid of its maps."""
        hillshade = Raster.open(Source(self.folder / HILLSHADE_RASTER)).grid
        grid = Grid(hillshade.crs, self.site.transform, self.site.shape)
        if not np.allclose(grid.bounds, hillshade.bounds, rtol=0, atol=1.01 * max(hillshade.cell_size)):
            raise DataError(
                f"{MODEL_FILE} and {HILLSHADE_RASTER} in {self.folder} are not of one area.\nRun the study again."
            )
        return grid

    def units(self, workspace: Workspace) -> MappingUnits:
        """Its own mapping units, which are never cut again."""
        if not self.site.unit_count:
            return Cells()
        source, min_share = Source(self.folder / UNITS_RASTER), self.site.study.units.min_share
        return Polygons.read(source, self.site.unit_count, min_share, self.grid(), workspace)

    def static_factors(self, units: MappingUnits, workspace: Workspace) -> StaticFactors:
        """Its factors, built again from the study's files. It is an error if those have changed."""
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
        """The scorer for a storm that starts at a time. For a past storm, the saved map may have seen its scars."""
        model, known_from = self.model, self.site.known_from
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
