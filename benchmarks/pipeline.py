"""Whole runs, through the command and through Python."""

import tempfile
from functools import partial
from pathlib import Path

import headscarp
from benchmarks.areas import SHAPES, real_studies, synthetic
from benchmarks.timing import HEADSCARP, command, header, row, seconds


def main():
    header("job", "cells", "command", "its peak memory", "Python", "Python, factors cached")
    row("`headscarp --help`", "", f"{command(*HEADSCARP, '--help', repeats=5)[0]:.2f} s", "", "", "")
    with tempfile.TemporaryDirectory() as scratch:
        headscarp.run(synthetic("small"), Path(scratch, "warm"))  # imports and compiles
        made = ((f"synthetic, {size}", synthetic(size)) for size in SHAPES)
        for name, study in [*real_studies(Path(scratch)), *made]:
            # Each run has a new folder, and so an empty cache.
            first, second = (tempfile.mkdtemp(dir=scratch) for _ in range(2))
            command_s, peak = command(*HEADSCARP, "run", study, "--out", first, repeats=1)
            times = [f"{seconds(partial(headscarp.run, study, second), repeats=1):.1f} s" for _ in range(2)]
            row(
                f"run: {name}",
                f"{headscarp.check(study).grid.size:,}",
                f"{command_s:.1f} s",
                f"{peak:,.0f} MiB",
                *times,
            )
