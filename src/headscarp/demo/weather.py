"""The storms that pass over the watershed."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from headscarp.arrays import Array
from headscarp.demo.watershed import Watershed

YEARS = range(2011, 2025)


@dataclass(frozen=True)
class Storm:
    start: datetime
    hours: int
    total_mm: float  # at middle height, away from the storm's core
    core: tuple[float, float]  # as shares of the watershed's height and width

    def totals_mm(self, shed: Watershed) -> Array:
        """Most rain falls on high ground and near the core."""
        down, across = (
            np.linspace(0, 1, size) - centre for size, centre in zip(shed.grid.shape, self.core, strict=True)
        )
        height = (shed.land.height_m - shed.land.height_m.mean()) / np.ptp(shed.land.height_m)
        nearness = np.outer(np.exp(-(down**2) / 0.2), np.exp(-(across**2) / 0.2))
        return np.asarray(self.total_mm * (0.65 + 0.9 * nearness) * (1 + 0.3 * height))


def make_storms(rng: np.random.Generator) -> list[Storm]:
    """One to three typhoons each summer."""
    return [
        Storm(
            datetime(year, int(month), 1) + timedelta(hours=int(rng.integers(24 * 20))),
            int(rng.integers(30, 72)),
            float(np.clip(rng.lognormal(np.log(330), 0.45), 140, 900)),
            (rng.random(), rng.random()),
        )
        for year in YEARS
        for month in np.sort(rng.choice([6, 7, 8, 9, 10], rng.integers(1, 4), replace=False))
    ]
