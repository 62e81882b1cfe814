"""From a study's files to factors and samples: the first half of every job."""

from dataclasses import dataclass

from headscarp.factors import Area, Stack, load_area, map_layer, terrain_layers
from headscarp.inventory import Inventory, read_landslides
from headscarp.notes import Notes
from headscarp.sampling import Samples, draw_samples
from headscarp.store import Workspace
from headscarp.study import Study
from headscarp.tasks import stage
from headscarp.workflows.storms import Gauges, load_gauges, period_rain, sort_into_periods


@dataclass(frozen=True)
class Prepared:
    area: Area
    inventory: Inventory
    stack: Stack
    samples: Samples
    census: Samples
    gauges: Gauges | None


def prepare(study: Study, workspace: Workspace, notes: Notes) -> Prepared:
    recipe = study.recipe
    area = load_area(
        study.dem_source(),
        workspace,
        notes,
        surveyed=study.surveyed_source(),
        crs=study.area.crs,
        cell_size_m=study.area.cell_size,
        height_unit=study.area.height_unit,
    )
    with stage("Reading the inventory"):
        landslides = read_landslides(
            study.inventory_sources(), area.grid, notes, study.inventory.date, study.inventory.keep
        )
    gauges = load_gauges(study.rain, study.section, area.grid, notes) if study.rain else None
    inventory = sort_into_periods(landslides, study, gauges, area.grid, notes)
    inventory, rain = period_rain(inventory, study, gauges, area.grid, workspace, notes)
    maps = [
        map_layer(name, study.factor_source(name), factor.kind, area, workspace, notes, factor.field)
        for name, factor in study.factors.items()
    ]
    local = list(dict.fromkeys([*recipe.terrain, "slope"]))  # every test is also put to slope alone
    stack = Stack([*terrain_layers(area.dem, workspace, local, recipe.scales_m), *maps])
    samples, census = draw_samples(
        area,
        inventory,
        stack,
        rain,
        workspace,
        notes,
        background=recipe.background,
        cells_per_landslide=recipe.cells_per_landslide,
        seed=recipe.seed,
    )
    return Prepared(area, inventory, stack, samples, census, gauges)
