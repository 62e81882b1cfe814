"""Folders of tiles that outlast a job, each named by a hash of all that it depends on."""

import hashlib
import shutil
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "pandas",
    "rasterio",
    "geopandas",
    "pyogrio",
    "shapely",
    "pyproj",
)


class Cache:
    """Finished entries are also read from a `parent`, which is another job's cache and is never written to."""

    def __init__(self, folder: Path, parent: Path | None = None) -> None:
        self.folder, self._parent, self._lasting = folder, parent, set[Path]()

    def path_of(self, key: object) -> Path:
        return self.folder / hashlib.sha256(repr((key, _code())).encode()).hexdigest()[:24]

    def entry(self, key: object, lasting: bool, is_finished: Callable[[Path], bool]) -> Path:
        """One that is not `lasting` serves only to resume a job that was cut short."""
        folder = self.path_of(key)
        if self._parent and is_finished(self._parent / folder.name):
            return self._parent / folder.name
        folder.mkdir(parents=True, exist_ok=True)
        if lasting:
            self._lasting.add(folder)
        return folder

    def size_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("*/*"))

    def prune(self) -> None:
        """Keep only the lasting entries that this job used."""
        for folder in set(self.folder.glob("*")) - self._lasting:
            shutil.rmtree(folder, ignore_errors=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def versions() -> dict[str, str]:
    """Of all that results depend on."""
    return {name: version(name) for name in ("headscarp", *_LIBRARIES)}


@cache
def _code() -> str:
    """An upgrade, or an edit of the source, may change any result."""
    source = b"".join(file.read_bytes() for file in sorted(Path(__file__).parents[2].rglob("*.py")))
    return repr((hashlib.sha256(source).hexdigest(), versions()))
