"""A file to read, with what the user said about it and where they can say more."""

import glob
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from headscarp.core.errors import DataError, StudyError, listed, suggestion

_INLINE: dict[str, Callable[[str], object]] = dict.fromkeys(("assume_crs", "layer", "encoding", "x", "y"), str) | {
    "band": int,
    "day_first": lambda text: text.lower() == "true",
}
SHAPEFILE_PARTS = {".shp", ".shx", ".dbf", ".prj", ".cpg"}


@dataclass(frozen=True)
class Source:
    path: Path
    section: str | None = None  # such as "[inventory] in study.toml"; None for a file given as an argument
    assume_crs: str | None = None
    layer: str | None = None  # of a vector file, or a workbook's sheet
    band: int | None = None
    encoding: str | None = None
    x: str | None = None
    y: str | None = None
    day_first: bool | None = None
    inline: bool = False  # its settings go after its path; see `parse_source`

    @property
    def name(self) -> str:
        return self.path.name

    def setting(self, key: str) -> str:
        """How to name one of this file's settings in a message."""
        if self.section:
            return f"`{key}` under {self.section}"
        return f"{self.name}::{key}=..." if self.inline else f"`{key}=`"

    def require(self) -> None:
        if not self.path.exists():
            near = suggestion(self.name, (file.name for file in self.path.parent.glob("*")))
            where = f"\nCorrect the path under {self.section}; it is relative to that file." if self.section else ""
            raise DataError(f"There is no file {self.path}.{near}{where}")

    def field(self, wanted: str, fields: Iterable[str], key: str) -> str:
        """The file's own spelling of a field's name."""
        names = [name for name in fields if name != "geometry"]
        alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        if wanted in names or len(alike) == 1:
            return wanted if wanted in names else alike[0]
        raise DataError(
            f'{self.name} has no field "{wanted}". Its fields: {listed(names, 30) or "none"}.\nSet {self.setting(key)}.'
        )

    def files(self) -> list[Path]:
        """All the files that hold this source's data."""
        if self.path.is_dir():
            return sorted(file for file in self.path.rglob("*") if file.is_file())
        if self.path.suffix.lower() != ".shp":
            return [self.path]
        parts = [file for file in self.path.parent.iterdir() if file.suffix.lower() in SHAPEFILE_PARTS]
        alike = sorted(
            (file for file in parts if file.stem.casefold() == self.path.stem.casefold()),
            key=lambda file: file.stem == self.path.stem,
        )
        return sorted({file.suffix.lower(): file for file in alike}.values())  # of each kind, the best match


def parse_source(text: str | Path) -> Source:
    """A file that a command has no options for. Its settings may follow its path.

    >>> parse_source("assets.gpkg::layer=roads").layer
    'roads'
    """
    path, *pairs = str(text).split("::")
    settings: dict[str, Any] = {}
    for key, _, value in (pair.partition("=") for pair in pairs):
        if key not in _INLINE or not value or (key == "band" and not value.isdigit()):
            raise StudyError(f"{text} has a setting that is not one of {listed(f'::{name}=...' for name in _INLINE)}.")
        settings[key] = _INLINE[key](value)
    return Source(Path(path), inline=True, **settings)


def expand(source: Source) -> list[Source]:
    """The files that a path with wildcards stands for, in order of name."""
    if source.path.exists() or not glob.has_magic(str(source.path)):
        return [source]
    fixed = next(folder for folder in source.path.parents if folder.is_dir())
    found = sorted(fixed.glob(str(source.path.relative_to(fixed))))
    found = [file for file in found if not file.name.startswith((".", "~$"))]  # left by macOS and by an open Excel
    if not found:
        raise DataError(
            f"No file matches {source.path}.\nCorrect the path{f' under {source.section}' if source.section else ''}."
        )
    return [replace(source, path=file) for file in found]
