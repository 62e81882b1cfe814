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
    """A folder with one subfolder, or entry, for each stored result.

    Parameters
    ----------
    folder : Path
        Where this job's entries are kept.
    parent : Path, optional
        The parent cache: another run's, which is read only. Its finished entries are used where they lie.
    """

    def __init__(self, folder: Path, parent: Path | None = None) -> None:
        self.folder = folder
        self._parent = parent
        self._lasting: set[Path] = set()

    def path_of(self, key: object) -> Path:
        """Where an entry belongs in this cache, whether or not it exists.

        Parameters
        ----------
        key : object
            All that the entry depends on, with a `repr` that is the same in every run.

        Returns
        -------
        Path
            Named by a hash of the key, Headscarp's source code and the libraries' versions.
        """
        digest = hashlib.sha256(repr((key, _software_fingerprint())).encode()).hexdigest()
        return self.folder / digest[:24]

    def entry(self, key: object, lasting: bool, is_finished: Callable[[Path], bool]) -> Path:
        """Find an entry's folder, or make it.

        Parameters
        ----------
        key : object
            All that the entry depends on, with a `repr` that is the same in every run.
        lasting : bool
            Whether `prune` keeps it. One that is not lasting serves only to resume a job that was cut short.
        is_finished : callable
            Tells whether a folder of the parent cache holds the whole result.

        Returns
        -------
        Path
            The parent cache's folder if that is finished. Otherwise this cache's, which may be empty or partly filled.
        """
        folder = self.path_of(key)
        if self._parent and is_finished(self._parent / folder.name):
            return self._parent / folder.name
        folder.mkdir(parents=True, exist_ok=True)
        if lasting:
            self._lasting.add(folder)
        return folder

    def size_bytes(self) -> int:
        """The disk space that the entries take.

        Returns
        -------
        int
            In bytes, without the parent cache.
        """
        return sum(file.stat().st_size for file in self.folder.glob("*/*"))

    def prune(self) -> None:
        """Keep only the lasting entries that this job used."""
        for folder in set(self.folder.glob("*")) - self._lasting:
            shutil.rmtree(folder, ignore_errors=True)


def sha256(path: Path) -> str:
    """Hash a file's contents.

    Parameters
    ----------
    path : Path
        The file.

    Returns
    -------
    str
        Its SHA-256 digest, in hexadecimal.
    """
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def versions() -> dict[str, str]:
    """The versions of Headscarp and of all the libraries that results depend on.

    Returns
    -------
    dict of str to str
        By the name of the distribution.
    """
    return {name: version(name) for name in ("headscarp", *_LIBRARIES)}


@cache
def _software_fingerprint() -> str:
    """A fingerprint of the software, since an upgrade or an edit of the source may change any result."""
    package = Path(__file__).parents[2]
    source = b"".join(file.read_bytes() for file in sorted(package.rglob("*.py")))
    return repr((hashlib.sha256(source).hexdigest(), versions()))
