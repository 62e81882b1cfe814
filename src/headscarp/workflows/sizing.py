"""How much memory and disk a run needs, known before it starts."""

import shutil
from dataclasses import dataclass

import psutil

from headscarp.core.errors import OutputError
from headscarp.core.grid import Grid
from headscarp.core.store import Workspace
from headscarp.core.tasks import thread_count
from headscarp.hydrology.squares import Squares
from headscarp.study import Study
from headscarp.terrain.scales import MEASURES, Scale
from headscarp.units.delineation import MAIN_STREAM

_BASE_BYTES, _THREAD_BYTES = 700 << 20, 200 << 20
_ROUTING_BYTES = 45  # a cell
_USUAL_UNIT_M2 = 100_000
_RESULT_BYTES = 40  # a cell: scores, drafts and the finished rasters


@dataclass(frozen=True)
class Needs:
    memory_bytes: int
    disk_bytes: int

    def __str__(self) -> str:
        return f"about {self.memory_bytes / 2**30:.1f} GiB of memory and {self.disk_bytes / 2**30:.2g} GiB of disk"

    def require(self, workspace: Workspace) -> None:
        folder, cached = workspace.folder, workspace.cache.size_bytes() if workspace.cache else 0
        disk, memory = shutil.disk_usage(folder).free + cached, psutil.virtual_memory().total
        if self.disk_bytes > disk or self.memory_bytes > memory:
            raise OutputError(
                f"This needs {self}; the machine has {memory / 2**30:.1f} GiB, and {disk / 2**30:.2g} GiB are free in "
                f"{folder}.\nFree some space, use fewer `threads=`, or set a larger `cell_size` under [area]."
            )


def needs_of(study: Study, grid: Grid) -> Needs:
    recipe = study.recipe
    steps = [Scale(sigma_m, grid.cell_size).step for sigma_m in recipe.scales_m if sigma_m >= max(grid.cell_size) / 2]
    planes = (
        1
        + len(study.factors)
        + len(study.all_images())
        + sum(len(MEASURES) / step**2 for step in steps)
        + 5 * bool(steps)
    )
    memory = _BASE_BYTES + _THREAD_BYTES * thread_count()
    if recipe.streams or (not study.units.path and (study.units.kind or recipe.units) == "slope"):
        rounds = Squares.of(grid, MAIN_STREAM * (study.units.min_area or _USUAL_UNIT_M2)).rounds()
        memory += _ROUTING_BYTES * min(len(rounds[0]), thread_count()) * max(window.size for window in rounds[0])
        planes += 3
    return Needs(memory, int(grid.size * (4 * planes + _RESULT_BYTES)))
