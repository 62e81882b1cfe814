"""What a study observed through time: its landslides by period, and each period's rain."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import geopandas as gpd
import numpy as np

from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.core.tasks import stage
from headscarp.inventory import Footprints, Inventory, read_landslides
from headscarp.inventory.changes import YearlyInventory
from headscarp.pipeline.inputs.periods import sort_into_periods
from headscarp.pipeline.rainfall.choice import rain_of_study, series_of_study
from headscarp.pipeline.rainfall.fields import RainField
from headscarp.pipeline.rainfall.source import RainSeries, RainSource
from headscarp.pipeline.study.recipes import Recipe
from headscarp.pipeline.study.schema import Study
from headscarp.rain.windows import NoRainError


@dataclass(frozen=True)
class Landslides:
    """An inventory as it was read, before it is sorted into periods.

    Attributes
    ----------
    rows : GeoDataFrame
        A row for each landslide, from `read_landslides`.
    footprints : Footprints
        The cells of each.
    yearly : YearlyInventory or None
        The same by the year in which each was surely there. None if none has a date in the past.
    """

    rows: gpd.GeoDataFrame
    footprints: Footprints
    yearly: YearlyInventory | None

    @classmethod
    def read(cls, study: Study, grid: Grid, notes: Notes) -> "Landslides":
        """Read a study's inventory onto a grid.

        Parameters
        ----------
        study : Study
            Its [inventory] names the files, and its [rain] any time zone.
        grid : Grid
            The area's grid.
        notes : Notes
            Told of every row that was read, repaired or left out.

        Returns
        -------
        Landslides

        Raises
        ------
        StudyError
            If the inventory is of yearly outlines and has no dates.
        """
        section = study.required_inventory
        offset_s = study.rain.local_offset_s if study.rain else None
        with stage("Reading the inventory"):
            rows = read_landslides(
                study.inventory_sources(), grid, notes, section.date, section.keep, offset_s, section.outlines
            )
            footprints = Footprints.of(rows.geometry.to_numpy(), grid)
        is_dated = rows["start"] <= datetime.now() if "start" in rows else np.zeros(len(rows), bool)
        if not is_dated.any():
            if section.outlines:
                raise StudyError("Outlines need years.\nSet `date` under [inventory].")
            return cls(rows, footprints, None)
        surely_there = rows["end"] - np.timedelta64(1, "s")
        year = surely_there.dt.year.where(is_dated).to_numpy()
        surveyed_years = frozenset(section.years) | frozenset(year[is_dated].astype(int).tolist())
        return cls(rows, footprints, YearlyInventory(footprints, year, surveyed_years, section.outlines, grid))


@dataclass(frozen=True)
class Observations:
    """A study's landslides and rain, period by period.

    Attributes
    ----------
    landslides : Landslides
        The inventory as it was read.
    inventory : Inventory
        The same landslides, sorted into periods.
    series : RainSeries or None
        The study's rain through time, if it has any.
    rain : list of RainField
        One for each of the inventory's periods. In a study without rain, they have no factors.
    """

    landslides: Landslides
    inventory: Inventory
    series: RainSeries | None
    rain: list[RainField]

    @classmethod
    def read(cls, study: Study, recipe: Recipe, grid: Grid, workspace: Workspace, notes: Notes) -> "Observations":
        """Read a study's landslides and rain. A period whose rain is unknown is left out, and noted.

        Parameters
        ----------
        study : Study
            It names the files.
        recipe : Recipe
            It names the rain factors, and may ask for periods of a year.
        grid : Grid
            The area's grid.
        workspace : Workspace
            Where rasters of rain are kept.
        notes : Notes
            Told what was read, assumed and left out.

        Returns
        -------
        Observations

        Raises
        ------
        DataError
            If the study has rain, but none is known for any period with landslides.
        """
        landslides = Landslides.read(study, grid, notes)
        series = series_of_study(study, grid, notes)
        inventory = sort_into_periods(landslides.rows, study, recipe, series, notes)
        inventory, rain = _with_rain(inventory, rain_of_study(study, series, grid, workspace), recipe.rain, notes)
        return cls(landslides, inventory, series, rain)

    def failures(self) -> Footprints:
        """Find the cells that failed.

        Returns
        -------
        Footprints
            Each landslide's cells. Of yearly outlines, only those added since the survey before, and so none of
            the first survey.
        """
        yearly, earlier = self.landslides.yearly, self.inventory.earlier
        footprints = yearly.failures() if yearly and yearly.outlines else self.landslides.footprints
        return footprints if earlier is None else footprints.where(~earlier[footprints.landslide])


def _with_rain(
    inventory: Inventory, source: RainSource, names: Sequence[str], notes: Notes
) -> tuple[Inventory, list[RainField]]:
    """The inventory without the periods whose rain is unknown, and the rain of each that is left."""
    fields, problems = [], []
    has_rain = np.ones(len(inventory.periods), bool)
    for number, period in enumerate(inventory.periods):
        try:
            fields.append(source.during(period, names, notes).field)
        except NoRainError as error:
            count = (inventory.period == number).sum()
            notes.add("left out", period.name, f"this period and its {count:,} landslides. {error}")
            problems.append(f"{period.name}: {error}")
            has_rain[number] = False
    inventory = inventory.only(has_rain)
    if problems and (inventory.period < 0).all():
        raise DataError(
            f"No period with landslides has rain. {problems[0]}\nCheck the dates of the records and of the landslides."
        )
    return inventory, fields
