"""The layers of the map that pans and zooms. Each is one picture, so a page's size does not grow with the area."""

import base64
import io
import math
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
from headscarp.report.embedding import image_uri
from headscarp.report.maps import NO_DATA

_STEPS = 100  # of a ramp
# A browser draws more than these too slowly.
_MOST_DOTS = 20_000
_MOST_OUTLINES = 10_000
_MOST_VERTICES = 100_000


def web_map(
    backdrop: Backdrop,
    scores: ScoreMap,
    breaks: Sequence[float],
    shapes: Array,
    shapes_name: str,
    more: Sequence[dict[str, Any]] = (),
) -> dict[str, Any]:
    """Gather all that the page's script needs to draw the map.

    Parameters
    ----------
    backdrop : Backdrop
        The area's hillshade, which sets the pixels of the maps.
    scores : ScoreMap
        The susceptibility scores.
    breaks : sequence of float
        The scores at which the classes 2 to 5 start.
    shapes : ndarray of shapely.Geometry
        Landslides or incidents to mark, in the map's CRS.
    shapes_name : str
        What the map calls them.
    more : sequence of dict, optional
        Layers from `class_layer` or `ramp_layer`, to offer beside the class, the score and the applicability.

    Returns
    -------
    dict
        Ready for JSON: `hillshade`, `bounds`, `layers` and `shapes_name`; the shapes' `dots`; and their `outlines`,
        while those are few enough to draw quickly. Places are [y, x], as Leaflet takes them.
    """
    score = scores.overview(backdrop.step)
    applicability = scores.applicability_overview(backdrop.step)
    layers = [
        class_layer("Class", classify(score, breaks), LEGEND, backdrop.grid),
        ramp_layer("Score", score, 1, "YlOrRd", backdrop.grid),
        *more,
        class_layer("Applicability", applicability, APPLICABILITY_LEGEND, backdrop.grid),
    ]
    shapes_on_map = shapes[shapely.intersects(shapes, shapely.box(*scores.grid.bounds))]
    return {
        "hillshade": _hillshade_picture(backdrop.light, np.isnan(score)),
        "bounds": _bounds(backdrop.grid),
        "layers": layers,
        "shapes_name": shapes_name,
        "dots": _dots(shapes_on_map),
        "outlines": _outlines(shapes_on_map, scores.grid),
    }


def class_layer(name: str, codes: Array, legend: Legend, grid: Grid) -> dict[str, Any]:
    """Make a layer of classes.

    Parameters
    ----------
    name : str
        What the map calls it.
    codes : ndarray, shape (rows, columns)
        Each pixel's place in the legend, from 1; or 0, which is transparent.
    legend : Legend
        Each class's label and "#rrggbb" colour.
    grid : Grid
        Where the pixels lie.

    Returns
    -------
    dict
        Ready for JSON: `name`, `image` (a PNG data URI), `bounds`, `colours`, `labels` and `is_ramp`.
    """
    labels, colours = zip(*legend, strict=True)
    return {
        "name": name,
        "image": _palette_png(codes, colours),
        "bounds": _bounds(grid),
        "colours": colours,
        "labels": labels,
        "is_ramp": False,
    }


def ramp_layer(name: str, values: Array, top: float, colours: str, grid: Grid, form: str = "{:.2f}") -> dict[str, Any]:
    """Make a layer of numbers, on a colour ramp of 100 steps.

    A click on the map reads a value back from its colour, so each step has its own label.

    Parameters
    ----------
    name : str
        What the map calls it.
    values : ndarray, shape (rows, columns)
        The numbers. NaN is transparent.
    top : float
        The value at the top of the ramp, which starts at 0. Values beyond either end are shown at that end.
    colours : str
        The name of a Matplotlib colour map.
    grid : Grid
        Where the pixels lie.
    form : str, default "{:.2f}"
        The format of a label, with any unit.

    Returns
    -------
    dict
        As from `class_layer`.
    """
    steps = np.round(values / top * _STEPS).clip(0, _STEPS)
    codes = np.nan_to_num(steps + 1)  # 0 is for no data
    ramp = colormaps[colours]
    legend = [(form.format(level * top), to_hex(ramp(level))) for level in np.linspace(0, 1, _STEPS + 1)]
    return class_layer(name, codes, legend, grid) | {"is_ramp": True}


def _hillshade_picture(light: Array, has_no_score: Array) -> str:
    """A pale hillshade, so that the layers show over it; tinted where there is no score."""
    grey = np.nan_to_num(light, nan=0.72).clip(0, 0.85)
    rgb = grey[..., None].repeat(3, axis=2) * 0.75 + 0.36
    rgb[has_no_score] *= np.divide(to_rgb(NO_DATA), 0.9)  # 0.9 is the grey off the land
    return image_uri(rgb.clip(0, 1), "jpeg")


def _palette_png(codes: Array, colours: Sequence[str]) -> str:
    """A data URI in which code 0 is transparent, and codes from 1 have the colours."""
    picture = Image.fromarray(codes.astype(np.uint8))
    palette_hex = "000000" + "".join(colour[1:] for colour in colours)
    picture.putpalette(bytes.fromhex(palette_hex))
    buffer = io.BytesIO()
    picture.save(buffer, "png", transparency=0, compress_level=2)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _bounds(grid: Grid) -> list[list[float]]:
    west, south, east, north = grid.bounds
    return [[south, west], [north, east]]


def _dots(shapes: Array) -> list[list[int]]:
    """The centre of each shape, or of an even selection if there are very many."""
    stride = max(1, math.ceil(len(shapes) / _MOST_DOTS))
    centres = shapely.get_coordinates(shapely.centroid(shapes[::stride]))
    return _for_leaflet(centres)


def _outlines(shapes: Array, grid: Grid) -> list[list[list[int]]]:
    """The outer ring of each polygon, simplified to a fifth of a cell; none if they are too many to draw quickly."""
    if len(shapes) > _MOST_OUTLINES:
        return []
    polygons, _ = parts_of(shapes, POLYGON)
    rings = shapely.simplify(shapely.get_exterior_ring(polygons), grid.cell_size[0] / 5)
    vertices, ring_of_vertex = shapely.get_coordinates(rings, return_index=True)
    if not 0 < len(vertices) <= _MOST_VERTICES:
        return []
    ring_starts = np.flatnonzero(np.diff(ring_of_vertex)) + 1
    return [_for_leaflet(ring) for ring in np.split(vertices, ring_starts)]


def _for_leaflet(points: Array) -> list[list[int]]:
    """Leaflet takes y before x. Whole metres keep the page small."""
    return list(points[:, ::-1].round().astype(int).tolist())
