"""Recipes: named presets of the settings that the one pipeline runs with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    terrain: tuple[str, ...] = ("elevation", "slope", "curvature", "facing_east", "facing_north")
    scales_m: tuple[float, ...] = (15, 45, 135, 405)
    rain: tuple[str, ...] = ("wettest_day_idw", "wettest_3_days_idw")  # used where the study has rain
    idw_power: float = 3  # at 2, the many distant gauges together outweigh the near one
    background: int = 24_000
    cells_per_landslide: int = 100
    trees: int = 200
    min_leaf: int = 5
    seed: int = 0


RECIPES = {"default": Recipe()}
