"""A study with a mosaic, and which stages of its run had work to do."""

import os

import headscarp
from headscarp.core.tasks import watched_by
from helpers import hills, write_raster

MOSAIC_MAPS = (
    '[factors]\nclay = { path = "clay.vrt", kind = "number" }\nsand = { path = "sand.tif", kind = "number" }\n'
)


def computed(mosaic_study, out="out", **options):
    """How many pieces each stage of a run had to do."""
    pieces = {}
    with watched_by(lambda label, _, total: pieces.update({label: total})):
        headscarp.run(mosaic_study, mosaic_study.parent / out, **options)
    return pieces


def change_a_mosaic_tile_but_not_its_date(folder):
    before = (folder / "tile.tif").stat()
    write_raster(folder / "tile.tif", hills(seed=9))
    os.utime(folder / "tile.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
