"""What every job shares: a folder that is replaced whole, a cache, and a record of where its results came from."""

import hashlib
import json
import platform
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

from headscarp.core.notes import Note, Notes
from headscarp.core.store import Workspace, results_folder
from headscarp.core.store.cache import Cache, versions
from headscarp.core.store.results import CACHE, PRIVATE, SEAL
from headscarp.core.store.workspace import TILE_SIZE
from headscarp.core.tasks import run_tasks, using_cluster, using_threads
from headscarp.io.fingerprint import fingerprint
from headscarp.io.inputs import input_files
from headscarp.io.source import Source

REPORT = "report.html"
TIME_FORMAT = "%Y-%m-%d %H:%M"
_Metrics = TypeVar("_Metrics")


@dataclass(frozen=True)
class Provenance:
    """What was read and left out; when the results were made, in UTC; by which versions; and each input's SHA-256."""

    notes: list[Note]
    created: str
    versions: dict[str, str]
    inputs: dict[str, str]

    @classmethod
    def now(cls, notes: Notes, inputs: dict[str, str]) -> "Provenance":
        """The provenance of results that are made at this moment."""
        created = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(list(notes), created, {"python": platform.python_version()} | versions(), inputs)


@dataclass(frozen=True)
class Record(Generic[_Metrics]):
    """A job's typed metrics and their provenance; and both together as metrics.json reads back."""

    metrics: _Metrics
    provenance: Provenance
    json: dict[str, Any]


@dataclass(frozen=True)
class Job:
    """The context of a job in progress: the folder to write in, its workspace and notes, and what it reads."""

    folder: Path
    workspace: Workspace
    notes: Notes
    sources: list[Source]
    files: list[Path]

    def key(self, settings: str) -> str:
        """A key for the cache that stands for all the job's inputs, and some settings."""
        fingerprints = [fingerprint(source, self.workspace.digests) for source in self.sources]
        return hashlib.sha256(repr((fingerprints, settings)).encode()).hexdigest()

    def record(self, metrics: _Metrics) -> Record[_Metrics]:
        """Write metrics.json from one of the dataclasses of `runs.metrics`."""
        hashes = run_tasks(self.workspace.digests.__getitem__, self.files, "Recording the inputs")
        provenance = Provenance.now(self.notes, dict(zip(map(str, self.files), hashes, strict=True)))
        content = _as_json(metrics) | _as_json(provenance)
        text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False, default=_as_json)
        (self.folder / SEAL).write_text(text, encoding="utf-8")
        return Record(metrics, provenance, json.loads(text))


@contextmanager
def open_job(
    kind: str,
    out: str | Path,
    names: Collection[str],
    sources: Iterable[Source],
    threads: int | None,
    *,
    tile_size: int = TILE_SIZE,
    scheduler: str | None = None,
    keeps_cache: bool = False,
    parent_run: Path | None = None,
) -> Iterator[Job]:
    """Missing inputs, and a folder that cannot take the files in `names`, are reported before any work is done.

    A job that `keeps_cache` leaves its factors for the next. One with a `parent_run` reads those that the run left.
    """
    sources = list(sources)
    files = input_files(sources)
    with (
        results_folder(Path(out), kind, (*names, REPORT, SEAL), files) as (folder, scratch),
        using_cluster(scheduler),
        using_threads(threads),
        threadpool_limits(1),  # tasks already fill the cores, so libraries get one thread each
    ):
        scratch, cache = scratch.absolute(), None
        if keeps_cache:
            cache = Cache(scratch.with_name(CACHE))
        elif parent_run:
            cache = cache_over(parent_run, scratch)
        yield Job(folder, Workspace(scratch, tile_size, cache), Notes(), sources, files)
        if cache:
            cache.prune()


def cache_over(run: Path, scratch: Path) -> Cache:
    """A cache in a scratch folder, whose parent is the one that a run keeps."""
    return Cache(scratch.absolute() / CACHE, parent=run.absolute() / PRIVATE / CACHE)


def _as_json(value: Any) -> Any:
    """A field that ends in an underscore, since its name is one of Python's own, is written without it."""
    if is_dataclass(value):
        return {field.name.removesuffix("_"): getattr(value, field.name) for field in fields(value)}
    return value.strftime(TIME_FORMAT) if isinstance(value, datetime) else value.item()
