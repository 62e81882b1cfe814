"""What every job shares: a folder that is replaced whole, a cache, and a record of where its results came from."""

import hashlib
import json
import platform
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

from headscarp.core.notes import Note, Notes
from headscarp.core.store import Workspace, results_folder
from headscarp.core.store.cache import Cache, versions
from headscarp.core.store.results import CACHE, PRIVATE, SEAL, destination_of
from headscarp.core.store.workspace import TILE_SIZE
from headscarp.core.tasks import run_tasks, using_cluster, using_threads
from headscarp.io.fingerprint import fingerprint
from headscarp.io.inputs import input_files
from headscarp.io.source import Source

REPORT = "report.html"
#: How times are written in metrics.json and in reports.
TIME_FORMAT = "%Y-%m-%d %H:%M"
_Metrics = TypeVar("_Metrics")


@dataclass(frozen=True)
class Provenance:
    """Where a job's results came from. These are the last keys of every metrics.json.

    Attributes
    ----------
    notes : list of Note
        What was read, assumed, repaired and left out, and any warnings.
    created : str
        When the results were made: in UTC, to the second, in the form of ISO 8601.
    versions : dict of str to str
        By name, the versions of Python, of Headscarp and of the libraries that results depend on.
    inputs : dict of str to str
        By the path of each input file, its SHA-256 in hexadecimal.
    folder : str or None
        The absolute path of the folder that the results were written to. It tells a saved run that it has been moved.
    """

    notes: list[Note]
    created: str
    versions: dict[str, str]
    inputs: dict[str, str]
    folder: str | None = None

    @classmethod
    def now(cls, notes: Notes, inputs: dict[str, str]) -> "Provenance":
        """Give the provenance of results that are made at this moment.

        Parameters
        ----------
        notes : Notes
            The job's notes so far.
        inputs : dict of str to str
            By the path of each input file, its SHA-256.

        Returns
        -------
        Provenance
        """
        created = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(list(notes), created, {"python": platform.python_version()} | versions(), inputs)


@dataclass(frozen=True)
class Record(Generic[_Metrics]):
    """What a job wrote in metrics.json, both as objects and as plain values.

    Attributes
    ----------
    metrics : dataclass
        The job's figures, as one of the dataclasses of `runs.metrics`.
    provenance : Provenance
        Where they came from.
    json : dict
        Both together, as metrics.json reads back.
    """

    metrics: _Metrics
    provenance: Provenance
    json: dict[str, Any]


@dataclass(frozen=True)
class Job:
    """The context of a job in progress.

    Attributes
    ----------
    folder : Path
        Where to write the results. They replace any earlier ones only when the job has finished.
    workspace : Workspace
        Where large arrays are computed, kept and cached.
    notes : Notes
        What has been read, assumed, repaired and left out.
    sources : list of Source
        The inputs, with the settings to read them by.
    files : list of Path
        Every file behind those, with sidecar files and the tiles of mosaics.
    """

    folder: Path
    workspace: Workspace
    notes: Notes
    sources: list[Source]
    files: list[Path]

    def key(self, settings: str) -> str:
        """Make a key for the cache that stands for all the job's inputs, and some settings.

        Parameters
        ----------
        settings : str
            All else that the cached result depends on.

        Returns
        -------
        str
            A SHA-256 in hexadecimal.
        """
        fingerprints = [fingerprint(source, self.workspace.digests) for source in self.sources]
        return hashlib.sha256(repr((fingerprints, settings)).encode()).hexdigest()

    def record(self, metrics: _Metrics) -> Record[_Metrics]:
        """Write metrics.json. Notes that are added after this are not in it.

        Parameters
        ----------
        metrics : dataclass
            The job's figures, as one of the dataclasses of `runs.metrics`. None of them may be NaN or infinite.

        Returns
        -------
        Record
        """
        hashes = run_tasks(self.workspace.digests.__getitem__, self.files, "Recording the inputs")
        provenance = Provenance.now(self.notes, dict(zip(map(str, self.files), hashes, strict=True)))
        provenance = replace(provenance, folder=str(destination_of(self.folder).absolute()))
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
    """Start a job, whose results replace those in a folder only once they are complete.

    Missing inputs, and a folder that cannot take the results, are reported before any work is done.

    Parameters
    ----------
    kind : str
        The kind of job, such as "run" or "forecast".
    out : str or Path
        The folder for the results.
    names : collection of str
        The files that the job will write there, besides report.html and metrics.json.
    sources : iterable of Source
        All that it reads.
    threads : int or None
        How many threads to work on; None for all cores.
    tile_size : int, optional
        The side of a tile, in cells.
    scheduler : str, optional
        The address of a Dask scheduler to send work to.
    keeps_cache : bool, default False
        Whether it leaves its factors in the folder, for the next job there.
    parent_run : Path, optional
        The folder of a run whose cached factors it may read. It is ignored if the job `keeps_cache`.

    Yields
    ------
    Job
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
    """Make a cache in a scratch folder that also reads the one that a run keeps.

    Parameters
    ----------
    run : Path
        The run's folder.
    scratch : Path
        The folder that takes any new entries.

    Returns
    -------
    Cache
    """
    return Cache(scratch.absolute() / CACHE, parent=run.absolute() / PRIVATE / CACHE)


def _as_json(value: Any) -> Any:
    """A field that ends in an underscore, since its name is one of Python's own, is written without it."""
    if is_dataclass(value):
        return {field.name.removesuffix("_"): getattr(value, field.name) for field in fields(value)}
    return value.strftime(TIME_FORMAT) if isinstance(value, datetime) else value.item()
