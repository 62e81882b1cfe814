"""A finished job, as Python sees it."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.io.rasters import Raster
from headscarp.io.source import Source


@dataclass(frozen=True)
class Result:
    """A finished job: its folder, and everything in its metrics.json."""

    folder: Path
    metrics: dict[str, Any] = field(repr=False)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each way of verifying: the AUC, its 95% interval, and slope alone on the same test."""
        rows = {}
        for name, test in self.metrics.get("verification", {}).items():
            auc, slope_auc = test["model"]["auc"], test["slope_alone"]["auc"]
            rows[name] = [auc["value"], auc["low"], auc["high"], slope_auc["value"], test["landslides"]]
        return pd.DataFrame.from_dict(rows, "index", columns=["auc", "low", "high", "slope_alone", "landslides"])

    @property
    def notes(self) -> pd.DataFrame:
        """What was read, assumed, repaired and left out."""
        return pd.DataFrame(self.metrics["notes"])

    def _repr_html_(self) -> str:
        """In a notebook, a result shows its report."""
        page = self.folder / "report.html"
        content = page.read_text(encoding="utf-8") if page.exists() else self.notes.to_html()
        return f'<iframe srcdoc="{html.escape(content)}" style="width: 100%; height: 44rem; border: 0"></iframe>'

    def plot(self, name: str = "classes", axes: Any = None) -> Any:
        """Draw one of the rasters over the hillshade, on new Matplotlib axes or those given."""
        from headscarp.report.plot import plot_raster  # only a notebook needs pyplot

        return plot_raster(self.folder / f"{name}.tif", self.folder / "hillshade.tif", axes)

    def table(self, name: str) -> pd.DataFrame:
        """One of the CSV files, such as "gauges" or "assets"."""
        path = self.folder / f"{name}.csv"
        if not path.is_file():
            others = listed(file.stem for file in sorted(self.folder.glob("*.csv"))) or "none"
            raise DataError(f'The results in {self.folder} have no table "{name}". Their tables: {others}.')
        return pd.read_csv(path, encoding="utf-8-sig")

    def read(self, name: str = "susceptibility") -> Array:
        """One of the rasters, whole, with NaN for no data."""
        raster = Raster.open(Source(self.folder / f"{name}.tif"))
        return raster.read(raster.grid)[0]
