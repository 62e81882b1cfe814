"""The one place that decides which factors and mapping units a study has.

`run`, `compare`, `check`, the estimate of size and every later use of a saved run all follow the same plan.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from headscarp.core.errors import listed
from headscarp.core.notes import Notes
from headscarp.pipeline.factors.factor import Factor, guess_roles
from headscarp.pipeline.factors.history import YEARLY_RAIN, HistorySpec
from headscarp.pipeline.factors.maps import MapSpec
from headscarp.pipeline.factors.spec import FactorSpec
from headscarp.pipeline.factors.terrain import LocalTerrainSpec, MultiscaleTerrainSpec, StreamDistanceSpec
from headscarp.pipeline.factors.vegetation import NDVI, VegetationSpec
from headscarp.pipeline.mapping_units.base import UnitsSpec
from headscarp.pipeline.mapping_units.cells import CellsSpec
from headscarp.pipeline.mapping_units.polygon_specs import OwnPolygonsSpec, SlopeUnitsSpec
from headscarp.pipeline.study.recipes import Recipe
from headscarp.pipeline.study.schema import Study


@dataclass(frozen=True)
class Plan:
    """What will be built for a study under a recipe.

    Attributes
    ----------
    study : Study
        Its files and settings.
    recipe : Recipe
        The settings of the model, which need not be the study's own.
    factors : tuple of FactorSpec
        The static factors, in the order that they are built.
    rain : tuple of str
        The names of the rain factors; none, for a study without rain.
    units : UnitsSpec
        The mapping units.
    unused_maps : tuple of str
        The names of the study's maps that the recipe leaves out.
    """

    study: Study
    recipe: Recipe
    factors: tuple[FactorSpec, ...]
    rain: tuple[str, ...]
    units: UnitsSpec
    unused_maps: tuple[str, ...]

    @property
    def local_data(self) -> list[str]:
        """What it needs that cannot be given for another area, in words."""
        needs = [*(spec.local_data for spec in self.factors), self.units.local_data]
        return [need for need in needs if need]

    def makes(self, factor: Factor) -> bool:
        """Tell whether this plan would make a factor that another plan made.

        Parameters
        ----------
        factor : Factor
            One of the other plan's.

        Returns
        -------
        bool
            For a spread or a class's share, true only if the recipe has `unit_detail`.
        """
        if factor.of and not self.recipe.unit_detail:
            return False
        name = factor.of or factor.name
        return name in self.rain or any(name in spec.names for spec in self.factors)

    def note_unused_maps(self, notes: Notes) -> None:
        """Note the study's maps that its recipe leaves out.

        Parameters
        ----------
        notes : Notes
            Gets one note that lists them, if there are any.
        """
        unused = self.unused_maps
        rest = f"that it does not use: {listed(unused)}"
        if self.recipe.maps:
            rest += f". It takes only maps whose `role` under [factors] is {' or '.join(self.recipe.maps)}"
        notes.tally("left out", "recipe", len(unused), "map", rest)


def plan(study: Study, recipe: Recipe, learned: Sequence[Factor] | None = None) -> Plan:
    """Decide which factors and mapping units a study has under a recipe. No file is opened.

    Parameters
    ----------
    study : Study
        Its files and settings.
    recipe : Recipe
        The settings of the model.
    learned : sequence of Factor, optional
        A saved model's factors. They then settle which maps and streams are used, so that the model gets what it
        learned from even if the roles of maps come to be told in another way.

    Returns
    -------
    Plan
        Slope is always among its factors, since every test is also put to slope alone.
    """
    maps, streams = _maps_by_role(study, recipe) if learned is None else _maps_as_learned(study, learned)
    local = tuple(dict.fromkeys([*recipe.terrain, "slope"]))  # every test is also put to slope alone
    factors: list[FactorSpec] = [LocalTerrainSpec(local), MultiscaleTerrainSpec(recipe.scales_m), *maps]
    if streams:
        factors.append(StreamDistanceSpec())
    if study.images:
        factors.append(VegetationSpec(study))
    if recipe.history:
        is_required = recipe.history is True
        factors.append(HistorySpec(is_required, YEARLY_RAIN if is_required and study.rain else ()))
    rain = recipe.rain if study.has_rain else ()
    unused_maps = tuple(sorted(set(study.factors) - {spec.name for spec in maps}))
    return Plan(study, recipe, tuple(factors), rain, _units(study, recipe), unused_maps)


def _all_maps(study: Study) -> list[MapSpec]:
    maps = []
    for name, entry in study.factors.items():
        roles = () if entry.role == "none" else (entry.role,) if entry.role else guess_roles(name, entry.kind)
        maps.append(MapSpec(name, study.factor_source(name), entry.kind, entry.field, roles))
    return maps


def _maps_by_role(study: Study, recipe: Recipe) -> tuple[list[MapSpec], bool]:
    """The maps to use, and whether to draw streams from the DEM."""
    maps = [spec for spec in _all_maps(study) if not recipe.maps or set(spec.roles) & set(recipe.maps)]
    has_rivers = any("river" in spec.roles for spec in maps)
    maps = [spec if study.factors[spec.name].role else _with_guess_shown(spec, recipe) for spec in maps]
    return maps, recipe.streams and not has_rivers


def _with_guess_shown(spec: MapSpec, recipe: Recipe) -> MapSpec:
    effects = {
        "the recipe uses it": bool(recipe.maps),
        "no streams are drawn from the DEM": recipe.streams and "river" in spec.roles,
        "the audit takes it for the distance to roads": "road" in spec.roles,
    }
    return replace(spec, effects_of_guess=tuple(effect for effect, follows in effects.items() if follows))


def _maps_as_learned(study: Study, learned: Sequence[Factor]) -> tuple[list[MapSpec], bool]:
    from_maps = {factor.name for factor in learned if factor.origin == "study" and not factor.of}
    if study.images:
        from_maps.discard(NDVI)
    from_recipe = {factor.name for factor in learned if factor.origin == "recipe"}
    maps = [spec for spec in _all_maps(study) if spec.name in from_maps]
    return maps, from_recipe.issuperset(StreamDistanceSpec().names)


def _units(study: Study, recipe: Recipe) -> UnitsSpec:
    section, own_polygons = study.units, study.units_source()
    min_share = recipe.min_share if section.min_share is None else section.min_share
    if own_polygons:
        return OwnPolygonsSpec(own_polygons, min_share)
    if (section.kind or recipe.units) == "slope":
        return SlopeUnitsSpec(section.min_area, section.variance, min_share)
    return CellsSpec()
