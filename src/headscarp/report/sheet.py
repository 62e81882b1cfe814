"""A page of before-and-after pictures, for checking detected landslides by eye."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans
from headscarp.imagery import CorrectedScene
from headscarp.imagery.correction import sample_windows, sampled
from headscarp.imagery.detection import PairSummary
from headscarp.pipeline.runs.job import Provenance
from headscarp.report.embedding import image_uri
from headscarp.report.page import write_page

_MOST_SHOWN = 120  # landslides
_CHIP_PIXELS = 160  # along a side of one picture, roughly
_HIDDEN_RGB = (0.6, 0.68, 0.76)
_OUTLINE_RGB = (1, 0.92, 0)


def write_sheet(
    path: Path,
    landslides: gpd.GeoDataFrame,
    series: Sequence[CorrectedScene],
    grid: Grid,
    pairs: Sequence[PairSummary],
    agreement: dict[str, dict[str, float]] | None,
    notes: Notes,
    checksum: str,
) -> None:
    """Write a page that shows detected landslides before and after.

    Of more than 120 it shows an even spread, from the surest to the least sure.

    Parameters
    ----------
    path : Path
        The HTML file to write.
    landslides : GeoDataFrame
        The scars, indexed from 0, with `not_before`, `date`, `area_m2` and `confidence`.
    series : sequence of CorrectedScene
        The images that they were found in.
    grid : Grid
        The grid that the images were compared on.
    pairs : sequence of PairSummary
        What was found between each image and the next.
    agreement : dict or None
        Precision, recall and F1 against any reference outlines, by area and by count.
    notes : Notes
        What was read, assumed, repaired and left out.
    checksum : str
        The SHA-256 of the file of landslides, by which a later job can tell whether it has been edited.
    """
    images = {f"{image.scene.day:%F}": image for image in series}
    stretches = {day: _stretch(image, grid) for day, image in images.items()}
    cards: list[dict[str, Any]] = []
    for row in _spread_by_confidence(landslides).itertuples():
        window = _window_round(row.geometry.bounds, grid)
        days = (row.not_before, row.date)
        chips = [_chip(images[day].read(window), stretches[day], window, row.geometry) for day in days]
        cards.append({"number": row.Index + 1, "row": row, "chips": chips})
    write_page(
        path,
        "sheet.html",
        title=None,
        provenance=Provenance.now(notes, {}),
        cards=cards,
        total=len(landslides),
        pairs=pairs,
        agreement=agreement,
        checksum=checksum,
    )


def _spread_by_confidence(landslides: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The landslides to show, at even steps from the surest to the least sure."""
    ranked = landslides.sort_values("confidence", ascending=False, kind="stable")
    count = min(len(ranked), _MOST_SHOWN)
    positions = np.linspace(0, len(ranked) - 1, count).astype(int)
    return ranked.iloc[np.unique(positions)]


def _stretch(image: CorrectedScene, grid: Grid) -> tuple[Array, Array]:
    """A contrast stretch: the red and near-infrared values that are drawn darkest, and those drawn brightest."""
    pixels = sampled(image.read, sample_windows(grid, image.scene))
    low, high = np.nanquantile(pixels, [0.01, 0.99], axis=1)
    return low * 0.7, high * [1.6, 1.1]  # scars are redder than nearly all of a scene


def _window_round(bounds: tuple[float, float, float, float], grid: Grid) -> Grid:
    """A square window that is centred on a landslide and shows some of its surroundings."""
    west, south, east, north = bounds
    rows, columns = grid.locate(np.array([west, east]), np.array([south, north]))
    row, column = int(rows.mean()), int(columns.mean())
    span_pixels = max(np.ptp(rows), np.ptp(columns))
    half_side = max(16, int(span_pixels * 0.8))
    return grid.window(row, column, row, column).padded(half_side)


def _chip(bands: Array, stretch: tuple[Array, Array], window: Grid, outline: Any) -> str:
    """Vegetation is green and bare soil pink. The outline is yellow, and what is hidden is blue-grey."""
    red, nir = ((band - low) / max(high - low, 1e-9) for band, low, high in zip(bands, *stretch, strict=True))
    picture = np.dstack([red, nir, red * 0.85]).clip(0, 1)
    picture[np.isnan(red)] = _HIDDEN_RGB

    # A small window is enlarged first, so that the outline is thinner than a pixel of the image.
    zoom = max(1, _CHIP_PIXELS // window.shape[0])
    picture = picture.repeat(zoom, axis=0).repeat(zoom, axis=1)
    fine = window.finer(zoom)
    inside = Spans.of(np.array([outline]), fine).covers(fine)
    on_edge = (inside != np.roll(inside, 1, axis=0)) | (inside != np.roll(inside, 1, axis=1))
    picture[on_edge] = _OUTLINE_RGB

    thinning = math.ceil(len(picture) / (2 * _CHIP_PIXELS))
    return image_uri(picture[::thinning, ::thinning], "png")
