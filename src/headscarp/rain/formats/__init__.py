"""The layouts that gauge records come in. Each is reduced to the same `Readings`."""

from headscarp.core.notes import Notes
from headscarp.io.tables import WORKBOOKS, read_table, read_text
from headscarp.rain.formats import noaa, tables, taiwan
from headscarp.rain.records import Readings, Records


def read_records(records: Records, local_timezone: str | None, notes: Notes) -> Readings:
    """Read one file of gauge records, in whichever layout it has.

    Parameters
    ----------
    records : Records
        The file and its settings.
    local_timezone : str or None
        The zone to whose standard time the readings are converted; None for the file's own.
    notes : Notes
        Told what was assumed and left out.

    Returns
    -------
    Readings
    """
    source = records.source
    source.require()
    text = None if source.path.suffix.lower() in WORKBOOKS else read_text(source, notes)
    if text and taiwan.is_auto_hr(text):
        return taiwan.read_auto_hr(text, records, local_timezone, notes)
    table = read_table(source, tables.header_names(records) | taiwan.CODIS_CORNERS, text, notes)
    if taiwan.is_codis(table):
        return taiwan.read_codis(table, records, local_timezone, notes)
    if noaa.is_noaa(table):
        return noaa.read_noaa(table, records, local_timezone, notes)
    return tables.read_plain(table, records, local_timezone, notes)
