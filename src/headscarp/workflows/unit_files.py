"""A run's units as polygons with their factors and scores, and as a raster of their numbers."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from headscarp.core.store import TiledArray, Workspace
from headscarp.core.tasks import stage
from headscarp.io.geotiff import write_cog
from headscarp.io.styles import write_polygon_style
from headscarp.io.vectors import write_vector
from headscarp.report.classes import LEGEND, classify
from headscarp.sampling.ground import look_up
from headscarp.workflows.prepare import Prepared
from headscarp.workflows.saved import UNITS, About


def write_units(folder: Path, data: Prepared, scores: TiledArray, about: About, workspace: Workspace) -> None:
    units, outlines, grid = data.ground.units, data.ground.outlines, scores.grid
    assert units is not None
    assert outlines is not None
    known = np.flatnonzero(units.layout.cells)
    cells = np.divmod(units.layout.cell[known], grid.shape[1])
    score = scores.at(*cells)
    failures = (
        pd.Series(data.samples.unit[data.samples.is_landslide])
        .value_counts()
        .reindex(units.layout.cell[known], fill_value=0)
    )
    columns = {
        "score": score,
        "class": classify(score, about.breaks),
        "probability": about.calibration.chance(score),
        "failures": failures.to_numpy(),
    }
    values = look_up(data.stack.at, workspace.tiles(grid), *cells, np.full(known.size, datetime.max, "datetime64[us]"))
    for factor, column in zip(data.stack.factors, values.T, strict=True):
        named = (
            np.array([*factor.classes, None])[np.nan_to_num(column, nan=-1).astype(int)] if factor.classes else column
        )
        columns.setdefault(factor.name.lower(), named)  # a GeoPackage does not tell cases apart
    table = pd.DataFrame(columns, known + 1).astype({"class": "Int64"})
    with stage("Writing the units"):
        parts = (
            part.rename(columns={name: f"own_{name}" for name in part if name.lower() in columns})
            for part in outlines()
        )
        write_vector((part.join(table, on="unit") for part in parts), folder / "units.gpkg")
    write_polygon_style(folder / "units.qml", "class", LEGEND)
    write_cog(
        folder / UNITS,
        grid,
        lambda tile: np.nan_to_num(units.labels.band(tile) + 1, nan=-1).astype(np.int32),
        "Unit",
        whole=True,
    )
