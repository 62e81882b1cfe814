"""What metrics.json says about where a result came from, and the object that gives results back to Python."""

import json
import platform
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from headscarp.arrays import Array
from headscarp.factors import Area
from headscarp.io.projections import crs_name
from headscarp.io.rasters import Raster
from headscarp.io.source import Source, sha256
from headscarp.notes import Notes
from headscarp.store.results import SEAL

_LIBRARIES = ("headscarp", "numpy", "scipy", "numba", "scikit-learn", "rasterio", "geopandas", "shapely", "pyproj")


@dataclass(frozen=True)
class Result:
    """A finished job: its folder, and everything in its metrics.json."""

    folder: Path
    metrics: dict[str, Any]

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each way of verifying: the AUC, its 95% interval, and slope alone on the same test."""
        rows = {
            name: [*test["model"]["auc"].values(), test["slope_alone"]["auc"]["value"], test["landslides"]]
            for name, test in self.metrics["verification"].items()
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["auc", "low", "high", "slope_alone", "landslides"])

    @property
    def notes(self) -> pd.DataFrame:
        """What was read, assumed, repaired and left out."""
        return pd.DataFrame(self.metrics["notes"])

    def read(self, name: str = "susceptibility") -> Array:
        """One of the rasters, whole, with NaN for no data."""
        raster = Raster.open(Source(self.folder / f"{name}.tif"))
        return raster.read(raster.grid)[0]


def input_files(sources: Iterable[Source]) -> list[Path]:
    """All files behind some sources. A missing one is reported now, before any work is done."""
    files = []
    for source in sources:
        source.require()
        files += source.files()
    return list(dict.fromkeys(files))


def describe_area(area: Area) -> dict[str, Any]:
    grid = area.grid
    return {
        "crs": crs_name(grid.crs),
        "rows": grid.shape[0],
        "columns": grid.shape[1],
        "cell_size_m": grid.cell_size,
        "land_km2": area.land_cells * grid.cell_area / 1e6,
    }


def write_metrics(folder: Path, figures: dict[str, Any], notes: Notes, inputs: Iterable[Path]) -> dict[str, Any]:
    """Write the figures with their provenance, and return them as they will read back."""
    provenance = {
        "notes": notes,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        "inputs": {str(path): sha256(path) for path in inputs},
    }
    text = json.dumps(figures | provenance, indent=1, ensure_ascii=False, allow_nan=False, default=asdict)
    (folder / SEAL).write_text(text, encoding="utf-8")
    return dict(json.loads(text))
