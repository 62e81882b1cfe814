"""From a study's files to factors and samples: the first half of every job."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

import geopandas as gpd
import numpy as np

from headscarp.core.errors import DataError, StudyError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.core.tasks import stage
from headscarp.factors import Area, Factor, Layer, Stack, load_area, map_layer, terrain_layers
from headscarp.factors.area import Dem
from headscarp.factors.history import History
from headscarp.factors.layers import Timed
from headscarp.factors.rain import GaugeRainfall, Rainfall
from headscarp.factors.units import UnitRainfall, Units, summarised
from headscarp.factors.vegetation import Vegetation
from headscarp.hydrology import stream_lines
from headscarp.inventory import Footprints, Inventory, read_landslides
from headscarp.inventory.changes import YearlyInventory
from headscarp.io.projections import working_grid
from headscarp.rain.windows import NoRainError
from headscarp.sampling import Samples, draw_samples
from headscarp.sampling.units import label_units, sample_units
from headscarp.study import Recipe, Study
from headscarp.terrain import Distance
from headscarp.workflows.sizing import needs_of
from headscarp.workflows.storms import Gauges, load_gauges, period_rain, sort_into_periods
from headscarp.workflows.units import Outlines, study_units

_YEARLY_RAIN = ("imax_kriging", "rte_kriging")
_RIVERS = "river|stream|drainage|channel"


@dataclass(frozen=True)
class Ground:
    """All that a map needs but a storm. With `units`, the `area`'s land is theirs and the `stack` is their summary."""

    area: Area
    stack: Stack
    units: Units | None = None
    outlines: Outlines | None = None

    def averaged(self, rain: Rainfall) -> Rainfall:
        return UnitRainfall(rain, self.units) if self.units else rain


@dataclass(frozen=True)
class Prepared:
    ground: Ground
    inventory: Inventory
    samples: Samples
    census: Samples
    gauges: Gauges | None
    rain: list[Rainfall]

    @property
    def area(self) -> Area:
        return self.ground.area

    @property
    def stack(self) -> Stack:
        return self.ground.stack

    def without_history(self) -> "Prepared":
        names = [factor.name for factor in self.samples.factors if factor.origin != "history"]
        stack = Stack(self.stack.layers, [part for part in self.stack.timed if part.factors[0].origin != "history"])
        samples, census = (rows.with_factors(names) for rows in (self.samples, self.census))
        return replace(self, ground=replace(self.ground, stack=stack), samples=samples, census=census)


def prepare(study: Study, workspace: Workspace, notes: Notes, recipe: Recipe | None = None) -> Prepared:
    recipe, area = recipe or study.recipe, open_area(study, workspace, notes)
    inventory, footprints, yearly, gauges, rain = read_events(study, recipe, area.grid, workspace, notes)
    if yearly and yearly.outlines:
        footprints = yearly.failures()
    if inventory.earlier is not None:
        footprints = footprints.where(~inventory.earlier[footprints.landslide])
    ground = build_ground(study, recipe, area, yearly, gauges, workspace, notes)
    if study.images:
        _check_images_come_first(ground.stack, inventory, notes)
    rain = [ground.averaged(fell) for fell in rain]
    if ground.units:
        labels = label_units(ground.units, inventory, footprints, study.units.min_share, notes)
        rows = sample_units(ground.units, labels, inventory, ground.stack, rain, workspace, notes, recipe.seed)
    else:
        sizes = {
            "background": recipe.background,
            "cells_per_landslide": recipe.cells_per_landslide,
            "seed": recipe.seed,
        }
        rows = draw_samples(
            area, inventory, footprints, ground.stack, rain, workspace, notes, ratio=recipe.ratio or 0, **sizes
        )
    _check_factors_vary(rows[0], study, notes)
    if recipe.min_slope_deg and not (rows[0].column("slope")[rows[0].is_landslide] > recipe.min_slope_deg).any():
        raise DataError(
            f"No landslide is steeper than {recipe.min_slope_deg:g} degrees.\nLower `min_slope_deg` under [model]."
        )
    return Prepared(ground, inventory, *rows, gauges, rain)


def ground_again(study: Study, recipe: Recipe, workspace: Workspace, units: Units | None) -> Ground:
    """For a later map, on a run's own units. The inventory and the gauges are read only if the recipe has history."""
    notes = Notes()
    area = open_area(study, workspace, notes)
    yearly = _read_inventory(study, area.grid, notes)[2] if recipe.history else None
    gauges = load_gauges(study.rain, study.section, area.grid, notes) if study.rain and recipe.history is True else None
    return build_ground(study, recipe, area, yearly, gauges, workspace, notes, units)


def open_area(study: Study, workspace: Workspace, notes: Notes) -> Area:
    section = study.area
    grid = working_grid(Dem.open(study.dem_source(), section.height_unit).raster.grid, section.crs, section.cell_size)
    needs_of(study, grid).require(workspace)
    options = {"crs": section.crs, "height_unit": section.height_unit}
    return load_area(
        study.dem_source(), workspace, notes, surveyed=study.surveyed_source(), cell_size_m=section.cell_size, **options
    )


