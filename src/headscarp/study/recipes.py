"""Recipes: named presets of the settings that the one pipeline runs with."""

from dataclasses import dataclass
from typing import Literal

VERIFICATIONS = ("random", "space", "time", "event")
Algorithm = Literal["ground", "forest", "tree", "bayes", "logistic"]


@dataclass(frozen=True)
class Recipe:
    terrain: tuple[str, ...] = ("elevation", "slope", "curvature", "facing_east", "facing_north")
    scales_m: tuple[float, ...] = (15, 45, 135, 405)
    rain: tuple[str, ...] = ("wettest_day_idw3", "wettest_3_days_idw3")  # used where the study has rain
    maps: str = ""  # only the study's maps whose names match this
    streams: bool = False  # distance to streams from the DEM, if no map is of rivers
    history: bool | Literal["auto"] = "auto"
    units: Literal["cell", "slope"] = "cell"
    unit_detail: bool = True  # spreads and shares of classes, beside means
    background: int = 24_000
    cells_per_landslide: int = 100
    algorithm: Algorithm = "ground"
    trees: int = 100
    min_leaf: int = 5
    classes: Literal["land", "fixed"] = "land"
    seed: int = 0
    # The rest is for all algorithms but "ground", which weighs its rows by itself.
    training: Literal["all", "first year"] = "all"
    ratio: float | None = None
    min_slope_deg: float = 0
    cost: float | Literal["auto"] = 1.0
    cost_form: Literal["reweight", "threshold"] = "reweight"
    cost_aim: Literal["balanced"] | float = "balanced"


RECIPES = {
    "default": Recipe(),
    "cost-sensitive": Recipe(
        terrain=("aspect", "curvature", "elevation", "slope"),
        scales_m=(),
        rain=("total_idw", "total_kriging", "imax_idw"),
        cells_per_landslide=1_000_000,
        algorithm="forest",
        min_leaf=1,
        classes="fixed",
        ratio=1,
        min_slope_deg=10,
        cost="auto",
        history=False,
        unit_detail=False,
    ),
    "antecedent": Recipe(
        terrain=("elevation", "slope", "aspect"),
        scales_m=(),
        rain=("imax_kriging", "rte_kriging"),
        maps="geolog|lithol|rock|river|stream|drainage|channel",
        streams=True,
        history=True,
        units="slope",
        unit_detail=False,
        algorithm="forest",
        min_leaf=1,
        classes="fixed",
        training="first year",
        ratio=1,
    ),
}
