"""A site whose true chance of a landslide is known in each cell."""

import numpy as np
import shapely
from scipy.special import expit

from helpers import hills, make_grid, write_raster, write_study, write_vector

SHAPE = (150, 150)
GRID, DEM = make_grid(*SHAPE), hills(SHAPE)
CLAY, NOISE = ((hills(SHAPE, seed) - 1000) / 80 for seed in (1, 2))
CHANCE = expit(-4.5 + 1.5 * CLAY)
MAPS = "[factors]\n" + "".join(
    f'{name} = {{ path = "{name}.tif", kind = "number" }}\n' for name in ("clay", "twin", "noise")
)


def write_known_study(folder):
    for name, values in {"dem": DEM, "clay": CLAY, "twin": 2 * CLAY + NOISE / 10, "noise": NOISE}.items():
        write_raster(folder / f"{name}.tif", values.astype("float32"))
    is_landslide = np.random.default_rng(0).random(SHAPE) < CHANCE
    write_vector(folder / "slides.gpkg", shapely.points(*GRID.centres(*np.nonzero(is_landslide))))
    return write_study(folder, rest=MAPS)
