"""What every kind of factor offers before it is built, and how it is built."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.core.tasks import thread_count
from headscarp.hydrology.squares import Squares
from headscarp.inventory import Period
from headscarp.inventory.changes import YearlyInventory
from headscarp.pipeline.factors.stack import FactorStack
from headscarp.pipeline.inputs.area import Area
from headscarp.pipeline.inputs.observations import Observations
from headscarp.pipeline.rainfall.gauges import GaugeSource

_ROUTING_BYTES, _ROUTING_PLANES = 45, 3  # for each cell


@dataclass(frozen=True)
class Cost:
    """What building something takes: float32 rasters the size of the area on disk, and memory beyond the usual."""

    planes: float = 0
    memory_bytes: int = 0

    @classmethod
    def of_routing(cls, grid: Grid, basin_m2: float) -> "Cost":
        """The cost of routing water through whole basins of a size."""
        windows = Squares.of(grid, basin_m2).rounds()[0]
        cells_at_once = min(len(windows), thread_count()) * max(window.size for window in windows)
        return cls(_ROUTING_PLANES, _ROUTING_BYTES * cells_at_once)


@dataclass(frozen=True)
class FactorInputs:
    """What factors are built from. `periods` are those that a model will learn from; a saved model has none."""

    area: Area
    workspace: Workspace
    notes: Notes
    yearly: YearlyInventory | None = None
    gauges: GaugeSource | None = None
    periods: Sequence[Period] = ()


class FactorSpec(ABC):
    """Some factors that a study will have: their names, their cost, and how to check and build them.

    `local_data` names, in words, any data that it needs and that cannot be given for another area.
    """

    local_data: ClassVar[str | None] = None

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """Every factor that it can give. The data may allow fewer."""

    @property
    def uses_inventory(self) -> bool:
        """Whether building it needs the landslides by year."""
        return False

    @property
    def uses_gauges(self) -> bool:
        """Whether building it needs the gauges."""
        return False

    @abstractmethod
    def cost(self, grid: Grid) -> Cost:
        """What it takes to build on a grid."""

    @abstractmethod
    def build(self, inputs: FactorInputs) -> FactorStack:
        """Its factors on the area's cells, from the cache if they are there."""

    def inspect(self, grid: Grid, observed: Observations, notes: Notes) -> Sequence[str]:
        """Raise any error of `build` that shows without reading a raster's cells, and name the factors that it gives."""
        return self.names
