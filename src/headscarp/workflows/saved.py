"""What a run saves beside its estimator, so that later maps mean the same as its own."""

from collections.abc import Callable, Sized
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from affine import Affine
from pydantic import BaseModel, ConfigDict, Field, NaiveDatetime, ValidationError, model_validator

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray, Workspace
from headscarp.factors import Area, Factor, Stack
from headscarp.factors.rain import RAIN_FACTORS, Rainfall
from headscarp.factors.units import MAX_UNITS, Units
from headscarp.io.fingerprint import mosaic_tiles
from headscarp.io.projections import MAX_CELLS
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.models import TriggerModel
from headscarp.models.calibration import Calibration
from headscarp.models.envelope import Envelope
from headscarp.models.file import load_model
from headscarp.report.classes import LEGEND
from headscarp.sampling.ground import look_up
from headscarp.study import Recipe, Study
from headscarp.study.schema import ModelSection
from headscarp.workflows.job import input_files
from headscarp.workflows.mapping import Mapper, add_rain
from headscarp.workflows.prepare import ground_again

APPLICABILITY = "applicability.tif"
MODEL, GROUND, HILLSHADE, UNITS = "model.headscarp", "ground.tif", "hillshade.tif", "units.tif"
_Score = Annotated[float, Field(ge=0, le=1)]


