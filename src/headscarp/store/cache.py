"""Folders of tiles that outlast a job, each named by a hash of all that it depends on."""

import hashlib
import shutil
from functools import cache
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "rasterio", "pandas", "pyogrio", "shapely", "pyproj")


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder, self._lasting = folder, set[Path]()

    def entry(self, key: object, lasting: bool) -> Path:
        """One that is not `lasting` serves only to resume a job that was cut short."""
        folder = self.folder / hashlib.sha256(repr((key, _code())).encode()).hexdigest()[:24]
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


@cache
def _code() -> str:
    """An upgrade, or an edit of the source, may change any result."""
    source = b"".join(file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py")))
    return repr((hashlib.sha256(source).hexdigest(), *map(version, _LIBRARIES)))
