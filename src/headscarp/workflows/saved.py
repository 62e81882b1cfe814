"""What a run saves beside its estimator, so that later maps mean the same as its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from headscarp.errors import DataError
from headscarp.factors import Factor
from headscarp.io.source import Source
from headscarp.models.calibration import Calibration
from headscarp.models.file import load_model
from headscarp.study import Recipe
from headscarp.study.schema import RainSection

MODEL, GROUND, HILLSHADE = "model.headscarp", "ground.tif", "hillshade.tif"
_Score = Annotated[float, Field(ge=0, le=1)]


class About(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str | None
    factors: list[Factor]
    recipe: Recipe
    breaks: tuple[_Score, _Score, _Score, _Score]
    alert_class: Annotated[int, Field(ge=2, le=5)]  # ground of this class or above is flagged
    calibration: Calibration
    reference_mm: dict[str, float] = Field(default_factory=dict)  # the uniform storm that the run mapped
    wettest_mm: dict[str, float] = Field(default_factory=dict)  # the most in the training storms
    count_factor: Annotated[float, Field(ge=1)] | None = None
    rain: RainSection | None = None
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
