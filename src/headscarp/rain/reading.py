"""Read many files of records, and a list of stations, into one network."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.notes import Kind, Notes
from headscarp.core.tasks import run_tasks
from headscarp.io.labels import label_of
from headscarp.io.source import Source, expand
from headscarp.io.tables import find_column
from headscarp.io.vectors import read_features
from headscarp.rain.formats import read_records
from headscarp.rain.formats.tables import STATION_NAMES
from headscarp.rain.gauge import Gauge
from headscarp.rain.network import Network, station_key
from headscarp.rain.records import AMOUNT, HOUR_S, Readings, Records, Rows

MAX_GAUGE_HOURS = 1_000_000_000
_HELD_MM = 20  # rain does not repeat such an amount exactly, reading after reading
_FAULTS: dict[str, tuple[Kind, str]] = {
    "repeated": ("repaired", "that came more than once, now counted once"),
    "disputed": ("left out", "given twice with different amounts, now missing"),
    "impossible": ("left out", "beyond the world record for its duration, now missing"),
}


def read_network(
    records: Sequence[Records | str | Path],
    stations: Source | str | Path | None = None,
    *,
    local_timezone: str | None = None,
    notes: Notes | None = None,
) -> Network:
    """Read rain gauge records into an hourly series for each gauge.

    Each file's layout is recognised: long or wide tables, Taiwan's `auto_hr` and CODiS files, and NOAA's hourly
    precipitation. Readings of one station in several files are joined.

    Parameters
    ----------
    records : sequence of Records, str or Path
        The files. Paths may hold wildcards. A `Records` says how to read a file that is not recognised.
    stations : Source, str or Path, optional
        A table or vector file with the stations' coordinates. They overrule any in the records.
    local_timezone : str, optional
        The zone to whose standard time the records are converted, such as "Asia/Taipei" or "+08:00"; by default
        their own.
    notes : Notes, optional
        Told what was read, assumed, repaired and left out.

    Returns
    -------
    Network

    Raises
    ------
    DataError
        If a file is absent, its columns or times are unclear, or it holds running totals.

    Examples
    --------
    A time marks the end of its hour, and a negative code is not rain:

    >>> from tempfile import TemporaryDirectory
    >>> text = '''station,time,rain_mm
    ... A,2024-07-25 01:00,2.5
    ... A,2024-07-25 02:00,-9999
    ... A,2024-07-25 03:00,31
    ... '''
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "rain.csv")
    ...     _ = path.write_text(text)
    ...     network = read_network([path])
    >>> network.names
    ['A']
    >>> network["A"].to_frame().reset_index()
                      end    mm     state
    0 2024-07-25 01:00:00   2.5  measured
    1 2024-07-25 02:00:00   NaN   missing
    2 2024-07-25 03:00:00  31.0  measured
    """
    notes = Notes() if notes is None else notes
    entries = [entry if isinstance(entry, Records) else Records(Source(Path(entry))) for entry in records]
    files = [entry.of(source) for entry in entries for source in expand(entry.source)]
    contents = _read_files(files, local_timezone, notes)

    by_station: dict[str, list[Rows]] = {}
    names: dict[str, str] = {}  # each station as it is first written
    for file, readings in zip(files, contents, strict=True):
        for name, rows in readings.gauges.items():
            _refuse_running_totals(name, rows, file)
            by_station.setdefault(station_key(name), []).append(rows)
            names.setdefault(station_key(name), label_of(name))
    label = files[0].source.name if len(files) == 1 else f"{len(files)} rain files"
    _refuse_too_long(by_station, label)

    own_faults = {key: Counter[str]() for key in by_station}
    gauges = run_tasks(
        lambda key: Gauge.from_readings(names[key], by_station[key], own_faults[key]), list(by_station), "Checking rain"
    )
    faults = sum(own_faults.values(), Counter[str]())
    _refuse_mixed_gauges(gauges, faults["disputed"], label, files[0].source)
    for fault, (kind, text) in _FAULTS.items():
        notes.tally(kind, label, faults[fault], "reading", text)
    notes.tally("read", label, len(gauges), "gauge")

    places = [(file.source, readings.places) for file, readings in zip(files, contents, strict=True)]
    if stations:
        source = stations if isinstance(stations, Source) else Source(Path(stations))
        places.append((source, _listed_places(source, set(by_station), notes)))
    keyed_places = tuple((source, points.rename(station_key)) for source, points in places if len(points))
    return Network(tuple(gauges), label, keyed_places)


def _read_files(files: list[Records], local_timezone: str | None, notes: Notes) -> list[Readings]:
    """Files are read in parallel, each with notes of its own, so that the notes keep the files' order."""
    own_notes = [Notes() for _ in files]
    contents = run_tasks(
        lambda index: read_records(files[index], local_timezone, own_notes[index]), range(len(files)), "Reading rain"
    )
    notes.extend(note for part in own_notes for note in part)
    return contents


