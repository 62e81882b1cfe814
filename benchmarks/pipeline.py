"""Start-up, and whole default runs.

`python -m benchmarks.pipeline 6 11` runs a mosaic of 6 x 11 watersheds; a third number is how many were surveyed.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import headscarp
from benchmarks.areas import mosaic, real_studies, site, synthetic
from benchmarks.timing import HEADSCARP, command, header, row, seconds, spent
from headscarp.core.tasks import watched_by

_GIB = 2**30


def start_up(folder):
    header("start-up", "cost")
    run = (*HEADSCARP, "run", site("small").study, "--out")
    row("`headscarp --help`", spent(*command(*HEADSCARP, "--help", repeats=5)))
    row("the imports of a run", spent(*command(sys.executable, "-c", "import headscarp.workflows.run")))
    libraries = "import geopandas, matplotlib.figure, rasterio, sklearn.ensemble"
    row("those of a script of the usual libraries", spent(*command(sys.executable, "-c", libraries)))
    for name in ("the first run of the small site, which compiles", "the second"):
        out = tempfile.mkdtemp(dir=folder)
        row(name, spent(*command(*run, out, repeats=1, NUMBA_CACHE_DIR=str(folder / "compiled"))))


def by_command(study, out):
    """Its cost, and the disk that it leaves in use."""
    cost = command(*HEADSCARP, "run", study, "--out", out, repeats=1)
    results = sum(file.stat().st_size for file in out.glob("*.*"))
    return spent(*cost), f"{headscarp.cache(out, clear=True) / _GIB:.2f} + {results / _GIB:.2f} GiB"


def from_python(study, out):
    """With an empty cache; then with a full one; and the report's part of that."""
    ticks = []
    with watched_by(lambda label, *_: ticks.append(time.perf_counter()) if label == "Writing the report" else None):
        times = [seconds(partial(headscarp.run, study, out), repeats=1) for _ in range(2)]
    headscarp.cache(out, clear=True)
    return (f"{time_s:.1f} s" for time_s in (*times, ticks[-1] - ticks[-2]))


def main(sizes):
    with tempfile.TemporaryDirectory() as scratch:
        start_up(folder := Path(scratch))
        print()
        header("default run", "cells", "command", "cache + results", "Python", "again, cached", "its report")
        headscarp.run(synthetic("small"), folder / "warm")  # imports and compiles
        studies = dict(real_studies(folder)) | {size: site(size).study for size in sizes if size != "small"}
        studies |= {"medium, with 24 storms, 15 images and 7 maps": synthetic("paper")} if "medium" in sizes else {}
        for number, (name, study) in enumerate(studies.items()):
            out = folder / str(number)
            row(name, f"{headscarp.check(study).grid.size:,}", *by_command(study, out), *from_python(study, out))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header("cells", "command", "cache + results")
        study = mosaic(Path(scratch), *map(int, sys.argv[1:]))
        row(f"{headscarp.check(study).grid.size:,}", *by_command(study, Path(scratch, "out")))
