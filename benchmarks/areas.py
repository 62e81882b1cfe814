"""The areas that benchmarks run on. Synthetic ones are made once and kept in the temporary folder."""

import os
import tempfile
from pathlib import Path

import headscarp

SHAPES = {"small": (500, 600), "paper": (2764, 2764)}  # the first paper's watershed has 7.64 million cells of 10 m
KEPT = Path(tempfile.gettempdir(), "headscarp-benchmarks")
REAL = Path(os.environ.get("HEADSCARP_TEST_DATA", "public-data")).resolve() / "areas"


def synthetic(size):
    """The study file of a demo watershed. Its seed is not the one that the demo and the tests use."""
    study = KEPT / size / "study.toml"
    return study if study.exists() else headscarp.make_demo(study.parent, seed=7, shape=SHAPES[size], cell_size_m=10)


def real_studies(folder):
    """Study files for the public areas that are at hand."""
    examples = Path(__file__).parent.parent / "examples"
    for name in ("czech", "ecuador", "balakot", "taiwan-2025"):
        if (REAL / name).is_dir():
            text = (examples / name / "study.toml").read_text(encoding="utf-8")
            study = folder / f"{name}.toml"
            study.write_text(text.replace('"data/', f'"{(REAL / name).as_posix()}/'), encoding="utf-8")
            yield name.title(), study