def _is_running_total(mm: Array) -> bool:
    """It climbs in steps and then holds a height that rain never keeps up, until it is reset."""
    changes = np.diff(mm)
    rises = (changes > 0).sum()
    falls = (changes < 0).sum()
    high = mm[1:] > _HELD_MM
    held_high = (high & (changes == 0)).sum()
    changed_high = (high & (changes != 0)).sum()
    return bool(rises >= 3 * max(falls, 1) and held_high >= max(8, changed_high / 2))


def _refuse_running_totals(name: str, rows: Rows, records: Records) -> None:
    if _is_running_total(rows.mm[rows.state == AMOUNT]):
        raise DataError(
            f"In {records.source.name}, the rain at {name} hardly ever falls from one reading to the next, "
            f"like a running total.\nGive each interval's own rain, or set {records.source.setting('value')}."
        )


def _refuse_mixed_gauges(gauges: Sequence[Gauge], disputed: int, label: str, source: Source) -> None:
    wet_hours = sum(np.count_nonzero(gauge.mm) for gauge in gauges)
    if disputed > max(1, wet_hours / 4):
        raise DataError(
            f"In {label}, {disputed:,} times come twice for one gauge with different amounts. Gauges or "
            "times are not being told apart.\n"
            f"Set {source.setting('station')} or {source.setting('time')}, or name each file after its gauge."
        )


def _refuse_too_long(by_station: dict[str, list[Rows]], label: str) -> None:
    seconds = 0
    for parts in by_station.values():
        seconds += max(rows.end.max() for rows in parts) - min(rows.start.min() for rows in parts)
    hours = seconds // HOUR_S
    if hours > MAX_GAUGE_HOURS:
        raise DataError(
            f"The gauges in {label} span {hours:,} hours in all; the limit is {MAX_GAUGE_HOURS:,}.\n"
            "Look for a mistyped year, or keep to the years that the study needs."
        )


def _listed_places(source: Source, wanted: set[str], notes: Notes) -> gpd.GeoSeries:
    """The points of the wanted stations, by whichever column names most of them."""
    rows = read_features(source, STATION_NAMES, notes)
    keys = {name: rows[name].astype(object).map(station_key) for name in rows.columns.drop("geometry")}
    usual = find_column(keys, (*STATION_NAMES, "id", "code", "name"))
    best = max(keys, key=lambda name: (len(wanted.intersection(keys[name])), name == usual), default=None)
    if best is None or not wanted.intersection(keys[best]):
        notes.add("warning", source.name, f"it lists none of the records' stations ({listed(sorted(wanted), 5)})")
        return gpd.GeoSeries()
    points = rows.geometry.set_axis(keys[best]).dropna()
    points = points[points.index.isin(wanted)]
    locations = points.to_wkb().groupby(level=0).nunique()
    unclear = locations[locations > 1].index
    notes.tally("left out", source.name, len(unclear), "station", f"listed at more than one place: {listed(unclear)}")
    return points[~points.index.duplicated()].drop(unclear)
