"""Review the gauges in some records."""

from pathlib import Path
from typing import Any

import pandas as pd

from headscarp.core.notes import Notes
from headscarp.io.inputs import Paths
from headscarp.pipeline.rainfall.records import ReviewedRecords
from headscarp.pipeline.study.loading import checked


@checked
def rain_gauges(
    records: Paths, out: str | Path | None = None, *, notes: Notes | None = None, **options: Any
) -> pd.DataFrame:
    """Say how complete each gauge's record is and, given coordinates, which gauges their neighbours contradict.

    A gauge is in doubt if, against its three nearest neighbours within 30 km, it was dry on a day when all had 30 mm,
    had 80 mm on a day when all were dry, or differs fivefold in its total.

    Parameters
    ----------
    records : str, Path or a sequence of them
        Files of gauge records, in any of the layouts in docs/rain.md.
    out : str or Path, optional
        A CSV file to write the table to.
    notes : headscarp.core.notes.Notes, optional
        Pass an empty one to learn what was read, assumed, repaired and left out.
    **options
        The keys of a study's [rain], such as `stations` (a file of coordinates), `unit`, `timezone` and `stamps`.
        docs/rain.md lists them.

    Returns
    -------
    DataFrame
        A row for each gauge:

        - `station`; the `start` and `end` of its record; and its `step`, "hourly" or "daily".
        - `coverage`, the share of its hours that are known.
        - `missing_h`, `accumulated_h` (in totals longer than the step) and `trace_h`, in hours; and `total_mm`.
        - `doubt`, in words; empty if there is none.

    Raises
    ------
    HeadscarpError
        If the records cannot be read, or `out` is a file that Headscarp did not write.

    Examples
    --------
    A day of 2 mm an hour, of which one gauge missed six hours:

    >>> import tempfile
    >>> scratch = tempfile.TemporaryDirectory()
    >>> folder = Path(scratch.name)
    >>> hours = pd.date_range("2024-07-01 01:00", periods=24, freq="h", name="time")
    >>> rain = pd.DataFrame({"Ridge": 2.0, "Valley": 2.0}, hours)
    >>> rain.loc["2024-07-01 07:00":"2024-07-01 12:00", "Valley"] = None
    >>> rain.to_csv(folder / "rain.csv")
    >>> rain_gauges(folder / "rain.csv")[["station", "step", "coverage", "missing_h", "total_mm"]]
      station    step  coverage  missing_h  total_mm
    0   Ridge  hourly      1.00          0      48.0
    1  Valley  hourly      0.75          6      36.0
    >>> scratch.cleanup()
    """
    reviewed = ReviewedRecords.read(records, options, Notes() if notes is None else notes)
    table = reviewed.coverage.round({"coverage": 4})
    if out:
        reviewed.write(table, out)
    return table
