"""A page of before-and-after pictures, for checking detected landslides by eye."""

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
from headscarp.report.figures import image_uri
from headscarp.report.page import write_page

_MOST_SHOWN, _CHIP_PIXELS = 120, 160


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
    """Of many landslides it shows an even spread, from the surest to the least sure."""
    images = {f"{image.scene.day:%F}": image for image in series}
    limits = {
        day: np.nanquantile(sampled(image.read, sample_windows(grid, image.scene)), [0.01, 0.99], axis=1)
        for day, image in images.items()
    }
    ranked = landslides.sort_values("confidence", ascending=False, kind="stable")
    cards: list[dict[str, Any]] = []
    for row in ranked.iloc[
        np.unique(np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_SHOWN)).astype(int))
    ].itertuples():
        window = _window_round(row.geometry.bounds, grid)
        chips = [
            _chip(images[day].read(window), limits[day], window, row.geometry) for day in (row.not_before, row.date)
        ]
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


def _window_round(bounds: tuple[float, float, float, float], grid: Grid) -> Grid:
    rows, columns = grid.locate(np.array(bounds[::2]), np.array(bounds[1::2]))
    row, column = int(rows.mean()), int(columns.mean())
    return grid.window(row, column, row, column).padded(max(16, int(max(np.ptp(rows), np.ptp(columns)) * 0.8)))


def _chip(bands: Array, limits: Array, window: Grid, outline: Any) -> str:
    """Vegetation is green and bare ground pink. The outline is yellow, and what is hidden is blue-grey."""
    zoom = max(1, _CHIP_PIXELS // window.shape[0])
    red, nir = (
        (band - low) / max(high - low, 1e-9)
        for band, low, high in zip(bands, limits[0] * 0.7, limits[1] * [1.6, 1.1], strict=True)
    )
    picture = np.dstack([red, nir, red * 0.85]).clip(0, 1)
    picture[np.isnan(red)] = (0.6, 0.68, 0.76)
    picture, fine = picture.repeat(zoom, 0).repeat(zoom, 1), window.finer(zoom)
    inside = Spans.of(np.array([outline]), fine).covers(fine)
    picture[(inside != np.roll(inside, 1, 0)) | (inside != np.roll(inside, 1, 1))] = (1, 0.92, 0)
    thinning = -(-len(picture) // (2 * _CHIP_PIXELS))
    return image_uri(picture[::thinning, ::thinning], "png")
