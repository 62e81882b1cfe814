"""Tell by its content whether a result has been edited since it was written."""

import hashlib
import marshal
import sqlite3
from contextlib import closing
from pathlib import Path

from headscarp.core.store.cache import sha256

_SQLITE = b"SQLite format 3\0"
# Indexes, counts and statistics, which a GIS may rebuild when it opens a GeoPackage.
_DERIVED_TABLES = ("rtree_", "sqlite_", "gpkg_ogr_contents", "gpkg_extensions")
_ROWS_AT_A_TIME = 1000


def content_digest(path: Path) -> str:
    """Hash what a file holds.

    A GIS changes the bytes of a GeoPackage merely by opening it, so that is hashed by the rows of its tables.

    Parameters
    ----------
    path : Path
        The file.

    Returns
    -------
    str
        A SHA-256 digest, in hexadecimal.
    """
    with path.open("rb") as file:
        is_database = file.read(len(_SQLITE)) == _SQLITE
    try:
        return _digest_of_tables(path) if is_database else sha256(path)
    except sqlite3.Error:
        return sha256(path)


def is_unedited(path: Path, *digests: str) -> bool:
    """Tell whether a file still holds what was written to it.

    Parameters
    ----------
    path : Path
        The file.
    *digests : str
        From `content_digest`. Any one of them will do.

    Returns
    -------
    bool
    """
    return path.is_file() and not has_pending_edits(path) and content_digest(path) in digests


def has_pending_edits(path: Path) -> bool:
    """Tell whether a GeoPackage has a journal beside it, where a GIS keeps edits until it closes the file.

    Parameters
    ----------
    path : Path
        Any file.

    Returns
    -------
    bool
    """
    journals = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
    return any(journal.is_file() and journal.stat().st_size for journal in journals)


def kept_by_a_gis(path: Path) -> list[Path]:
    """List the statistics and pyramids that a GIS keeps beside a file, and would show for the one that replaces it.

    Parameters
    ----------
    path : Path
        Any file.

    Returns
    -------
    list of Path
        Those that exist.
    """
    return [file for suffix in (".aux.xml", ".ovr") if (file := path.with_name(path.name + suffix)).exists()]


def _digest_of_tables(path: Path) -> str:
    digest = hashlib.sha256()
    # Opened as immutable, it is neither locked nor given a journal.
    address = f"{path.absolute().as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        listing = "SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
        for name, kind, definition in database.execute(listing).fetchall():
            if name.startswith(_DERIVED_TABLES):
                continue
            digest.update(definition.encode())
            if kind == "view":
                continue
            # A GIS may refresh a layer's extent and time of change.
            columns = "table_name, identifier, description, srs_id" if name == "gpkg_contents" else "*"
            quoted = name.replace('"', '""')
            rows = database.execute(f'SELECT {columns} FROM "{quoted}" NOT INDEXED')
            while batch := rows.fetchmany(_ROWS_AT_A_TIME):
                digest.update(marshal.dumps(batch, 2))  # later versions give equal values different bytes
    return digest.hexdigest()
