"""Kills and a full disk. Nothing is lost, and nothing hangs."""

import subprocess
import sys

import pytest
from helpers import hills, write_raster
from helpers.faults import files_in, on_linux, with_files_up_to

import headscarp


def maps_in(folder):
    return {name: content for name, content in files_in(folder).items() if name.endswith((".tif", ".headscarp"))}


KILLED_AT = """
import sys, psutil, headscarp
from headscarp.core.tasks import watched_by
with watched_by(lambda label, *_: label == sys.argv[1] and psutil.Process().kill()):
    headscarp.run(*sys.argv[2:])
"""


@pytest.mark.usefixtures("without_charts")
def test_kills_leave_the_earlier_results_and_the_next_run_is_right(folder):
    headscarp.run(folder, folder / "out")
    before = files_in(folder / "out")
    write_raster(folder / "dem.tif", hills(seed=1))
    for stage in ("Terrain", "Compressing probability.tif", "Writing the report"):
        assert subprocess.run([sys.executable, "-c", KILLED_AT, stage, folder, folder / "out"]).returncode
        assert files_in(folder / "out") == before
    assert maps_in(headscarp.run(folder, folder / "out").folder) == maps_in(
        headscarp.run(folder, folder / "new").folder
    )


@on_linux
def test_a_run_on_a_full_disk(folder):
    headscarp.run(folder, folder / "out")
    before = files_in(folder / "out")
    for size in (0, 20_000, 500_000, 1_040_000):
        assert not with_files_up_to(size, lambda: headscarp.run(folder, folder / "out"))
        assert files_in(folder / "out") == before
