"""What a run saves beside its estimator, so that later maps mean the same as its own."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from headscarp.arrays import Array
from headscarp.errors import DataError
from headscarp.factors import Factor
from headscarp.grid import Grid
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.models.calibration import Calibration
from headscarp.models.file import load_model
from headscarp.notes import Notes
from headscarp.store import Workspace
from headscarp.study import Recipe, Study
from headscarp.study.schema import ModelSection
from headscarp.workflows.job import input_files
from headscarp.workflows.mapping import score_cells
from headscarp.workflows.prepare import build_stack, open_area

MODEL, GROUND, HILLSHADE = "model.headscarp", "ground.tif", "hillshade.tif"
_Score = Annotated[float, Field(ge=0, le=1)]


class About(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    factors: list[Factor]
    recipe: Recipe  # as it was, whatever the presets become
    breaks: tuple[_Score, _Score, _Score, _Score]
    alert_class: Annotated[int, Field(ge=2, le=5)]  # ground of this class or above is flagged
    calibration: Calibration
    reference_mm: dict[str, float] = Field(default_factory=dict)  # the uniform storm that the run mapped
    wettest_mm: dict[str, float] = Field(default_factory=dict)  # the most in the training storms
    count_factor: Annotated[float, Field(ge=1)] | None = None
    study: Study
    ground_known_from: datetime | None = None  # ground.tif uses what was not known before this
    gauge_places: dict[str, tuple[float, float]] = Field(default_factory=dict)  # on the run's grid

    @property
    def alert_score(self) -> float:
        return self.breaks[self.alert_class - 2]


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    estimator: Any
    about: About

    @classmethod
    def open(cls, folder: str | Path) -> "SavedRun":
        folder = Path(folder).parent if Path(folder).is_file() else Path(folder)
        saved = load_model(folder / MODEL)
        try:
            return cls(folder, saved.estimator, About.model_validate(saved.about))
        except ValidationError as error:
            raise DataError(f"{folder / MODEL} is damaged: {error.errors()[0]['msg']}.\nRun the study again.") from None

    def source(self, name: str) -> Source:
        return Source(self.folder / name)

    def ground(self, time: datetime, workspace: Workspace, notes: Notes) -> Callable[[Grid], Array]:
        """The ground score as it was known at a time. For a past storm, the saved one may have seen its scars."""
        raster, known_from = Raster.open(self.source(GROUND)), self.about.ground_known_from
        if known_from is None or time >= known_from:
            return lambda tile: raster.read(tile)[0]
        notes.add("read", GROUND, f"it is newer than this storm, so the ground is scored again as known on {time:%F}")
        study = self.about.study.model_copy(update={"model": ModelSection(**asdict(self.about.recipe))})
        input_files(study.sources())
        area = open_area(study, workspace, Notes())
        stack = build_stack(study, area, workspace, Notes())
        same_grid = (area.grid.transform, area.grid.shape) == (raster.grid.transform, raster.grid.shape)
        if not same_grid or list(stack.factors) != self.about.factors[: len(stack.factors)]:
            raise DataError(f"The study's files have changed since the run in {self.folder}.\nRun the study again.")
        return score_cells(self.estimator.ground_, area, stack, workspace, time).band
