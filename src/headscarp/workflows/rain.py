"""Jobs on rain alone: events from records, and the state of the gauges."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from headscarp.core.notes import Notes
from headscarp.core.store import result_file
from headscarp.io.projections import plane_for
from headscarp.io.tables import write_csv
from headscarp.rain import Network, find_events, find_storms, read_network, yearly_peaks
from headscarp.rain.checks import contradictions, locate, review
from headscarp.rain.events import RteForm, Rule
from headscarp.study.loading import checked, validated
from headscarp.study.schema import RainSection
from headscarp.workflows.incoming import Paths, gauge_sources, sources_of
from headscarp.workflows.job import input_files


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
    network, inputs = _read(records, options | {"rule": rule, "rte": rte}, notes)
    gauges = _reviewed(network, notes)
    for row in gauges[gauges["coverage"] < 1].itertuples():
        notes.add(
            "read",
            f"gauge {row.station}",
            f"{row.coverage:.1%} of the hours from {row.start:%F} to {row.end:%F} are known",
        )
    if by == "storm":
        table = find_storms(network, rule)
    else:
        events = (yearly_peaks if by == "year" else find_events)(network, rule, rte)
        notes.tally(
            "warning",
            network.name,
            (~events["complete"]).sum(),
            "event",
            "with unknown hours in or next to it; see `complete`",
        )
        notes.tally(
            "left out", network.name, events["rte_mm"].isna().sum(), "Rte value", "for want of the seven days before"
        )
        table = events
    if out:
        with result_file(Path(out), inputs, _is_our_table) as path:
            write_csv(_without_idle_columns(table), path)
    return table


@checked
def rain_gauges(
    records: Paths, out: str | Path | None = None, *, notes: Notes | None = None, **options: Any
) -> pd.DataFrame:
    """Each gauge's span and coverage and, given coordinates, any `doubt` that its neighbours raise."""
    notes = Notes() if notes is None else notes
    network, inputs = _read(records, options, notes)
    table = _reviewed(network, notes).round({"coverage": 4})
    if out:
        with result_file(Path(out), inputs, _is_our_table) as path:
            write_csv(table, path)
    return table


def _is_our_table(path: Path) -> bool:
    with path.open("rb") as file:
        return (
            file.readline(200)
            .removeprefix(BOM_UTF8)
            .startswith((b"station,start,end,", b"station,year,start,", b"start,end,gauges,"))
        )


def _read(records: Paths, options: dict[str, Any], notes: Notes) -> tuple[Network, list[Path]]:
    settings = validated(RainSection, options | {"records": [source.path for source in sources_of(records)]})
    inputs = input_files(gauge_sources(settings))
    return read_network(
        settings.all_records(None), settings.stations_source(None), local_timezone=settings.local_zone, notes=notes
    ), inputs


def _reviewed(network: Network, notes: Notes) -> pd.DataFrame:
    """Gauges are compared only if they have places."""
    table = review(network, notes)
    if network.places:
        placed, points = locate(network, plane_for([points for _, points in network.places]), notes)
        doubts = contradictions(placed, points, notes)
        table["doubt"] = [doubts.get(name, "") for name in network.names]
    return table


def _without_idle_columns(table: pd.DataFrame) -> pd.DataFrame:
    """`wettest_day_mm` is written only for daily records, and `complete` only if some event is not."""
    if "peak" not in table:
        return table
    idle = {"peak": True, "wettest_day_mm": table["wettest_day_mm"].isna().all(), "complete": table["complete"].all()}
    return table.drop(columns=[name for name, is_idle in idle.items() if is_idle])
