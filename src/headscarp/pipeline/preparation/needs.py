"""How much memory and disk a plan needs, known before it starts."""

import shutil
from dataclasses import dataclass

import psutil

from headscarp.core.errors import OutputError
from headscarp.core.grid import Grid
from headscarp.core.store import Workspace
from headscarp.core.tasks import thread_count
from headscarp.pipeline.preparation.plan import Plan

_BASE_BYTES, _THREAD_BYTES = 700 << 20, 200 << 20
_PLANE_BYTES = 4  # a cell
_RESULT_BYTES = 40  # a cell: scores, drafts and the finished rasters
_GIB = 2**30


@dataclass(frozen=True)
class Needs:
    """An estimate of a run's peak memory and of its disk space, in bytes."""

    memory_bytes: int
    disk_bytes: int

    @classmethod
    def of(cls, plan: Plan, grid: Grid) -> "Needs":
        """What a plan needs on a grid. Its parts are built one after another, so only the largest counts for memory."""
        costs = [*(spec.cost(grid) for spec in plan.factors), plan.units.cost(grid)]
        planes = 1 + sum(cost.planes for cost in costs)  # with the DEM
        memory_bytes = _BASE_BYTES + _THREAD_BYTES * thread_count() + max(cost.memory_bytes for cost in costs)
        return cls(memory_bytes, int(grid.size * (_PLANE_BYTES * planes + _RESULT_BYTES)))

    def __str__(self) -> str:
        return f"about {self.memory_bytes / _GIB:.1f} GiB of memory and {self.disk_bytes / _GIB:.2g} GiB of disk"

    def require(self, workspace: Workspace) -> None:
        """Refuse a job that cannot fit. What is in its cache already counts as free space."""
        cached_bytes = workspace.cache.size_bytes() if workspace.cache else 0
        free_bytes = shutil.disk_usage(workspace.folder).free + cached_bytes
        machine_bytes = psutil.virtual_memory().total
        if self.disk_bytes > free_bytes or self.memory_bytes > machine_bytes:
            raise OutputError(
                f"This needs {self}; the machine has {machine_bytes / _GIB:.1f} GiB, and {free_bytes / _GIB:.2g} GiB "
                f"are free in {workspace.folder}.\n"
                "Free some space, use fewer `threads=`, or set a larger `cell_size` under [area]."
            )
