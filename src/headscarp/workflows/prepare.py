"""From a study's files to factors and samples: the first half of every job."""

from dataclasses import dataclass

from headscarp.errors import StudyError, listed
from headscarp.factors import Area, Stack, load_area, map_layer, terrain_layers
from headscarp.factors.rain import Rainfall
from headscarp.factors.vegetation import Vegetation
from headscarp.inventory import Inventory, read_landslides
from headscarp.notes import Notes
from headscarp.sampling import Samples, draw_samples
from headscarp.store import Workspace
from headscarp.study import Recipe, Study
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
    rain: list[Rainfall]


def prepare(study: Study, workspace: Workspace, notes: Notes, recipe: Recipe | None = None) -> Prepared:
    recipe, area = recipe or study.recipe, open_area(study, workspace, notes)
    with stage("Reading the inventory"):
        landslides = read_landslides(
            study.inventory_sources(),
            area.grid,
            notes,
            study.inventory.date,
            study.inventory.keep,
            study.rain.local_offset_s if study.rain else None,
        )
    gauges = load_gauges(study.rain, study.section, area.grid, notes) if study.rain else None
    inventory = sort_into_periods(landslides, study, gauges, area.grid, notes)
    inventory, rain = period_rain(inventory, study, recipe.rain, gauges, area.grid, workspace, notes)
    stack = build_stack(study, recipe, area, workspace, notes)
    if study.images:
        _check_images_come_first(stack, inventory, notes)
    samples, census = draw_samples(
        area,
        inventory,
        stack,
        rain,
        workspace,
        notes,
        background=recipe.background,
        ratio=recipe.ratio or 0,
        cells_per_landslide=recipe.cells_per_landslide,
        seed=recipe.seed,
    )
    return Prepared(area, inventory, stack, samples, census, gauges, rain)


def open_area(study: Study, workspace: Workspace, notes: Notes) -> Area:
    section = study.area
    options = {"crs": section.crs, "height_unit": section.height_unit}
    return load_area(
        study.dem_source(), workspace, notes, surveyed=study.surveyed_source(), cell_size_m=section.cell_size, **options
    )


def build_stack(study: Study, recipe: Recipe, area: Area, workspace: Workspace, notes: Notes) -> Stack:
    """Every factor but rain."""
    maps = [
        map_layer(name, study.factor_source(name), factor.kind, area, workspace, notes, factor.field)
        for name, factor in study.factors.items()
    ]
    local = list(dict.fromkeys([*recipe.terrain, "slope"]))  # every test is also put to slope alone
    timed = [Vegetation(study.all_images(), area, workspace, notes)] if study.images else []
    return Stack([*terrain_layers(area.dem, workspace, local, recipe.scales_m), *maps], timed)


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
