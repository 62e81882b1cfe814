"""Read a table as people save it: any separator or encoding, with titles above it and empty rows inside."""

import csv
import io
import json
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from headscarp.core.errors import DataError, OutputError, listed
from headscarp.core.notes import Notes
from headscarp.io.labels import codes_of
from headscarp.io.source import Source
from headscarp.io.text import decode

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
MAX_BYTES, MAX_COLUMNS, MAX_SHEET_CELLS = 2 << 30, 20_000, 50_000_000
_TEXT_TABLES = {".csv", ".tsv", ".txt", ".tab", ".dat"}
_TOTALS = {"total", "totals", "grandtotal", "subtotal", "合計", "總計", "總和", "小計", "合计", "总计"}
_SUMMARIES = {"sum", "summe", "mean", "average", "平均"}
_SEPARATORS = ",;\t|"
_CELLS_AT_ONCE = 8_000_000
_ROWS_SEARCHED = 100  # for the header


def is_table(source: Source) -> bool:
    """Whether a file is a table, and not a raster or vector file.

    Parameters
    ----------
    source : Source
        The file.

    Returns
    -------
    bool
        True for delimited text and workbooks, by their suffix, and for a JSON list of rows.
    """
    if source.path.suffix.lower() == ".json" and source.path.is_file():  # a list of rows, unlike GeoJSON
        with source.path.open("rb") as file:
            before_first_object = file.read(100).partition(b"{")[0]
        return b"[" in before_first_object
    return source.path.suffix.lower() in WORKBOOKS | _TEXT_TABLES


