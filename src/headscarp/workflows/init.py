"""Draft a study file from a folder of data."""

from pathlib import Path

from headscarp.core.errors import OutputError
from headscarp.pipeline.study.drafting import draft_study


def init(folder: str | Path, out: str | Path | None = None) -> Path:
    """Write a commented study.toml for a folder, in it or at `out`, and return its path. No file is replaced."""
    study = Path(out or Path(folder, "study.toml"))
    if study.exists():
        raise OutputError(f"{study} exists.\nDelete it, or name another with `out=`.")
    text = draft_study(Path(folder), study.parent)
    study.parent.mkdir(parents=True, exist_ok=True)
    study.write_text(text, encoding="utf-8")
    return study
