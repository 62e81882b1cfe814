"""Shapes of landslides, and short ways to read an inventory."""

import numpy as np
import shapely

from headscarp.core.notes import Notes
from headscarp.inventory import Footprints, read_landslides
from headscarp.io.source import Source
from helpers import NORTH, WEST, hills, make_grid, steep_points, write_vector

GRID = make_grid()
SCARS = [shapely.box(WEST + x, NORTH - 440, WEST + x + 60, NORTH - 400) for x in (100, 700, 1300)]
CELLS = [[row * 100 + column + step for row in (20, 21) for step in range(3)] for column in (5, 35, 65)]


def strip(first, stop):
    """Some cells of the top row."""
    return shapely.box(WEST + 20 * first, NORTH - 20, WEST + 20 * stop, NORTH)


def yearly(folder, seeds):
    years = [year for year in seeds for _ in range(25)]
    write_vector(
        folder / "slides.gpkg",
        [scar for seed in seeds.values() for scar in shapely.buffer(steep_points(hills(), 25, seed), 35)],
        year=years,
    )


def points(count):
    return shapely.points(WEST + 30 + 40 * np.arange(count), NORTH - 30)


def read_all(*paths, notes=None, **options):
    return read_landslides([Source(path) for path in paths], GRID, Notes() if notes is None else notes, **options)


def read_one(path, notes=None, date=None, keep=None, **settings):
    return read_landslides([Source(path, **settings)], make_grid(), Notes() if notes is None else notes, date, keep)


def cells_of(landslides):
    found = Footprints.of(landslides.geometry.to_numpy(), make_grid())
    return sorted(found.cell[found.landslide == number].tolist() for number in range(len(landslides)))


def random_shapes(rng):
    def walk(steps):
        return [WEST + 600, NORTH - 500] + rng.normal(0, 900, 2) + rng.normal(0, 90, (steps, 2)).cumsum(axis=0)

    lines = [shapely.LineString(walk(30)) for _ in range(rng.integers(1, 5))]
    ring = shapely.Point(walk(1)[0]).buffer(400).difference(shapely.Point(walk(1)[0]).buffer(200))
    return np.array([*lines, shapely.MultiPoint(walk(3)), shapely.GeometryCollection([ring, lines[0]])])