def plain(name: object) -> str:
    """A name without case, accents, spacing or punctuation, for comparing with others.

    Parameters
    ----------
    name : object
        Such as a column's.

    Returns
    -------
    str
        Its letters and digits.

    Examples
    --------
    >>> plain(" Précip. (mm) ")
    'precipmm'
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", str(name)).casefold())


def find_column(columns: Iterable[str], usual: Sequence[str]) -> str | None:
    """The column with the earliest of some usual names, with or without a unit in brackets.

    Parameters
    ----------
    columns : iterable of str
        A table's names.
    usual : sequence of str
        Names as `plain` gives them, the most preferred first.

    Returns
    -------
    str or None
        The table's own spelling, or None if no column matches.

    Examples
    --------
    >>> find_column(["Station", "Rain (mm)"], ["precipitation", "rain"])
    'Rain (mm)'
    """
    columns = list(columns)
    known = {plain(re.sub(r"[(\[].*", "", name)): name for name in reversed(columns)}
    known |= {plain(name): name for name in reversed(columns)}
    return next((known[name] for name in usual if name in known), None)


def _require_small(source: Source) -> None:
    if source.path.is_dir():
        raise DataError(f"{source.path} is a folder.\nName a file, or several with a wildcard: {source.path / '*.csv'}")
    if source.path.stat().st_size > MAX_BYTES:
        raise DataError(f"{source.name} is larger than the {MAX_BYTES >> 30} GiB allowed for a table. Split it.")


def read_text(source: Source, notes: Notes | None = None) -> str:
    """Read a whole text file, in its stated or detected encoding.

    Parameters
    ----------
    source : Source
        The file.
    notes : Notes, optional
        Receives the name of a guessed encoding.

    Returns
    -------
    str
        Without any byte-order mark.

    Raises
    ------
    DataError
        If it is a folder, is too large, or is not text in that encoding.
    """
    _require_small(source)
    return decode(source.path.read_bytes(), source, notes)


def read_table(
    source: Source, expected: Collection[str] = (), text: str | None = None, notes: Notes | None = None
) -> pd.DataFrame:
    """Read delimited text, a workbook's sheet or a JSON list of rows, with every cell as trimmed text.

    Titles above the header, repeats of the header, empty rows and rows of totals are left out.

    Parameters
    ----------
    source : Source
        The file.
    expected : collection of str, optional
        Names, as `plain` gives them, that mark the header and the sheet.
    text : str, optional
        The file's text, if it has been read already.
    notes : Notes, optional
        Receives what was assumed or left out.

    Returns
    -------
    pandas.DataFrame
        Categorical columns, indexed by row number from 1, with the separator in ``attrs["separator"]``. A table of
        numbers alone has no header, and its columns are called "1", "2" and so on.

    Raises
    ------
    DataError
        If the file is missing, empty, too large or irregular, or the choice of sheet is missing or wrong.
    """
    source.require()
    separator = ""
    if source.path.suffix.lower() in WORKBOOKS:
        cells = _all_trimmed(_read_sheet(source, expected))
    elif source.path.suffix.lower() == ".json":
        cells = _all_trimmed(_json_rows(text or read_text(source, notes), source))
    else:
        cells, separator = _split_text(text or read_text(source, notes), source)
    cells = cells.set_axis(cells.index + 1)
    empty_row = [""] * cells.shape[1]
    cells = _without_rows(cells, empty_row)
    if cells.empty:
        raise DataError(f"{source.name} is empty.")
    header = _header_position(cells.head(_ROWS_SEARCHED).to_numpy().tolist(), expected)
    names = cells.iloc[header].tolist()
    if pd.to_numeric(pd.Series(names), errors="coerce").notna().all():
        table = cells.iloc[header:].set_axis([str(number) for number in range(1, len(names) + 1)], axis=1)
    else:
        table = _named(cells.iloc[header + 1 :], names, source)
    if totals := _total_rows(table):
        table = table.drop(totals)
        if notes is not None:
            notes.tally("left out", source.name, len(totals), "row", f"of totals (row {listed(totals, 5)})")
    table.attrs = {"separator": separator}
    return table


def _total_rows(table: pd.DataFrame) -> list[int]:
    """Rows whose first filled cell is a word such as Total. One that could be a name counts only once, at the end."""
    words = pd.Series(dtype=str)  # by position in the table
    is_first = np.ones(len(table), bool)  # whether the row's cells so far are empty
    for name in table.columns[:3]:
        codes, texts = table[name].array.codes, table[name].cat.categories
        keys = texts.str.casefold().str.replace(r"[\s:\uff1a]", "", regex=True)
        found = np.flatnonzero(is_first & keys.isin(_TOTALS | _SUMMARIES)[codes])
        words = pd.concat([words, pd.Series(keys[codes[found]], found)]).sort_index()
        is_first &= (texts == "")[codes]
    is_last = words.index == np.arange(len(table) - len(words), len(table))
    is_single = ~words.duplicated(keep=False)
    rows = words.index[words.isin(_TOTALS) | (is_last & is_single)]
    return list(table.index[rows]) if len(rows) < len(table) / 2 else []


def _all_trimmed(cells: pd.DataFrame) -> pd.DataFrame:
    """Unlike DataFrame.apply, this copes with an empty table."""
    return pd.DataFrame({place: _trimmed(cells[place]) for place in cells}, cells.index)


def _trimmed(column: pd.Series) -> pd.Categorical:
    """Long tables repeat few values, so each distinct one is handled once."""
    rows, distinct = codes_of(column)
    codes, texts = pd.factorize(pd.Index([*distinct.astype(str), ""]).str.strip())
    smallest_signed_type = np.min_scalar_type(-len(codes))
    return pd.Categorical.from_codes(codes.astype(smallest_signed_type)[rows], texts, validate=False)


def _without_rows(cells: pd.DataFrame, texts: Sequence[str]) -> pd.DataFrame:
    """Without the rows that are just these cells."""
    rows = np.arange(len(cells))
    for place, text in zip(cells, texts, strict=True):
        rows = rows[cells[place].array[rows] == text] if rows.size else rows
    return cells.drop(cells.index[rows]) if rows.size else cells


def _read_sheet(source: Source, expected: Collection[str]) -> pd.DataFrame:
    _require_small(source)
    try:
        _require_small_sheets(source)
        sheets = pd.read_excel(source.path, None, header=None, dtype=str, na_filter=False, engine="calamine")
    except (CalamineError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"{source.name} cannot be read as a workbook: {error}\nSave it again.") from None
    filled = [name for name, cells in sheets.items() if not cells.empty]
    likely = [name for name in filled if _matches(sheets[name].head(_ROWS_SEARCHED).to_numpy().ravel(), expected) > 1]
    chosen = [source.layer] if source.layer else likely or filled or list(sheets)[:1]
    if len(chosen) != 1 or chosen[0] not in sheets:
        raise DataError(f"{source.name} has the sheets {listed(sheets)}.\nChoose one with {source.setting('layer')}.")
    return sheets[chosen[0]]


def _require_small_sheets(source: Source) -> None:
    """A sheet is unpacked as one block, so a stray value in a far corner would fill the memory."""
    if not zipfile.is_zipfile(source.path):
        return
    with zipfile.ZipFile(source.path) as book:
        if sum(part.file_size for part in book.infolist()) > MAX_BYTES:
            raise DataError(
                f"{source.name} unpacks to more than the {MAX_BYTES >> 30} GiB allowed for a table. Split it."
            )
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/")):
            cells = re.findall(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>', book.read(name)) or [(b"A", b"1")]
            _, column = max((len(letters), letters) for letters, _ in cells)
            row = max(int(digits) for _, digits in cells)
            if row * _column_number(column) > MAX_SHEET_CELLS:
                raise DataError(
                    f"{source.name} has a sheet that reaches to {column.decode()}{row}; the limit is "
                    f"{MAX_SHEET_CELLS:,} cells.\n"
                    "Clear any stray value, or save the table as CSV."
                )


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _json_rows(text: str, source: Source) -> pd.DataFrame:
    try:
        rows = pd.DataFrame(json.loads(text), dtype=object).fillna("").astype(str)
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(f"{source.name} is not a JSON list of rows: {error}") from None
    return pd.DataFrame([rows.columns, *rows.to_numpy()])


def _split_text(text: str, source: Source) -> tuple[pd.DataFrame, str]:
    lines = [line for line in text[:1_000_000].splitlines()[: 10 * _ROWS_SEARCHED] if line.strip()]
    if not lines:
        raise DataError(f"{source.name} is empty.")
    try:
        widths = {
            mark: [len(row) for row in islice(csv.reader(lines, delimiter=mark), _ROWS_SEARCHED)]
            for mark in _SEPARATORS
        }
        separator = max(_SEPARATORS, key=lambda mark: (_agreement(widths[mark]), mark != ","))
        width = max(widths[separator])
        if not _agreement(widths[separator]):
            separator = r"\s+"
            width = max(len(line.split()) for line in lines)
        if width > MAX_COLUMNS:
            raise DataError(
                f"{source.name} has over {MAX_COLUMNS:,} columns.\nGive it a row for each reading or place."
            )
        return read_fields(text, separator, width), separator
    except (csv.Error, ValueError) as error:
        raise DataError(
            f"{source.name} is not a regular table: {str(error).strip()}\n"
            "Look for a stray separator or an unclosed quotation mark there."
        ) from None


def read_fields(text: str, separator: str, width: int) -> pd.DataFrame:
    """Split lines into rows of trimmed text.

    Asked for categories itself, pandas would turn the id 007 into 7.

    Parameters
    ----------
    text : str
        Lines, none of which is taken for a header.
    separator : str
        One character, or the pattern for any spacing.
    width : int
        The number of columns. Shorter lines are filled with empty text.

    Returns
    -------
    pandas.DataFrame
        Categorical columns and a row for each line, both numbered from 0.

    Raises
    ------
    ValueError
        If a line has more cells than `width`.
    """
    options = {
        "dtype": object,
        "na_filter": False,
        "skip_blank_lines": False,
        "skipinitialspace": True,
    }
    chunks = pd.read_csv(
        io.BytesIO(text.encode()), sep=separator, names=range(width), chunksize=_CELLS_AT_ONCE // width + 1, **options
    )
    parts = []
    for chunk in chunks:
        if not isinstance(chunk.index, pd.RangeIndex):  # pandas takes a first row's extra cells for an index
            raise ValueError(f"its first row has more than {width} cells")
        parts.append([_trimmed(chunk[place]) for place in chunk])
    columns = [pd.api.types.union_categoricals(pieces) for pieces in zip(*parts, strict=True)]
    return pd.DataFrame(dict(enumerate(columns)))


def _agreement(widths: list[int]) -> int:
    """How many rows a separator splits into the same number of cells."""
    return max(Counter(width for width in widths if width > 1).values(), default=0)


def _matches(row: Iterable[str], expected: Collection[str]) -> int:
    """How many cells of a row have an expected name."""
    return len({find_column([cell], list(expected)) for cell in row if cell} - {None})


def _header_position(rows: list[list[str]], expected: Collection[str]) -> int:
    """Among the rows that are nearly as full as any, the first with the most expected names."""
    filled = [sum(map(bool, row)) for row in rows]
    most = max(filled)
    enough = min(max(2, most / 2), most)
    full = [position for position, count in enumerate(filled) if count >= enough]
    return max(full, key=lambda position: (min(_matches(rows[position], expected), 2), -position))


def _named(cells: pd.DataFrame, names: list[str], source: Source) -> pd.DataFrame:
    """Name the columns, dropping empty ones and any repeats of the header."""
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise DataError(f"{source.name} has more than one column called {listed(repeated)}.\nRename or remove one.")
    cells = _without_rows(cells, names)
    used = [bool(name) or (cells[column] != "").any() for name, column in zip(names, cells, strict=True)]
    last_used = max(position for position, is_used in enumerate(used) if is_used)
    if not names[last_used]:
        row = cells.index[cells.loc[:, used].iloc[:, -1] != ""][0]
        raise DataError(
            f"{source.name} has more cells in row {row} than names in its header.\n"
            "Name that column, or put quotation marks round a value that holds the separator."
        )
    names = [name or f"column {position}" for position, name in enumerate(names, 1)]
    return cells.set_axis(names, axis=1).loc[:, used]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table as UTF-8 CSV that a spreadsheet opens safely.

    Text that a spreadsheet would run as a formula gets an apostrophe before it.

    Parameters
    ----------
    table : pandas.DataFrame
        Its index is left out, and its times are written to the minute.
    path : pathlib.Path
        The file to write.

    Raises
    ------
    OutputError
        If the path has a workbook's suffix.
    """
    if path.suffix.lower() in WORKBOOKS:
        raise OutputError(f"{path.name} would hold CSV text.\nGive it a name that ends in .csv.")

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in {"=", "+", "-", "@"} else value

    texts = table.select_dtypes(exclude=["number", "bool", "datetime"]).astype(object).map(inert)
    table = table.assign(**texts).rename(columns=inert)
    is_ascii = "".join(map(str, texts.to_numpy().ravel())).isascii()
    table.to_csv(
        path,
        index=False,
        date_format="%Y-%m-%d %H:%M",
        lineterminator="\n",
        encoding="utf-8" if is_ascii else "utf-8-sig",  # Excel needs a byte-order mark to take it for UTF-8
    )
