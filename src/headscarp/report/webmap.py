"""The layers of the map that pans and zooms. Each is one picture, so a page's size does not grow with the area."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from PIL import Image

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.shapes import POLYGON, parts_of
from headscarp.io.styles import Legend
from headscarp.pipeline.mapping.backdrop import Backdrop
from headscarp.pipeline.mapping.scores import ScoreMap
from headscarp.pipeline.training.classes import APPLICABILITY_LEGEND, LEGEND, classify
from headscarp.report.figures import image_uri
from headscarp.report.maps import NO_DATA

_STEPS = 100  # of a ramp
_MOST_POINTS, _MOST_VERTICES = 20_000, 100_000


def web_map(
    backdrop: Backdrop,
    scores: ScoreMap,
    breaks: Sequence[float],
    shapes: Array,
    shapes_name: str,
    more: Sequence[dict[str, Any]] = (),
) -> dict[str, Any]:
    score = scores.overview(backdrop.step)
    layers = [
        class_layer("Class", classify(score, breaks), LEGEND, backdrop.grid),
        ramp_layer("Score", score, 1, "YlOrRd", backdrop.grid),
        *more,
        class_layer("Applicability", scores.applicability_overview(backdrop.step), APPLICABILITY_LEGEND, backdrop.grid),
    ]
    shade = np.nan_to_num(backdrop.light, nan=0.72).clip(0, 0.85)[..., None].repeat(3, 2) * 0.75 + 0.36
    shade[np.isnan(score)] *= np.divide(to_rgb(NO_DATA), 0.9)
    return {
        "hillshade": image_uri(shade.clip(0, 1), "jpeg"),
        "bounds": _bounds(backdrop.grid),
        "layers": layers,
        "shapes_name": shapes_name,
    } | _marks(shapes, scores.grid)


def class_layer(name: str, codes: Array, legend: Legend, grid: Grid) -> dict[str, Any]:
    labels, colours = zip(*legend, strict=True)
    return {
        "name": name,
        "image": _indexed(codes, colours),
        "bounds": _bounds(grid),
        "colours": colours,
        "labels": labels,
        "is_ramp": False,
    }


def ramp_layer(name: str, values: Array, top: float, colours: str, grid: Grid, form: str = "{:.2f}") -> dict[str, Any]:
    """From 0 to `top`. A click reads a value back from its colour, so each step has its own."""
    codes = np.nan_to_num(np.round(values / top * _STEPS).clip(0, _STEPS) + 1)
    legend = [(form.format(level * top), to_hex(colormaps[colours](level))) for level in np.linspace(0, 1, _STEPS + 1)]
    return class_layer(name, codes, legend, grid) | {"is_ramp": True}


def _indexed(codes: Array, colours: Sequence[str]) -> str:
    picture = Image.fromarray(codes.astype(np.uint8))
    picture.putpalette(bytes.fromhex("000000" + "".join(colour[1:] for colour in colours)))
    picture.save(buffer := io.BytesIO(), "png", transparency=0, compress_level=2)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _bounds(grid: Grid) -> list[list[float]]:
    west, south, east, north = grid.bounds
    return [[south, west], [north, east]]


def _marks(shapes: Array, grid: Grid) -> dict[str, Any]:
    """Outlines while they are few enough to draw quickly; a dot for each in any case."""
    shapes = shapes[shapely.intersects(shapes, shapely.box(*grid.bounds))]
    rings = shapely.get_exterior_ring(parts_of(shapes, POLYGON)[0]) if len(shapes) <= _MOST_POINTS / 2 else shapes[:0]
    rings = shapely.simplify(rings, grid.cell_size[0] / 5)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    outlines = (
        np.split(points[:, ::-1].round().astype(int), np.flatnonzero(np.diff(ring)) + 1)
        if 0 < len(points) <= _MOST_VERTICES
        else []
    )
    dots = shapely.get_coordinates(shapely.centroid(shapes[:: max(1, -(-len(shapes) // _MOST_POINTS))]))
    return {"dots": dots[:, ::-1].round().astype(int).tolist(), "outlines": [outline.tolist() for outline in outlines]}
