"""Maps for the page: classes or rain over a hillshade."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray
from headscarp.factors.units import Units
from headscarp.io.geotiff import write_cog
from headscarp.io.rasters import Raster
from headscarp.io.source import Source
from headscarp.report.classes import LEGEND, classify
from headscarp.report.figures import INK, data_uri, image_uri
from headscarp.sampling import Samples
from headscarp.terrain import hillshade

OUTCOMES = {"Rightly not flagged": "#f2f5e6", "False alarm": "#fee391", "Miss": "#d7301f", "Hit": "#2166ac"}
_PIXELS = 1400
NO_DATA = "#c9d6e0"
_PALETTE = np.array([to_rgb(colour) for colour in (NO_DATA, *(colour for _, colour in LEGEND))], np.float32)


@dataclass(frozen=True)
class Backdrop:
    """A hillshade with a pixel for every few cells. A run saves it, so that a forecast needs no DEM."""

    light: Array
    grid: Grid

    @classmethod
    def of(cls, dem: TiledArray) -> "Backdrop":
        step = -(-max(dem.grid.shape) // _PIXELS)
        grid = dem.grid.coarser(step)
        return cls((hillshade(dem.overview(step), grid.cell_size).clip(0, 1) * 128).round() / 128, grid)

    @classmethod
    def open(cls, source: Source) -> "Backdrop":
        raster = Raster.open(source)
        return cls(raster.read(raster.grid)[0], raster.grid)

    def save(self, path: Path) -> None:
        write_cog(path, self.grid, lambda tile: self.light[tile.slices_in(self.grid)], "Hillshade")

    def step(self, fine: Grid) -> int:
        return round(self.grid.cell_size[0] / fine.cell_size[0])

    def classes(self, scores: TiledArray, breaks: Sequence[float], dots: Array, hatched: Array | None = None) -> str:
        """`dots` has a row of x and y for each place to mark."""
        colours = _PALETTE[classify(scores.overview(self.step(scores.grid)), breaks)]
        if hatched is not None:
            colours[hatched & (np.add(*np.indices(hatched.shape)) % 14 < 2)] = to_rgb("#57606a")
        figure, axes = self._draw(colours)
        size = float(np.clip(22 / max(len(dots), 1) ** 0.27, 1.2, 6))
        axes.plot(*dots.T, "o", markersize=size, color="#0b2fd6", markeredgecolor="white", markeredgewidth=size / 8)
        keys = [Patch(facecolor=colour, edgecolor="#999999", label=name) for name, colour in reversed(LEGEND)]
        axes.legend(handles=keys, loc="upper right", fontsize=12, framealpha=0.9)
        return _jpeg(figure)

    def outcomes(self, units: Units, tested: Samples, flagged: Array) -> str:
        """A small map of one period's hits, misses and false alarms."""
        outcome = np.zeros(units.count + 1, np.uint8)
        outcome[units.labels.at(*np.divmod(tested.unit, units.labels.grid.shape[1])).astype(int)] = (
            1 + 2 * tested.is_landslide + flagged
        )
        thinning = -(-max(self.light.shape) // 480)
        labels = np.fmax(units.labels.overview(self.step(units.labels.grid) * thinning), -1).astype(int)
        colours = np.array([to_rgb(colour) for colour in (NO_DATA, *OUTCOMES.values())])
        return image_uri(_shaded(colours[outcome[labels]], self.light[::thinning, ::thinning]), "jpeg")

    def rain(self, mm: Array, used: Array, unused: Array) -> str:
        """Rain for each pixel, with rows of x and y for the gauges that were used and those that were not."""
        scale, colours = (
            Normalize(0, max(float(np.nanmax(mm, initial=0)), 10)),
            colormaps["GnBu"].with_extremes(bad=NO_DATA),
        )
        figure, axes = self._draw(colours(scale(np.where(np.isnan(self.light), np.nan, mm)))[..., :3])
        axes.plot(*used.T, "^", markersize=13, color=INK, markeredgecolor="white")
        axes.plot(*unused.T, "X", markersize=15, color="#d7301f", markeredgecolor="white")
        panel = axes.inset_axes((0.5, 0.01, 0.49, 0.075), xticks=[], yticks=[], frame_on=True, facecolor="#ffffffd9")
        bar = figure.colorbar(
            ScalarMappable(scale, colours), panel.inset_axes((0.06, 0.6, 0.72, 0.25)), orientation="horizontal"
        )
        bar.set_ticks([0, scale.vmax or 0], labels=["0", f"{scale.vmax:,.0f} mm"])
        bar.ax.tick_params(labelsize=13)
        return _jpeg(figure)

    def _draw(self, colours: Array) -> tuple[Figure, Any]:
        west, south, east, north = self.grid.bounds
        inches = np.maximum(np.array([east - west, north - south]) / max(east - west, north - south) * 10, 1)
        figure = Figure(figsize=tuple(inches), dpi=_PIXELS / 10)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.imshow(_shaded(colours, self.light), extent=(west, east, south, north), interpolation="nearest")
        axes.set_autoscale_on(False)
        axes.set_axis_off()
        _scale_bar(axes, west, south, east - west, north - south)
        return figure, axes


def small_map(digits: str, light: Array) -> str:
    """From the class of each land pixel of a hillshade."""
    classes = np.zeros(light.shape, np.uint8)
    classes[~np.isnan(light)] = np.frombuffer(digits.encode(), np.uint8) - ord("0")
    return image_uri(_shaded(_PALETTE[classes], light), "jpeg")


def _shaded(colours: Array, light: Array) -> Array:
    return np.asarray(
        (colours * (0.5 + 0.62 * np.nan_to_num(light, nan=0.8).clip(0))[..., None]).clip(0, 1) * 255, np.uint8
    )


def _jpeg(figure: Figure) -> str:
    return data_uri(figure, "jpeg", pil_kwargs={"quality": 88, "subsampling": 0})


def _scale_bar(axes: Any, west: float, south: float, width: float, height: float) -> None:
    power = 10 ** np.floor(np.log10(width / 4))
    length = max(digit * power for digit in (1, 2, 5) if digit * power <= width / 4)
    left, level = west + width * 0.04, south + height * 0.03
    for colour, thickness in (("white", 7), (INK, 3.5)):
        axes.plot([left, left + length], [level, level], color=colour, linewidth=thickness, solid_capstyle="projecting")
    text = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2}
    axes.annotate(text, (left + length / 2, level), (0, 9), textcoords="offset points", ha="center", size=13, bbox=box)
