"""The Central Weather Administration's `auto_hr` text and CODiS downloads. Hours run from 1 to 24, by their end."""

import re
import unicodedata

import numpy as np
import pandas as pd

from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.io.tables import plain, read_fields
from headscarp.rain.formats.amounts import parse_amounts
from headscarp.rain.formats.clock import intervals
from headscarp.rain.records import Readings, Records

CODIS_CORNERS = {"日時", "日月"}
_AUTO_HR_ROW = re.compile(r"^[ \t]*[0-9A-Z]{6}[ \t]+\d{10}([ \t]+\S+){2,}[ \t]*\r?$", re.MULTILINE)
_AUTO_HR_HEADER = re.compile(r"^#\s*(stno\s.*)", re.MULTILINE | re.IGNORECASE)
_RAIN_FIELD = {9: 7, 20: 9}  # by the number of fields, in files without their header
_CODIS_NAME = re.compile(r"([0-9A-Z]{6})-(\d{4})(?:-(\d\d))?-(\w+)-(?:hour|day)", re.IGNORECASE)


def is_auto_hr(text: str) -> bool:
    row = _AUTO_HR_ROW.search(text, 0, 50_000)
    return bool(row) and all(line.strip()[:1] in "*#" for line in text[: row.start() if row else 0].splitlines())


def read_auto_hr(text: str, records: Records, local_zone: str | None, notes: Notes) -> Readings:
    source, header, first = records.source, _AUTO_HR_HEADER.search(text), _AUTO_HR_ROW.search(text)
    names = header[1].upper().split() if header else []
    width = len(names or (first[0].split() if first else ()))
    field = names.index("PP01") if "PP01" in names else None if names else _RAIN_FIELD.get(width)
    if field is None:
        raise DataError(
            f"{source.name} looks like auto_hr text, but it is not clear which of its {width} fields is rain.\n"
            'Give it the header line "# stno yyyymmddhh ...", with PP01 for rain.'
        )
    rows = re.sub(r"(?m)^[*#].*", "", text)
    rows = re.sub(r"(?<=\d)-", " -", rows)  # a long code can fill its field and touch the one before
    try:
        fields = read_fields(rows.strip(), r"\s+", width)
    except ValueError as error:
        raise DataError(f"{source.name} mixes layouts: {str(error).strip()}\nKeep each in its own file.") from None
    fields = fields[fields[0] != ""]
    whole = fields[width - 1] != ""
    notes.tally("left out", source.name, (~whole).sum(), "line", f"with fewer than {width} fields")
    fields = fields[whole]
    mm, state = parse_amounts(fields[field], "mm", records, notes)
    return Readings(intervals(fields[0], fields[1], mm, state, records, local_zone, notes))


def is_codis(table: pd.DataFrame) -> bool:
    return plain(table.columns[0]) in CODIS_CORNERS


def read_codis(table: pd.DataFrame, records: Records, local_zone: str | None, notes: Notes) -> Readings:
    """Days down the side, and hours or months across. Totals, and days that the month lacks, are no readings."""
    source, hourly = records.source, plain(table.columns[0]) == "日時"
    named = _CODIS_NAME.search(source.name)
    if not named or bool(named[3]) != hourly:
        raise DataError(
            f"{source.name} is a CODiS download, whose station and month are only in the file's name.\n"
            "Restore that name, as in C1D410-2024-07-Precipitation-hour.csv or C1D410-2024-Precipitation-day.csv."
        )
    if named[4].lower() != "precipitation":
        raise DataError(f"{source.name} holds {named[4]}, not rain.\nLeave it out of the records.")
    cells = table.astype(str).melt(table.columns[0], var_name="across", value_name="rain")
    day, across = (
        pd.to_numeric(cells.iloc[:, side].map(lambda text: unicodedata.normalize("NFKC", text)), errors="coerce")
        for side in (0, 1)
    )
    month = np.full(len(cells), int(named[3])) if hourly else across
    days = pd.to_datetime({"year": np.full(len(cells), int(named[2])), "month": month, "day": day}, errors="coerce")
    real = days.notna() & across.notna()
    times = days[real] + pd.to_timedelta(across[real] * hourly, "h")
    mm, state = parse_amounts(cells["rain"][real], "mm", records, notes)
    return Readings(intervals(pd.Series(named[1].upper(), times.index), times, mm, state, records, local_zone, notes))