def read_events(
    study: Study, recipe: Recipe, grid: Grid, workspace: Workspace, notes: Notes
) -> tuple[Inventory, Footprints, YearlyInventory | None, Gauges | None, list[Rainfall]]:
    """The landslides by period, and each period's rain."""
    landslides, footprints, yearly = _read_inventory(study, grid, notes)
    gauges = load_gauges(study.rain, study.section, grid, notes) if study.rain else None
    inventory = sort_into_periods(landslides, study, recipe, gauges, grid, notes)
    inventory, rain = period_rain(inventory, study, recipe.rain, gauges, grid, workspace, notes)
    return inventory, footprints, yearly, gauges, rain


def _read_inventory(
    study: Study, grid: Grid, notes: Notes
) -> tuple[gpd.GeoDataFrame, Footprints, YearlyInventory | None]:
    section, offset_s = study.inventory, study.rain.local_offset_s if study.rain else None
    with stage("Reading the inventory"):
        landslides = read_landslides(
            study.inventory_sources(), grid, notes, section.date, section.keep, offset_s, section.outlines
        )
        footprints = Footprints.of(landslides.geometry.to_numpy(), grid)
    if "start" not in landslides or not (dated := landslides["start"] <= datetime.now()).any():
        if section.outlines:
            raise StudyError("Outlines need years.\nSet `date` under [inventory].")
        return landslides, footprints, None
    year = (landslides["end"] - np.timedelta64(1, "s")).dt.year.where(dated).to_numpy()  # when it was surely there
    surveyed = frozenset(section.years) | frozenset(year[dated].astype(int).tolist())
    return landslides, footprints, YearlyInventory(footprints, year, surveyed, section.outlines, grid)


def build_ground(
    study: Study,
    recipe: Recipe,
    area: Area,
    yearly: YearlyInventory | None,
    gauges: Gauges | None,
    workspace: Workspace,
    notes: Notes,
    units: Units | None = None,
) -> Ground:
    """Every factor but the period's own rain."""
    names = [name for name in study.factors if re.search(recipe.maps, name, re.IGNORECASE)]
    notes.tally(
        "left out",
        "recipe",
        len(study.factors) - len(names),
        "map",
        f"that it does not use: {listed(sorted(set(study.factors) - set(names)))}",
    )
    local = list(dict.fromkeys([*recipe.terrain, "slope"]))  # every test is also put to slope alone
    layers = terrain_layers(area.dem, workspace, local, recipe.scales_m)
    layers += [
        map_layer(
            name, study.factor_source(name), study.factors[name].kind, area, workspace, notes, study.factors[name].field
        )
        for name in names
    ]
    if recipe.streams and not any(re.search(_RIVERS, name, re.IGNORECASE) for name in names):
        layers += _stream_distance(area, workspace)
    timed: list[Timed] = [Vegetation(study.all_images(), area, workspace, notes)] if study.images else []
    if recipe.history is True and yearly is None:
        raise StudyError(
            "History needs landslides with years.\nSet `date` under [inventory], or choose another recipe."
        )
    if yearly and (recipe.history is True or (recipe.history and len(yearly.surveyed) >= 3)):
        rain_names = _YEARLY_RAIN if gauges and recipe.history is True else ()
        timed.append(History(yearly, rain_names, lambda year: _rain_in(year, gauges, area)))
    stack = Stack(layers, timed)
    if not study.units_source() and (study.units.kind or recipe.units) == "cell":
        return Ground(area, stack)
    units, outlines = (units, None) if units else study_units(study, area, workspace, notes)
    return Ground(replace(area, units=units.labels), summarised(stack, units, recipe.unit_detail), units, outlines)


def _stream_distance(area: Area, workspace: Workspace) -> list[Layer]:
    streams = Distance(stream_lines(area.dem, workspace), area.grid)
    distance = workspace.compute("Distance to streams", area.grid, streams.on, key=lambda: ("to streams", area.dem.key))
    return [Layer((Factor("stream_distance", origin="recipe"),), distance.read)]


def _rain_in(year: int, gauges: Gauges | None, area: Area) -> Rainfall | None:
    try:
        fell = gauges.during(datetime(year, 1, 1), datetime(year + 1, 1, 1), _YEARLY_RAIN) if gauges else None
    except NoRainError:
        return None
    return GaugeRainfall(_YEARLY_RAIN, fell.gauges, area.grid) if fell else None


def _check_factors_vary(samples: Samples, study: Study, notes: Notes) -> None:
    if not (samples.column("slope") > 0).any():
        raise DataError(
            f"{study.area.dem.name} is flat wherever it was sampled, so no ground can be ranked.\n"
            "Check that it holds heights, and that `band` under [area] is the right one."
        )
    for name in study.factors:
        if name in (factor.name for factor in samples.factors) and not np.fmax.reduce(
            values := samples.column(name)
        ) > np.fmin.reduce(values):
            notes.add(
                "warning",
                study.factors[name].path.name,
                "it has only one value on the sampled ground, so it tells nothing",
            )


def _check_images_come_first(stack: Stack, inventory: Inventory, notes: Notes) -> None:
    first = stack.timed[0].changes[0]
    without = [period.name for period in inventory.periods if not period.start or period.start < first]
    if len(without) == len(inventory.periods):
        raise StudyError(
            "No image is known to be older than any of the landslides, and a later one would show their scars.\n"
            "Set `date` under [inventory], add an earlier image, or remove [[images]]."
        )
    notes.tally(
        "warning", "images", len(without), "period", f"with no earlier image, and so no NDVI: {listed(without)}"
    )
