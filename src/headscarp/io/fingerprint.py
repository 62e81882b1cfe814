"""Tell whether anything that a source is read from has changed."""

import glob
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import rasterio
from rasterio.errors import RasterioError

from headscarp.io.source import Source, sha256


def fingerprint(source: Source) -> str:
    """Its settings and the contents of its files, side files and mosaic tiles. A remote one never matches."""
    files, pending = set(), list(source.files())
    while pending:
        if (file := pending.pop()) in files:
            continue
        parts = _parts(file)
        if not file.is_file() or (file.suffix.lower() == ".vrt" and not parts):
            return uuid4().hex
        files.add(file)
        namesakes = file.parent.glob(f"{glob.escape(file.stem)}.*")  # GDAL lists side files only for a raster
        pending += parts or [other for other in namesakes if other.is_file() and other.suffix != ".toml"]
    return repr((replace(source, path=Path(source.name), section=None), [(f.name, sha256(f)) for f in sorted(files)]))


def _parts(file: Path) -> list[Path]:
    with suppress(RasterioError), warnings.catch_warnings(action="ignore"), rasterio.open(file) as dataset:
        return [Path(name) for name in dataset.files]
    return []
