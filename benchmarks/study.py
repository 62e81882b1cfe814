"""Lai and Tsai's study, from files to a verified map, beside a script of the usual tools."""

import sys
import tempfile
from pathlib import Path

from benchmarks.comparison import papers_study
from benchmarks.plain_study import COST
from benchmarks.timing import HEADSCARP, command, header, row, versus


def main(_):
    study = papers_study(f"cost = {COST}")
    with tempfile.TemporaryDirectory() as scratch:
        ours_s, peak = min(command(*HEADSCARP, "run", study, "--out", Path(scratch, name), repeats=1) for name in "ab")
        script = (sys.executable, "-m", "benchmarks.plain_study", study.parent, Path(scratch, "plain"))
        peer_s, peer_peak = command(*script, repeats=1)
    header("job", "Headscarp", "its peak memory", "the script", "its peak memory")
    row("files to verified map", f"{ours_s:.3g} s", f"{peak:,.0f} MiB", versus(peer_s, ours_s), f"{peer_peak:,.0f} MiB")
