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
    """Each gauge's span and coverage and, given coordinates, any `doubt` that its neighbours raise."""
    reviewed = ReviewedRecords.read(records, options, Notes() if notes is None else notes)
    table = reviewed.coverage.round({"coverage": 4})
    if out:
        reviewed.write(table, out)
    return table
