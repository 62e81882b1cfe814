"""A study with a mosaic, and which stages of its run had work to do."""

import os

import headscarp
from headscarp.core.tasks import watched_by
from helpers import hills, write_raster

# It ends under [model], so that a test can add a setting there.
MOSAIC_SETTINGS = """[factors]
clay = { path = "clay.vrt", kind = "number" }
sand = { path = "sand.tif", kind = "number" }
[model]
background = 1000
"""


def computed(study, out="out", **options):
    """How many pieces each stage of a run had to do."""
    pieces = {}
    with watched_by(lambda label, _, total: pieces.update({label: total})):
        headscarp.run(study, study.parent / out, **options)
    return pieces


def change_a_mosaic_tile_but_not_its_date(folder):
    before = (folder / "tile.tif").stat()
    write_raster(folder / "tile.tif", hills(seed=9))
    os.utime(folder / "tile.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
