"""What every kind of mapping unit offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray, Workspace
from headscarp.pipeline.factors.spec import Cost
from headscarp.pipeline.factors.stack import FactorStack
from headscarp.pipeline.inputs.area import Area
from headscarp.pipeline.inputs.observations import Observations
from headscarp.pipeline.rainfall.fields import RainField
from headscarp.pipeline.sampling.rows import FactorTable
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.study import Recipe
from headscarp.pipeline.training.model import TrainedModel


class MappingUnits(ABC):
    """The pieces of land that a model scores. Whatever they are, their factors and scores lie on the area's grid.

    `counted` is what an expected count counts. A unit that `can_fail_again` is tested even if it failed in training.
    """

    counted: ClassVar[str]
    can_fail_again: ClassVar[bool]

    @property
    @abstractmethod
    def count(self) -> int:
        """How many there are; 0 for grid cells."""

    @property
    @abstractmethod
    def min_area_m2(self) -> float | None:
        """The least area that they were cut to, if they were cut from the DEM."""

    @abstractmethod
    def assessed(self, area: Area) -> TiledArray:
        """A raster that is NaN in just the cells that get no score."""

    @abstractmethod
    def summarise(self, stack: FactorStack, detail: bool) -> FactorStack:
        """Factors of cells as factors of these units. With `detail`, also how they vary inside each."""

    @abstractmethod
    def summarise_rain(self, rain: RainField) -> RainField:
        """Rain at cells as rain on these units."""

    @abstractmethod
    def sample(
        self, area: Area, observed: Observations, table: FactorTable, recipe: Recipe, notes: Notes
    ) -> tuple[Samples, Samples]:
        """The rows to learn from; and a census, whose weights stand for all units whether they failed or not."""

    @abstractmethod
    def spread(self, chance: Array, tile: Grid) -> Array:
        """From each unit's chance, painted on a tile, to each cell's part of it. So the map adds up to a count."""

    @abstractmethod
    def overview(self, samples: Samples, codes: Array, step: int) -> Array | None:
        """A code for each sampled unit, at every `step`-th cell and 0 elsewhere; None if the units are too small to see."""

    @abstractmethod
    def write_run(
        self, folder: Path, scores: TiledArray, model: TrainedModel, table: FactorTable, samples: Samples
    ) -> None:
        """Write any files of their own that a run has beside its rasters."""

    @abstractmethod
    def write_forecast(self, folder: Path, scores: TiledArray, model: TrainedModel) -> None:
        """Write any files of their own that a forecast has beside its rasters."""


class UnitsSpec(ABC):
    """The mapping units that a study will have: their cost, and how to check and build them.

    `local_data` is as for a FactorSpec. Units that `tell_deposits` are small enough for a gentle one to be deposit.
    """

    local_data: ClassVar[str | None] = None
    tell_deposits: ClassVar[bool] = False

    def cost(self, grid: Grid) -> Cost:
        """What they take to build on a grid."""
        return Cost()

    def inspect(self, grid: Grid, notes: Notes) -> None:
        """Raise any error of `build` that shows without reading a raster's cells."""
        return

    @abstractmethod
    def build(self, area: Area, workspace: Workspace, notes: Notes) -> MappingUnits:
        """The units of an area."""


@dataclass(frozen=True)
class StaticFactors:
    """All that a map needs but a storm: an area, its mapping units, and their factors."""

    area: Area
    units: MappingUnits
    stack: FactorStack

    @property
    def assessed(self) -> TiledArray:
        """A raster that is NaN in just the cells that get no score."""
        return self.units.assessed(self.area)
