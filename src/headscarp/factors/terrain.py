"""The factors that come from the DEM alone."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.store import TiledArray, Workspace
from headscarp.factors.layers import Factor, Layer
from headscarp.terrain.scales import MEASURES, Scale, halved, interpolate, moments_of
from headscarp.terrain.surface import aspect_of, derivatives, slope_of

Moments = Callable[[Grid], Array]

# From the rise to the east, the rise to the north and the curvature. Facing east or north is the sine of the slope
# times the sine or cosine of the aspect: unlike aspect, it has no seam at north and fades on flat ground.
_LOCAL: dict[str, Callable[[Array, Array, Array], Array]] = {
    "slope": lambda east, north, _: slope_of(east, north),
    "aspect": lambda east, north, _: aspect_of(east, north),
    "curvature": lambda _, __, bend: bend,
    "facing_east": lambda east, north, _: -east / np.sqrt(1 + east * east + north * north),
    "facing_north": lambda east, north, _: -north / np.sqrt(1 + east * east + north * north),
}
LOCAL_FACTORS = ("elevation", *_LOCAL)


def terrain_names(local: Sequence[str], scales_m: Sequence[float]) -> list[str]:
    return [*local, *(f"{name}_{sigma_m:g}m" for sigma_m in scales_m for name in MEASURES)]


def terrain_layers(
    dem: TiledArray, workspace: Workspace, local: Sequence[str], scales_m: Sequence[float]
) -> list[Layer]:
    """The named LOCAL_FACTORS, and the measures at each Gaussian scale of half a cell or more."""
    factors = tuple(Factor(name, "direction" if name == "aspect" else "number", origin="recipe") for name in local)
    layers, size = [Layer(factors, partial(_read_local, dem, local))], dem.grid.cell_size
    step, moments = 1, partial(_fine_moments, dem, 1)
    for scale in (Scale(sigma_m, size) for sigma_m in sorted(scales_m) if sigma_m >= max(size) / 2):
        while step < scale.step:
            step *= 2
            halve = partial(_fine_moments, dem, 2) if step == 2 else partial(_halved_moments, moments)
            half_tile = (max(workspace.tile_size // 2, 1),) * 2  # each reads twice its own width
            stored = workspace.compute(
                "Terrain", dem.grid.coarser(step), halve, half_tile, lambda: ("moments", dem.key)
            )
            moments = partial(_stored_moments, stored)
        layers.append(_scale_layer(dem, scale, moments, workspace))
    return layers


def _read_local(dem: TiledArray, names: Sequence[str], tile: Grid, out: Array) -> None:
    """These are quicker to compute again than to store."""
    padded = dem.band(tile.padded(1))
    parts = derivatives(padded, dem.grid.cell_size)
    for plane, name in zip(out, names, strict=True):
        plane[:] = padded[1:-1, 1:-1] if name == "elevation" else _LOCAL[name](*parts)


def _fine_moments(dem: TiledArray, step: int, window: Grid) -> Array:
    return moments_of(dem.band(window.finer(step).padded(1)), dem.grid.cell_size, step)


def _halved_moments(finer: Moments, window: Grid) -> Array:
    return halved(finer(window.finer(2)))


def _stored_moments(stored: TiledArray, window: Grid) -> Array:
    return stored.read(window, outside=0)


def _scale_layer(dem: TiledArray, scale: Scale, moments: Moments, workspace: Workspace) -> Layer:
    step = scale.step
    grid = dem.grid if step == 1 else dem.grid.coarser(step).padded(1)  # a cell to interpolate towards at the edges
    measures = workspace.compute(
        "Terrain",
        grid,
        lambda tile: scale.measure(moments(tile.padded(scale.halo))),
        key=lambda: (float(scale.sigma_m), dem.key),
    )

    def read(tile: Grid, out: Array) -> None:
        if step == 1:
            measures.read(tile, out)
        else:
            window = tile.coarser(step).padded(1)
            interpolate(measures.read(window), step, tile.top - window.top * step, tile.left - window.left * step, out)
        np.subtract(dem.band(tile), out[0], out=out[0])

    return Layer(
        tuple(Factor(name, origin="recipe") for name in terrain_names((), [scale.sigma_m])), read, is_smoothed=True
    )
