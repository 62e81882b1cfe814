"""What every job shares: a folder that is replaced whole, a record of where results came from, and their reader."""

import hashlib
import html
import json
import platform
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, is_dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace, result_file, results_folder
from headscarp.core.store.cache import Cache, versions
from headscarp.core.store.results import CACHE, PRIVATE, SEAL
from headscarp.core.store.workspace import TILE_SIZE
from headscarp.core.tasks import run_tasks, using_cluster, using_threads
from headscarp.io.fingerprint import fingerprint, mosaic_tiles
from headscarp.io.geotiff import is_our_raster, write_cog
from headscarp.io.projections import crs_name
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.sampling import Samples


@dataclass(frozen=True)
class Result:
    """A finished job: its folder, and everything in its metrics.json."""

    folder: Path
    metrics: dict[str, Any] = field(repr=False)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each way of verifying: the AUC, its 95% interval, and slope alone on the same test."""
        rows = {
            name: [*test["model"]["auc"].values(), test["slope_alone"]["auc"]["value"], test["landslides"]]
            for name, test in self.metrics.get("verification", {}).items()
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["auc", "low", "high", "slope_alone", "landslides"])

    @property
    def notes(self) -> pd.DataFrame:
        """What was read, assumed, repaired and left out."""
        return pd.DataFrame(self.metrics["notes"])

    def _repr_html_(self) -> str:
        """In a notebook, a result shows its report."""
        page = self.folder / "report.html"
        content = page.read_text(encoding="utf-8") if page.exists() else self.notes.to_html()
        return f'<iframe srcdoc="{html.escape(content)}" style="width: 100%; height: 44rem; border: 0"></iframe>'

    def plot(self, name: str = "classes", axes: Any = None) -> Any:
        """Draw one of the rasters over the hillshade, on new Matplotlib axes or those given."""
        from headscarp.report.plot import plot_raster  # only a notebook needs pyplot

        return plot_raster(self.folder / f"{name}.tif", self.folder / "hillshade.tif", axes)

    def table(self, name: str) -> pd.DataFrame:
        """One of the CSV files, such as "gauges" or "assets"."""
        if not (path := self.folder / f"{name}.csv").is_file():
            others = listed(file.stem for file in sorted(self.folder.glob("*.csv"))) or "none"
            raise DataError(f'The results in {self.folder} have no table "{name}". Their tables: {others}.')
        return pd.read_csv(path, encoding="utf-8-sig")

    def read(self, name: str = "susceptibility") -> Array:
        """One of the rasters, whole, with NaN for no data."""
        raster = Raster.open(Source(self.folder / f"{name}.tif"))
        return raster.read(raster.grid)[0]


@dataclass(frozen=True)
class Work:
    """A job in progress."""

    folder: Path
    workspace: Workspace
    notes: Notes
    inputs: list[Path]
    sources: list[Source]

    def key(self, settings: str) -> str:
        """Stands for all the job's inputs, and some settings."""
        return hashlib.sha256(
            repr(([fingerprint(source, self.workspace.digests) for source in self.sources], settings)).encode()
        ).hexdigest()

    def record(self, figures: dict[str, Any]) -> dict[str, Any]:
        """Write metrics.json with the figures and their provenance, and return it as it will read back."""
        hashes = run_tasks(self.workspace.digests.__getitem__, self.inputs, "Recording the inputs")
        provenance = {
            "notes": self.notes,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": {"python": platform.python_version()} | versions(),
            "inputs": dict(zip(map(str, self.inputs), hashes, strict=True)),
        }
        text = json.dumps(figures | provenance, indent=1, ensure_ascii=False, allow_nan=False, default=_plain)
        (self.folder / SEAL).write_text(text, encoding="utf-8")
        return dict(json.loads(text))


@contextmanager
def job(
    kind: str,
    out: str | Path,
    names: Collection[str],
    sources: Iterable[Source],
    threads: int | None,
    tile_size: int = TILE_SIZE,
    scheduler: str | None = None,
    cached: bool = False,
    lender: Path | None = None,
) -> Iterator[Work]:
    """Missing inputs and a folder that cannot take the results are reported before any work is done.

    A `cached` job keeps its factors for the next. One with a `lender` uses those that the run in that folder kept.
    """
    sources = list(sources)
    inputs = input_files(sources)
    folders = results_folder(Path(out), kind, (*names, "report.html", SEAL), inputs)
    # Tasks already fill the cores, so libraries get one thread each.
    with folders as (folder, scratch), using_cluster(scheduler), using_threads(threads), threadpool_limits(1):
        cache = Cache(scratch.absolute().with_name(CACHE)) if cached else borrowed_cache(lender, scratch)
        yield Work(folder, Workspace(scratch.absolute(), tile_size, cache), Notes(), inputs, sources)
        if cache:
            cache.prune()


def borrowed_cache(run: Path | None, scratch: Path) -> Cache | None:
    return Cache(scratch.absolute() / CACHE, run.absolute() / PRIVATE / CACHE) if run else None


def input_files(sources: Iterable[Source]) -> list[Path]:
    files = []
    for source in sources:
        source.require()
        files += [*source.files(), *(tile for tile in mosaic_tiles(source.path) if tile.is_file())]
    return list(dict.fromkeys(files))


def whole_raster(grid: Grid, function: Callable[[Grid], Array], block: tuple[int, int]) -> Array:
    out = np.empty(grid.shape, np.float32)
    with threadpool_limits(1):
        run_tasks(lambda tile: np.copyto(out[tile.slices_in(grid)], function(tile)), grid.tiles(block), "Computing")
    return out


def write_raster_file(
    out: str | Path, grid: Grid, function: Callable[[Grid], Array], title: str, inputs: Collection[Path]
) -> None:
    """One raster as a job's whole result, in bounded memory."""
    with result_file(Path(out), inputs, is_our_raster) as draft, threadpool_limits(1):
        write_cog(draft, grid, function, title)


def describe_area(grid: Grid, land_cells: int) -> dict[str, Any]:
    return {
        "crs": crs_name(grid.crs),
        "rows": grid.shape[0],
        "columns": grid.shape[1],
        "cell_size_m": grid.cell_size,
        "land_km2": land_cells * grid.cell_area / 1e6,
    }


def describe_samples(samples: Samples) -> dict[str, Any]:
    periods = []
    for number, (period, count) in enumerate(
        zip(samples.periods, samples.landslides_per_period().tolist(), strict=True)
    ):
        ground = samples.where((samples.period == number) & ~samples.is_landslide)
        rain = [factor.name for factor in samples.factors if factor.kind == "rain" and ground.unit.size]
        periods.append(
            asdict(period)
            | {"landslides": count, "mean_rain_mm": {name: float(ground.column(name).mean()) for name in rain}}
        )
    return {
        "landslides": sum(period["landslides"] for period in periods),
        "landslide_rows": int(samples.is_landslide.sum()),
        "background_rows": int((~samples.is_landslide).sum()),
        "periods": periods,
    }


def rows_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table for metrics.json."""
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else value.item()
