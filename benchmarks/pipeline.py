"""Whole runs, through the command and through Python."""

import tempfile
from functools import partial
from pathlib import Path

import headscarp
from benchmarks.areas import SHAPES, real_studies, synthetic
from benchmarks.timing import HEADSCARP, command, header, row, seconds


def main():
    header("job", "cells", "command", "its peak memory", "Python")
    row("`headscarp --help`", "", f"{command(*HEADSCARP, '--help', repeats=5)[0]:.2f} s", "", "")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        for name, study in [
            *real_studies(Path(scratch)),
            *((f"synthetic, {size}", synthetic(size)) for size in SHAPES),
        ]:
            area = headscarp.run(study, out).metrics["area"]
            command_s, peak = command(*HEADSCARP, "run", study, "--out", out)
            python_s = seconds(partial(headscarp.run, study, out))
            row(
                f"run: {name}",
                f"{area['rows'] * area['columns']:,}",
                f"{command_s:.1f} s",
                f"{peak:,.0f} MiB",
                f"{python_s:.1f} s",
            )