class About(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    factors: list[Factor]
    recipe: Recipe  # as it was, whatever the presets become
    breaks: tuple[_Score, _Score, _Score, _Score]
    grid: tuple[tuple[float, ...], tuple[int, int]]  # its transform and shape
    units: Annotated[int, Field(ge=0, le=MAX_UNITS)] = 0  # how many, unless they are cells
    unit_area_m2: Annotated[float, Field(gt=0)] | None = None  # the least that a slope unit has
    map_hashes: list[str]
    tile_hashes: list[str] | None = None
    alert_score: _Score
    calibration: Calibration
    envelope: Envelope
    groups: list[list[int]]  # of related factors
    ordinary: list[list[Annotated[float, Field(gt=-1e38, lt=1e38)] | None]]  # some rows of background
    reference_mm: dict[str, float] = Field(default_factory=dict)  # the uniform storm that the run mapped
    wettest_mm: dict[str, float] = Field(default_factory=dict)  # the most in the training storms
    count_factor: Annotated[float, Field(ge=1, lt=1e12)] | None = None
    study: Study
    ground_known_from: NaiveDatetime | None = None  # ground.tif uses what was not known before this
    gauge_places: dict[str, tuple[float, float]] = Field(default_factory=dict)  # on the run's grid

    @model_validator(mode="after")
    def _fits_together(self) -> "About":
        count, (transform, shape), envelope = len(self.factors), self.grid, self.envelope
        rain = [factor.name for factor in self.factors if factor.kind == "rain"]
        per_factor: tuple[Sized, ...] = (*self.ordinary, envelope.ranges, envelope.codes, envelope.is_needed)
        is_sound = (
            len(transform) == 6
            and Grid(None, Affine(*transform), shape).is_north_up
            and min(shape) > 0
            and shape[0] * shape[1] <= MAX_CELLS
            and self.ordinary
            and all(len(row) == count for row in per_factor)
            and all(group and all(0 <= index < count for index in group) for group in self.groups)
            and rain == list(self.reference_mm) == list(self.wettest_mm)
            and set(rain) <= set(RAIN_FACTORS)
            and list(self.breaks) == sorted(self.breaks)
        )
        if not is_sound:
            raise ValueError("its parts do not fit together")
        stated = {key: value for key, value in asdict(self.recipe).items() if key in {"terrain", "scales_m", "rain"}}
        ModelSection(**stated)
        return self

    @property
    def alert(self) -> dict[str, Any]:
        """For reports: the score from which ground is flagged, and the class that starts there, if one does."""
        names = {start: name for start, (name, _) in zip(self.breaks, LEGEND[1:], strict=True)}
        return {"class": names.get(self.alert_score), "score": self.alert_score}


def map_hashes(study: Study, workspace: Workspace) -> tuple[list[str], list[str]]:
    """Of the files that must not change under a model, and of the tiles behind those that are mosaics.

    New images, gauge records and years of landslides may come.
    """
    sources = study.map_sources()
    tiles = [tile for source in sources for tile in mosaic_tiles(source.path) if tile.is_file()]
    digests = workspace.digests
    return [digests[file] for source in sources for file in source.files()], [digests[tile] for tile in tiles]


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    estimator: Any
    about: About

    @classmethod
    def open(cls, folder: str | Path) -> "SavedRun":
        folder = Path(folder).parent if Path(folder).is_file() else Path(folder)
        saved = load_model(folder / MODEL)
        if list(saved.about) == ["factors"]:
            raise DataError(f"{folder} holds the model of a table, which has no map.\nName the folder of a run.")
        try:
            about = About.model_validate(saved.about)
        except ValidationError as error:
            raise DataError(f"{folder / MODEL} is damaged: {error.errors()[0]['msg']}.\nRun the study again.") from None
        if saved.estimator.n_features_in_ != len(about.factors):
            raise DataError(f"{folder / MODEL} is damaged: it lists other factors than it uses.\nRun the study again.")
        return cls(folder, saved.estimator, about)

    def source(self, name: str) -> Source:
        return Source(self.folder / name)

    @property
    def grid(self) -> Grid:
        transform, shape = self.about.grid
        mapped = Raster.open(self.source(HILLSHADE)).grid
        grid = Grid(mapped.crs, Affine(*transform), shape)
        if not np.allclose(grid.bounds, mapped.bounds, rtol=0, atol=1.01 * max(mapped.cell_size)):
            raise DataError(f"{MODEL} and {HILLSHADE} in {self.folder} are not of one area.\nRun the study again.")
        return grid

    def sources(self) -> list[Source]:
        names = [
            MODEL,
            HILLSHADE,
            *[GROUND, APPLICABILITY] * isinstance(self.estimator, TriggerModel),
            *[UNITS] * bool(self.about.units),
        ]
        return [self.source(name) for name in names]

    def units(self, workspace: Workspace) -> Units | None:
        if not self.about.units:
            return None
        raster = Raster.open(self.source(UNITS))
        labels = workspace.compute("Reading units", self.grid, lambda tile: raster.read(tile)[0] - 1)
        return Units(labels, self.about.units, Area(labels))

    def warn_if_blind_to_rain(self, notes: Notes) -> None:
        if not isinstance(self.estimator, TriggerModel):
            text = "it learned from a like share of landslides in every storm, so more rain may not mean more of them"
            notes.add(
                "warning", "model", f"{text}. Use its map to rank ground, and the default recipe for counts and alerts"
            )

    def scores(self, rain: Rainfall, time: datetime, workspace: Workspace, notes: Notes) -> TiledArray:
        """The map of a storm that starts at a time."""
        if isinstance(self.estimator, TriggerModel):
            return add_rain(
                self.estimator, self.about.envelope, self._ground(time, workspace, notes), rain, self.grid, workspace
            )
        return Mapper(*self.factors(workspace), workspace, time, rain).scores(self.estimator, self.about.envelope)

    def scorer(
        self, rows: Array, columns: Array, time: datetime, workspace: Workspace, notes: Notes
    ) -> Callable[[Array], Array]:
        """A function from the rain at some cells to their scores, which are NaN off the land."""
        if isinstance(self.estimator, TriggerModel):
            ground = workspace.compute("Reading the ground", self.grid, self._ground(time, workspace, notes)).at(
                rows, columns
            )
            return partial(self.estimator.add_rain, ground)
        area, stack = self.factors(workspace)
        table = look_up(stack.at, workspace.tiles(area.grid), rows, columns, np.full(rows.size, time, "datetime64[s]"))
        gaps = (area.units or area.dem).at(rows, columns) * 0
        return lambda rain_mm: np.asarray(self.estimator.predict_proba(np.hstack([table, rain_mm.T]))[:, 1] + gaps)

    def _ground(self, time: datetime, workspace: Workspace, notes: Notes) -> Callable[[Grid], Array]:
        """Both bands before rain, as known at a time. For a past storm, the saved ones may have seen its scars."""
        raster, known_from = Raster.open(self.source(GROUND)), self.about.ground_known_from
        if known_from is None or time >= known_from:
            unlike = Raster.open(self.source(APPLICABILITY))  # its odd codes are ground like the training data's
            return lambda tile: np.array([raster.read(tile)[0], 2 - unlike.read(tile)[0] % 2])
        notes.add("read", GROUND, f"it is newer than this storm, so the ground is scored again as known on {time:%F}")
        return (
            Mapper(*self.factors(workspace), workspace, time)
            .scores(self.estimator.susceptibility_, self.about.envelope)
            .read
        )

    def factors(self, workspace: Workspace) -> tuple[Area, Stack]:
        """Built again from the study's files."""
        input_files(self.about.study.map_sources())
        maps, tiles = map_hashes(self.about.study, workspace)
        same_files = maps == self.about.map_hashes and self.about.tile_hashes in (None, tiles)
        if same_files:
            ground = ground_again(self.about.study, self.about.recipe, workspace, self.units(workspace))
            grid, factors = ground.area.grid, list(ground.stack.factors)
            same_grid = (grid.transform, grid.shape) == (self.grid.transform, self.grid.shape)
            if same_grid and factors == self.about.factors[: len(factors)]:
                return ground.area, ground.stack
        raise DataError(f"The study's files have changed since the run in {self.folder}.\nRun the study again.")
