"""The metrics of `replay`."""

from dataclasses import dataclass

import pandas as pd

from headscarp.pipeline.impact.replay import OUTCOMES, ReplayDay


@dataclass(frozen=True)
class ReplayMetrics:
    """The settings; how many days had each outcome; the incidents on flagged land and elsewhere; and each day."""

    name: str | None
    window_days: int
    alert_share: float
    outcomes: dict[str, int]
    hits: int
    misses: int
    days: list[ReplayDay]

    @classmethod
    def of(cls, name: str | None, window_days: int, alert_share: float, days: list[ReplayDay]) -> "ReplayMetrics":
        """Add up the days of a replay."""
        outcomes = {outcome: sum(day.outcome == outcome for day in days) for outcome in OUTCOMES}
        hits, misses = sum(day.hits or 0 for day in days), sum(day.misses or 0 for day in days)
        return cls(name, window_days, alert_share, outcomes, hits, misses, days)

    def table(self) -> pd.DataFrame:
        """The rows of replay.csv."""
        table = pd.DataFrame(self.days).astype({"flagged_share": float, "hits": "Int64", "misses": "Int64"})
        return table.assign(day=table["day"].dt.strftime("%F"))
