"""Tell whether anything that a source is read from has changed."""

import glob
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import rasterio
from rasterio.errors import RasterioError

from headscarp.core.tasks import Memo, run_tasks
from headscarp.io.source import Source


def fingerprint(source: Source, digests: Memo[Path, str]) -> str:
    """Its settings and the contents of its files, side files and mosaic tiles. A remote one never matches."""
    files = set()
    for file in (*source.files(), *mosaic_tiles(source.path)):
        parts = _parts(file)
        if not file.is_file() or (file.suffix.lower() == ".vrt" and not parts):
            return uuid4().hex
        namesakes = file.parent.glob(f"{glob.escape(file.stem)}.*")  # GDAL lists side files only for a raster
        files |= {file, *(parts or (other for other in namesakes if other.is_file() and other.suffix != ".toml"))}
    names, hashes = [file.name for file in sorted(files)], run_tasks(digests.__getitem__, sorted(files), "Hashing")
    return repr((replace(source, path=Path(source.name), section=None), names, hashes))


def mosaic_tiles(path: Path) -> list[Path]:
    """The files behind a virtual raster, and behind any among those."""
    found, pending = {path.resolve()}, [path]
    for mosaic in pending:
        for part in _parts(mosaic) if mosaic.suffix.lower() == ".vrt" else ():
            is_side_file = part.name.startswith(f"{mosaic.name}.")  # such as the pyramids that a GIS builds
            pending += [part] * (part.resolve() not in found and not is_side_file)
            found.add(part.resolve())
    return pending[1:]


def _parts(file: Path) -> list[Path]:
    with suppress(RasterioError), warnings.catch_warnings(action="ignore"), rasterio.open(file) as dataset:
        return [Path(name) for name in dataset.files]
    return []
