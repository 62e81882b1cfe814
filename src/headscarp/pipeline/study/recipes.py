"""Recipes: named presets of the settings that the one pipeline runs with."""

from dataclasses import dataclass, replace
from typing import Final, Literal

VERIFICATIONS = ("random", "space", "time", "event")
#: The default model's name in study files and saved runs: a forest averaged with a kernel logistic regression.
DEFAULT_ALGORITHM: Final = "ground"
ClassicAlgorithm = Literal["forest", "tree", "bayes", "logistic"]  # those that Lai and Tsai (2019) compare
Algorithm = Literal["ground", ClassicAlgorithm]
Role = Literal["geology", "river", "road"]  # what one of a study's maps shows


@dataclass(frozen=True)
class Recipe:
    terrain: tuple[str, ...] = ("elevation", "slope", "curvature", "facing_east", "facing_north")
    scales_m: tuple[float, ...] = (15, 45, 135, 405)
    rain: tuple[str, ...] = ("wettest_day_idw3", "wettest_3_days_idw3")  # used where the study has rain
    maps: tuple[Role, ...] = ()  # if any are named, only the study's maps with these roles are used
    streams: bool = False  # distance to streams from the DEM, if no map is of rivers
    history: bool | Literal["auto"] = "auto"
    units: Literal["cell", "slope"] = "cell"
    unit_detail: bool = True  # spreads and shares of classes, beside means
    background: int = 24_000
    cells_per_landslide: int = 100
    algorithm: Algorithm = DEFAULT_ALGORITHM
    trees: int = 100
    min_leaf: int = 5
    classes: Literal["land", "fixed"] = "land"
    seed: int = 0
    # The rest is for all algorithms but the default, which weighs its rows by itself.
    training: Literal["all", "first year"] = "all"
    ratio: float | None = None
    min_slope_deg: float = 0
    cost: float | Literal["auto"] = 1.0
    cost_form: Literal["reweight", "threshold"] = "reweight"
    cost_aim: Literal["balanced"] | float = "balanced"

    def covering(self, other: "Recipe", ratio: float) -> "Recipe":
        """A recipe whose factors and samples serve both this one and another, up to a `ratio`, so they are made once."""
        return replace(
            self,
            terrain=tuple(dict.fromkeys([*other.terrain, *self.terrain])),
            scales_m=tuple(dict.fromkeys([*other.scales_m, *self.scales_m])),
            rain=tuple(dict.fromkeys([*other.rain, *self.rain])),
            history=self.history or other.history,
            maps=(),
            unit_detail=True,
            training="all",
            ratio=ratio,
            background=other.background,
        )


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
        maps=("geology", "river"),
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
