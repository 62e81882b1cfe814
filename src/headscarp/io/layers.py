"""Read the layers of a vector file, however it was packed, named or encoded."""

import re
import shutil
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import geopandas as gpd
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from headscarp.core.errors import DataError, listed
from headscarp.core.notes import Notes
from headscarp.io.source import SHAPEFILE_PARTS, Source
from headscarp.io.tables import decoded

ALL_LAYERS = "*"
MAX_FEATURES, MAX_UNPACKED_BYTES = 20_000_000, 16 << 30
_MARKS = "[!;]"
_UNSTATED_LANGUAGES = b"\x00\x57"  # in a .dbf's header: none, and "whatever this computer uses"
_DAMAGE = (
    DataSourceError,
    DataLayerError,
    ShapelyError,
    UnicodeError,
    LookupError,
    RuntimeError,
    EOFError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_layer(source: Source, notes: Notes | None, needs_shapes: bool = True) -> gpd.GeoDataFrame:
    """The only layer, or the chosen one. ALL_LAYERS gives them together, with each row's `layer`."""
    try:
        # GDAL remarks on invalid shapes, which `place` repairs and counts.
        with warnings.catch_warnings(action="ignore"), openable(source) as path:
            names = [name for name, shape_type in pyogrio.list_layers(path) if shape_type or not needs_shapes]
            parts = {name: _read(path, name, source, notes) for name in _chosen(path, names, source)}
    except _DAMAGE as error:
        raise DataError(
            f"{source.name} cannot be read as a vector file: {error}\n"
            "It may be damaged, or a shapefile may lack its .shx or .dbf. Copy or export it again."
        ) from None
    features, *others = parts.values()
    if source.layer == ALL_LAYERS:
        if any(other.crs != features.crs for other in others):
            raise DataError(f"The layers of {source.name} differ in CRS.\nChoose one with {source.setting('layer')}.")
        features = pd.concat([part.assign(layer=name) for name, part in parts.items()], ignore_index=True)
    return features.set_axis(features.index + 1)


def _chosen(path: Path, names: list[str], source: Source) -> list[str]:
    if not names:
        raise DataError(
            f"{source.name} holds no points, lines or polygons.\n"
            "Export them to it; or, if it is a zipped table, unpack it."
        )
    chosen = [name for name in names if source.layer in (name, None, ALL_LAYERS)]
    counts = {name: pyogrio.read_info(path, layer=name)["features"] for name in chosen}
    chosen = [name for name, count in counts.items() if count] or chosen[:1]  # Google Earth leaves empty folders
    if len(chosen) != 1 and source.layer != ALL_LAYERS:
        raise DataError(
            f"{source.name} has the layers {listed(chosen or names)}.\n"
            f'Choose one with {source.setting("layer")}, or all of them with "{ALL_LAYERS}".'
        )
    if sum(counts.values()) > MAX_FEATURES:
        raise DataError(f"{source.name} has more than {MAX_FEATURES:,} shapes.\nClip it to the region.")
    return chosen


def _read(path: Path, layer: str, source: Source, notes: Notes | None) -> gpd.GeoDataFrame:
    table = (path / f"{layer}.dbf") if path.is_dir() else path.with_suffix(".dbf")
    encoding = source.encoding or (
        _encoding_of(table, source, notes) if path.is_dir() or path.suffix in SHAPEFILE_PARTS else None
    )
    return pyogrio.read_dataframe(path, layer=layer, encoding=encoding, force_2d=True, on_invalid="fix")


def _encoding_of(table: Path, source: Source, notes: Notes | None) -> str | None:
    """Of a shapefile that states none, which GDAL would take for Latin-1."""
    if not table.is_file() or table.with_suffix(".cpg").is_file():
        return None
    with table.open("rb") as file:
        content = file.read(64 << 20)
    start, width = (int.from_bytes(content[place : place + 2], "little") for place in (8, 10))
    names = [content[place : place + 11] for place in range(32, start - 32, 32)]
    rows = content[start : len(content) - (len(content) - start) % max(width, 1)]
    text = b" ".join(b" ".join([*names, rows]).replace(b"\0", b" ").split())
    if text.isascii() or content[29:30] not in _UNSTATED_LANGUAGES:
        return None
    with suppress(DataError):  # a remark that nobody needs must not stop a study
        return decoded(text, source, notes).encoding.replace("utf_8", "UTF-8")
    return None


def plain_name(path: Path) -> str:
    """Without the marks that pyogrio takes for parts of an address. It would open another file for a path with one."""
    return re.sub(_MARKS, "_", path.stem) + path.suffix.lower()


def has_marks(path: Path) -> bool:
    return bool(re.search(_MARKS, str(path)))


@contextmanager
def openable(source: Source) -> Iterator[Path]:
    """The file itself, or a tidy copy: GDAL does not look in a zip's folders, and minds the case of side files."""
    path, files = source.path, source.files()
    is_zip, is_tidy = path.suffix.lower() == ".zip", all(file.name == path.stem + file.suffix.lower() for file in files)
    if not (is_zip or has_marks(path) or (path.suffix.lower() == ".shp" and not is_tidy)):
        yield path
        return
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, plain_name(path))
        if is_zip and _unpack_shapefiles(source, Path(scratch)):
            copy = Path(scratch)
        elif path.is_dir():
            shutil.copytree(path, copy)
        else:
            for file in files:
                shutil.copyfile(file, copy.with_suffix(file.suffix.lower()))
        yield copy


def _unpack_shapefiles(source: Source, folder: Path) -> bool:
    """Side by side, whatever folders they were in. Returns whether there were any."""
    with zipfile.ZipFile(source.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise DataError(
                f"{source.name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB.\nClip it to the region."
            )
        members = {PurePosixPath(name.replace("\\", "/")): name for name in archive.namelist()}
        stems = [name.stem for name in members if name.suffix.lower() == ".shp" and not name.name.startswith(".")]
        by_case = {stem.casefold(): stem.replace(":", "_") for stem in stems}
        if len(by_case) < len(stems):
            raise DataError(f"{source.name} holds several shapefiles of one name.\nUnpack it, and name the right one.")
        for name, member in members.items():
            if name.stem.casefold() in by_case and name.suffix.lower() in SHAPEFILE_PARTS:
                target = folder / (by_case[name.stem.casefold()] + name.suffix.lower())
                with archive.open(member) as packed, target.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    return bool(stems)
