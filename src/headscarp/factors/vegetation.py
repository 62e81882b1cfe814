"""NDVI as a factor: for each period and cell, from the latest clear image taken before the period began."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.notes import Note, Notes
from headscarp.core.store import TiledArray, Workspace
from headscarp.core.tasks import run_tasks
from headscarp.factors.area import Area
from headscarp.factors.layers import Factor, Layer
from headscarp.imagery import CorrectedScene, Image, Scene, correct
from headscarp.imagery.correction import Relief
from headscarp.imagery.fits import Normalisation
from headscarp.imagery.scene import in_order
from headscarp.io.fingerprint import fingerprint
from headscarp.io.rasters import WARP_BLOCK


class Vegetation:
    """Images are normalised to the earliest, so that not even a fit carries a later one back in time."""

    factors = (Factor("ndvi"),)

    def __init__(self, images: Sequence[Image], area: Area, workspace: Workspace, notes: Notes) -> None:
        scenes, relief = in_order([Scene.open(image, notes) for image in images]), Relief(area.dem.band)
        first, first_key, remarks = _fitted(area, workspace, relief, scenes[0])
        later = partial(_fitted, area, workspace, relief, reference=first, reference_key=first_key)
        fits = [(first, first_key, remarks), *run_tasks(later, scenes[1:], "Fitting images")]
        self._images: list[tuple[datetime, TiledArray]] = []
        for corrected, key, remarks in fits:
            notes.extend(remarks)
            label, day = f"Reading {corrected.scene.name}", corrected.scene.day
            ndvi = workspace.compute(label, area.grid, corrected.ndvi, WARP_BLOCK, partial(repr, key))
            self._images.append((day + timedelta(days=1), ndvi))  # its hour is not known

    @property
    def changes(self) -> list[datetime]:
        return [known for known, _ in self._images]

    def before(self, time: datetime) -> Layer:
        earlier = [ndvi for known, ndvi in reversed(self._images) if known <= time]

        def read(tile: Grid, out: Array) -> None:
            out.fill(np.nan)
            for ndvi in earlier:
                np.copyto(out, ndvi.read(tile), where=np.isnan(out))
                if not np.isnan(out).any():
                    break

        return Layer(self.factors, read)


def _fitted(
    area: Area,
    workspace: Workspace,
    relief: Relief,
    scene: Scene,
    reference: CorrectedScene | None = None,
    reference_key: object = None,
) -> tuple[CorrectedScene, object, list[Note]]:
    """A scene's correction, from the cache if it is there; all that it depends on; and what was noted of it."""
    files = [fingerprint(raster.source, workspace.digests) for raster in (*scene.bands, scene.mask) if raster]
    key = area.dem.key, scene, files, reference_key

    def fit() -> object:
        found = correct(scene, area.grid, relief, own := Notes(), reference)
        return found.k, found.normalisation and asdict(found.normalisation), list(map(asdict, own))

    k, line, remarks = workspace.remember(lambda: ("fit", key), fit)
    corrected = CorrectedScene(scene, relief, tuple(k), line and Normalisation(**line))
    return corrected, key, [Note(**remark) for remark in remarks]
