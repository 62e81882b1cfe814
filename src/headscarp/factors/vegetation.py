"""NDVI as a factor: for each period and cell, from the latest clear image taken before the period began."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from headscarp.arrays import Array
from headscarp.factors.area import Area
from headscarp.factors.layers import Factor, Layer
from headscarp.grid import Grid
from headscarp.imagery import Corrected, Image, Scene, correct
from headscarp.imagery.correction import Relief
from headscarp.imagery.scene import in_order
from headscarp.io.fingerprint import fingerprint
from headscarp.io.rasters import WARP_BLOCK
from headscarp.notes import Notes
from headscarp.store import TiledArray, Workspace


class Vegetation:
    """Images are normalised to the earliest, so that not even a fit carries a later one back in time."""

    factors = (Factor("ndvi"),)

    def __init__(self, images: Sequence[Image], area: Area, workspace: Workspace, notes: Notes) -> None:
        self._images: list[tuple[datetime, TiledArray]] = []
        first: Corrected | None = None
        scenes = in_order([Scene.open(image, notes) for image in images])
        for scene in scenes:
            corrected = correct(scene, area.grid, Relief(area.dem.band), notes, first)
            first = first or corrected
            key = partial(_key, area, scene, scenes[0])
            ndvi = workspace.compute(f"Reading {scene.name}", area.grid, corrected.ndvi, WARP_BLOCK, key)
            self._images.append((scene.day + timedelta(days=1), ndvi))  # its hour is not known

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


def _key(area: Area, *scenes: Scene) -> object:
    rasters = [raster for scene in scenes for raster in (*scene.bands, scene.mask) if raster]
    return area.dem.key, scenes, [fingerprint(raster.source) for raster in rasters]
