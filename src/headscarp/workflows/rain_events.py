"""Find rain events in gauge records."""

from pathlib import Path
from typing import Any, Literal

import pandas as pd

from headscarp.core.notes import Notes
from headscarp.io.inputs import Paths
from headscarp.pipeline.rainfall.records import ReviewedRecords
from headscarp.pipeline.study.loading import checked
from headscarp.rain import find_events, find_storms, yearly_peaks
from headscarp.rain.events import RteForm, Rule


@checked
def rain_events(
    records: Paths,
    out: str | Path | None = None,
    *,
    by: Literal["event", "storm", "year"] = "event",
    rule: Rule = "paper",
    rte: RteForm = "paper",
    notes: Notes | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Each gauge's events, the network's storms, or each gauge's yearly Imax and Rte. No coordinates are needed.

    Other keywords are those of a study's [rain]. Pass `notes` to learn what was read and left out.
    """
    notes = Notes() if notes is None else notes
    reviewed = ReviewedRecords.read(records, options | {"rule": rule, "rte": rte}, notes)
    network, coverage = reviewed.network, reviewed.coverage
    for gauge in coverage[coverage["coverage"] < 1].itertuples():
        text = f"{gauge.coverage:.1%} of the hours from {gauge.start:%F} to {gauge.end:%F} are known"
        notes.add("read", f"gauge {gauge.station}", text)
    if by == "storm":
        table = written = find_storms(network, rule)
    else:
        table = yearly_peaks(network, rule, rte) if by == "year" else find_events(network, rule, rte)
        incomplete, without_rte = (~table["complete"]).sum(), table["rte_mm"].isna().sum()
        notes.tally("warning", network.name, incomplete, "event", "with unknown hours in or next to it; see `complete`")
        notes.tally("left out", network.name, without_rte, "Rte value", "for want of the seven days before")
        written = _without_idle_columns(table)
    if out:
        reviewed.write(written, out)
    return table


def _without_idle_columns(events: pd.DataFrame) -> pd.DataFrame:
    """`wettest_day_mm` is written only for daily records, and `complete` only if some event is not."""
    idle = {"peak": True, "wettest_day_mm": events["wettest_day_mm"].isna().all(), "complete": events["complete"].all()}
    return events.drop(columns=[name for name, is_idle in idle.items() if is_idle])
