"""The parts that several jobs' metrics have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from headscarp.core.grid import Grid
from headscarp.io.projections import crs_name
from headscarp.pipeline.sampling.samples import Samples
from headscarp.pipeline.training.classes import LEGEND
from headscarp.pipeline.training.model import TrainedModel


@dataclass(frozen=True)
class AreaSummary:
    """The grid's CRS and shape, a cell's width and height in metres, and the land in square kilometres."""

    crs: str
    rows: int
    columns: int
    cell_size_m: tuple[float, float]
    land_km2: float

    @classmethod
    def of(cls, grid: Grid, land_cells: int) -> AreaSummary:
        """The summary of a grid with so many cells of land."""
        return cls(crs_name(grid.crs), *grid.shape, grid.cell_size, land_cells * grid.cell_area / 1e6)


@dataclass(frozen=True)
class PeriodSummary:
    """A period, its landslides, and the mean of each rain factor over its non-landslide samples."""

    name: str
    start: datetime | None
    end: datetime | None
    landslides: int
    mean_rain_mm: dict[str, float]


@dataclass(frozen=True)
class SamplesSummary:
    """How many landslides were learned from, in how many rows, beside how many non-landslide rows; and by period."""

    landslides: int
    landslide_rows: int
    background_rows: int
    periods: list[PeriodSummary]

    @classmethod
    def of(cls, samples: Samples) -> SamplesSummary:
        """The summary of some samples."""
        counts, is_landslide = samples.landslides_per_period().tolist(), samples.is_landslide
        periods = []
        for number, (period, count) in enumerate(zip(samples.periods, counts, strict=True)):
            stable = samples.where((samples.period == number) & ~is_landslide)
            rain_mm = {name: float(stable.column(name).mean()) for name in samples.rain_names if stable.unit.size}
            periods.append(PeriodSummary(period.name, period.start, period.end, count, rain_mm))
        return cls(sum(counts), int(is_landslide.sum()), int((~is_landslide).sum()), periods)


@dataclass(frozen=True)
class ClassSummary:
    """A susceptibility class: its name and colour, the score that it starts at, and its share of the land."""

    name: str
    colour: str
    from_score: float
    land_share: float


def summarise_classes(breaks: Sequence[float], land_shares: Sequence[float]) -> list[ClassSummary]:
    """The five classes, from very low up."""
    parts = zip(LEGEND, [0.0, *breaks], land_shares, strict=True)
    return [ClassSummary(name, colour, start, share) for (name, colour), start, share in parts]


@dataclass(frozen=True)
class Alert:
    """The score from which land is flagged, and the class that starts there, if one does."""

    class_: str | None
    score: float

    @classmethod
    def of(cls, model: TrainedModel) -> Alert:
        """A model's alert."""
        names = {start: name for start, (name, _) in zip(model.breaks, LEGEND[1:], strict=True)}
        return cls(names.get(model.alert_score), model.alert_score)
