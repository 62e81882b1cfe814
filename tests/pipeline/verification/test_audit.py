"""Each check of the audit, on a synthetic study that has the fault and on one that has not."""

import numpy as np
import pytest
import shapely
from helpers import example, hills, make_grid, needs_data, write_raster, write_study, write_vector
from scipy import ndimage

import headscarp

SHAPE = (150, 150)
GRID, DEM = make_grid(*SHAPE), hills(SHAPE)
ROW, COLUMN = np.indices(SHAPE)
SOUTHWARD, EASTWARD = np.gradient(DEM.astype(float), 20)
SLOPE = np.degrees(np.arctan(np.hypot(SOUTHWARD, EASTWARD)))
SOUND = SLOPE**2 * np.exp(2 * np.sign(SOUTHWARD))  # steep, and facing one way: more than slope alone can tell
COVER = (hills(SHAPE, seed=5) > 1000).astype("uint8") + 1
SETTINGS = """[factors]
roads = { path = "roads.gpkg", kind = "distance" }
cover = { path = "cover.tif", kind = "category" }
[model]
background = 6000
"""


def draw(chance, count=300, seed=0):
    chance = np.ravel(chance) / np.sum(chance)
    return np.random.default_rng(seed).choice(DEM.size, count, replace=False, p=chance)


def audited(folder, cells, years=None, dem=DEM, cover=COVER):
    write_raster(folder / "dem.tif", dem)
    write_raster(folder / "cover.tif", cover)
    road = shapely.linestrings(*GRID.centres(np.array([0, SHAPE[0] - 1]), np.array([0, SHAPE[1] - 1])))
    write_vector(folder / "roads.gpkg", [road])
    years = 2010 + np.arange(cells.size) % 3 if years is None else years
    write_vector(folder / "slides.gpkg", shapely.points(*GRID.centres(*np.divmod(cells, SHAPE[1]))), year=years)
    result = headscarp.run(write_study(folder, inventory='date = "year"', rest=SETTINGS), folder / "out")
    return {finding["check"]: finding for finding in result.metrics["audit"]}


def clusters():
    """Landslides in tight groups, wherever they happen to be."""
    spots = np.zeros(DEM.size, bool)
    spots[draw(np.ones(SHAPE), 25)] = True
    return {"cells": draw(ndimage.binary_dilation(spots.reshape(SHAPE), iterations=3))}


def any_hillside():
    """Half the area is a plain; in the hills, any slope fails alike."""
    dem = np.where(COLUMN < 75, 1000 + (DEM - 1000) / 50, DEM).astype("float32")
    return {"cells": draw((COLUMN > 76) & (SLOPE > 10)), "dem": dem}


def a_year_in_a_corner():
    cells = np.concatenate([draw(SOUND, 200), draw(SOUND * (ROW < 50) * (COLUMN < 50), 100, seed=1)])
    return {"cells": cells, "years": np.repeat([2010, 2011, 2012], 100)}


def scars_on_the_map():
    cells, cover = draw(SOUND), COVER.copy()
    cover.flat[cells[:150]] = 3
    return {"cells": cells, "cover": cover}


FAULTS = {
    "few landslides": lambda: {"cells": draw(SOUND, 15)},
    "no gain over slope": lambda: {"cells": draw(SLOPE**4)},
    "random split flatters": clusters,
    "only tells steep from flat": any_hillside,
    "hugs roads": lambda: {"cells": draw(SOUND * np.where(abs(ROW - COLUMN) < 6, 30, 1))},
    "covers part of the area": lambda: {"cells": draw(SOUND * (ROW < 60) * (COLUMN < 60))},
    "one event dominates": lambda: {"cells": draw(SOUND), "years": np.repeat([2010, 2011, 2012], [240, 30, 30])},
    "years cover different ground": a_year_in_a_corner,
    "a factor shows the scars": scars_on_the_map,
}


def test_a_sound_study_passes_every_check(tmp_path):
    found = audited(tmp_path, draw(SOUND))
    checks = [*FAULTS, "a factor is made from the inventory", "no better than chance"]
    assert {name: finding["is_fault"] for name, finding in found.items()} == dict.fromkeys(checks, False)


@pytest.mark.parametrize("check", FAULTS)
@pytest.mark.usefixtures("without_charts")
def test_a_fault_is_found_and_the_report_says_what_to_do(tmp_path, check):
    finding = audited(tmp_path, **FAULTS[check]())[check]
    assert finding["is_fault"]
    assert finding["advice"].split("`")[0] in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@needs_data
def test_the_czech_map_only_tells_steep_from_flat(tmp_path):
    found = headscarp.run(example("czech", tmp_path), tmp_path / "out").metrics["audit"]
    assert "only tells steep from flat" in [finding["check"] for finding in found if finding["is_fault"]]
