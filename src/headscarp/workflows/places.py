"""Rank assets under a forecast, and hold it against reported incidents."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray
from headscarp.inventory import read_landslides
from headscarp.inventory.periods import note_left_out
from headscarp.inventory.reading import ANY_DATE, Keep
from headscarp.io.labels import label_of
from headscarp.io.source import Source
from headscarp.io.tables import find_column
from headscarp.io.vectors import read_vector
from headscarp.report.classes import LEGEND, classify
from headscarp.study.schema import RainSection
from headscarp.verification.exposure import distance_to_flagged, scores_under
from headscarp.workflows.job import rows_of
from headscarp.workflows.mapping import Chance
from headscarp.workflows.saved import About

_NAME_FIELDS = (
    "name",
    "名稱",
    "名称",
    "nombre",
    "nome",
    "village",
    "villname",
    "road",
    "roadname",
    "ref",
    "label",
    "id",
)
_ASSETS_SHOWN = 20


def rank_assets(
    sources: Sequence[Source], reach_m: float, scores: TiledArray, about: About, chance: Chance, notes: Notes
) -> pd.DataFrame:
    """By the highest score within reach, since a slope fails onto what lies near it. Unknown ones get no rank."""
    files = []
    for source in sources:
        rows = read_vector(source, scores.grid, notes)
        notes.tally("read", source.name, len(rows), "asset")
        field = find_column(rows.columns, _NAME_FIELDS) or next((name for name in rows if "name" in name.lower()), None)
        names = rows[field].astype(object).map(label_of) if field else pd.Series("", rows.index)
        names = names.where(names != "", [f"row {row}" for row in rows.index])
        files.append(
            pd.DataFrame({"name": names, "file": source.name, "row": rows.index, "shape": rows.geometry.to_numpy()})
        )
    assets = pd.concat(files, ignore_index=True)
    shapes = assets.pop("shape").to_numpy()
    assets = assets.join(
        scores_under(shapely.buffer(shapes, reach_m) if reach_m else shapes, scores, about.alert_score, chance)
    )
    assets.insert(
        3,
        "class",
        np.array(["No forecast", *(name for name, _ in LEGEND)])[
            classify(assets["highest_score"].to_numpy(), about.breaks)
        ],
    )
    assets = assets.sort_values(
        ["highest_score", "expected_landslides"], ascending=False, kind="stable", ignore_index=True
    )
    assets.insert(0, "rank", pd.Series(assets.index + 1, dtype="Int64").where(assets["highest_score"].notna()))
    return assets.round(5)


def describe_assets(assets: pd.DataFrame, reach_m: float) -> dict[str, Any]:
    known = assets.dropna(subset="rank")
    return {
        "count": len(assets),
        "unknown": len(assets) - len(known),
        "reach_m": reach_m,
        "first": rows_of(known.head(_ASSETS_SHOWN)),
    }


def read_incidents(
    source: Source,
    date: str | None,
    keep: Keep | None,
    window: tuple[datetime, datetime] | None,
    grid: Grid,
    notes: Notes,
    rain: RainSection | None,
) -> gpd.GeoDataFrame:
    """Reported incidents as points; if they are dated, only those in the window."""
    found = read_landslides([source], grid, notes, date or ANY_DATE, keep, rain.local_offset_s if rain else None)
    if "start" not in found:
        notes.add("assumed", source.name, "it has no date field, so all its incidents belong to this storm")
    elif window:
        dated = found["precision"].isin(["day", "time"])
        note_left_out(found[~dated], "without a day", notes)
        during = (found["end"] > window[0]) & (found["start"] < window[1])
        notes.tally("left out", source.name, (dated & ~during).sum(), "incident", "at other times")
        found = found[dated & during]
    points = found.representative_point()
    inside = grid.holds(*grid.locate(points.x.to_numpy(), points.y.to_numpy()))
    notes.tally("left out", source.name, (~inside).sum(), "incident", "outside the map")
    return found.assign(x=points.x.round(1), y=points.y.round(1))[inside].reset_index(drop=True)


def check_incidents(incidents: gpd.GeoDataFrame, scores: TiledArray, about: About) -> pd.DataFrame:
    """Each one's score, its `outcome` (hit, miss or unknown) and its distance to flagged ground."""
    score = scores_under(incidents.geometry.to_numpy(), scores, about.alert_score, lambda values, _: values)[
        "highest_score"
    ]
    outcome = np.select([score.isna(), score >= about.alert_score], ["unknown", "hit"], "miss")
    distance = np.where(
        outcome == "hit", 0, distance_to_flagged(incidents[["x", "y"]].to_numpy(), scores, about.alert_score)
    )
    table = pd.DataFrame(incidents[[name for name in ("start", "x", "y") if name in incidents]]).rename(
        columns={"start": "time"}
    )
    return table.assign(
        score=score.round(5), outcome=outcome, distance_m=np.where(np.isfinite(distance), distance.round(), np.nan)
    )


def describe_incidents(checked: pd.DataFrame) -> dict[str, Any]:
    outcome, missed_by = checked["outcome"], checked["distance_m"][checked["outcome"] == "miss"].dropna()
    return {
        **{
            plural: int((outcome == name).sum())
            for name, plural in (("hit", "hits"), ("miss", "misses"), ("unknown", "unknown"))
        },
        "median_miss_m": float(missed_by.median()) if len(missed_by) else None,
        "each": rows_of(checked),
    }
