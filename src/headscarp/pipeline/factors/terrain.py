"""The factors that come from the DEM alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from typing_extensions import override

from headscarp.core.arrays import Array
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import TiledArray, Workspace
from headscarp.hydrology.streams import STREAM_M2, stream_lines
from headscarp.pipeline.factors.factor import Factor
from headscarp.pipeline.factors.spec import BuildCost, FactorInputs, FactorSpec
from headscarp.pipeline.factors.stack import FactorStack, Layer
from headscarp.pipeline.inputs.observations import Observations
from headscarp.terrain import Distance
from headscarp.terrain.local import DIRECTIONS, fill_local_factors
from headscarp.terrain.scales import MEASURES, Scale, halved, interpolate, moments_of

_Moments = Callable[[Grid], Array]
_MOMENT_PLANES = 5  # of all the coarser grids together


@dataclass(frozen=True)
class LocalTerrainSpec(FactorSpec):
    """Elevation, slope and the like, from a cell and its eight neighbours.

    They are quicker to compute again than to store.

    Attributes
    ----------
    local : tuple of str
        Some of `headscarp.terrain.local.LOCAL_FACTORS`. Elevation is in metres; slope and aspect are in degrees.
    """

    local: tuple[str, ...]

    @property
    @override
    def names(self) -> tuple[str, ...]:
        return self.local

    @override
    def cost(self, grid: Grid) -> BuildCost:
        return BuildCost()

    @override
    def build(self, inputs: FactorInputs) -> FactorStack:
        dem, names = inputs.area.dem, self.local
        factors = tuple(
            Factor(name, "direction" if name in DIRECTIONS else "number", origin="recipe") for name in names
        )

        def read(tile: Grid, out: Array) -> None:
            fill_local_factors(dem.band(tile.padded(1)), dem.grid.cell_size, names, out)

        return FactorStack([Layer(factors, read)])


@dataclass(frozen=True)
class MultiscaleTerrainSpec(FactorSpec):
    """The shape of the terrain at several Gaussian scales, in factors with names such as "relief_135m".

    Attributes
    ----------
    scales_m : tuple of float
        The standard deviation of each Gaussian, in metres. One of less than half a cell says nothing new, and is
        skipped.
    """

    scales_m: tuple[float, ...]

    @property
    @override
    def names(self) -> tuple[str, ...]:
        return tuple(name for sigma_m in self.scales_m for name in _names_at(sigma_m))

    @override
    def cost(self, grid: Grid) -> BuildCost:
        planes = [len(MEASURES) / scale.step**2 for scale in self._scales(grid)]
        return BuildCost(sum(planes) + _MOMENT_PLANES) if planes else BuildCost()

    @override
    def inspect(self, grid: Grid, observed: Observations, notes: Notes) -> Sequence[str]:
        return [name for scale in self._scales(grid) for name in _names_at(scale.sigma_m)]

    @override
    def build(self, inputs: FactorInputs) -> FactorStack:
        dem, workspace = inputs.area.dem, inputs.workspace
        layers = []
        step = 1
        moments: _Moments = partial(_moments_of_dem, dem, 1)
        for scale in self._scales(dem.grid):
            while step < scale.step:
                step *= 2
                moments = _coarser_moments(dem, moments, step, workspace)
            layers.append(_scale_layer(dem, scale, moments, workspace))
        return FactorStack(layers)

    def _scales(self, grid: Grid) -> list[Scale]:
        least_m = max(grid.cell_size) / 2
        return [Scale(sigma_m, grid.cell_size) for sigma_m in sorted(self.scales_m) if sigma_m >= least_m]


@dataclass(frozen=True)
class StreamDistanceSpec(FactorSpec):
    """The distance in metres to streams that are drawn from the DEM by flow accumulation."""

    @property
    @override
    def names(self) -> tuple[str, ...]:
        return ("stream_distance",)

    @override
    def cost(self, grid: Grid) -> BuildCost:
        return BuildCost.of_routing(grid, STREAM_M2)

    @override
    def build(self, inputs: FactorInputs) -> FactorStack:
        dem, workspace = inputs.area.dem, inputs.workspace
        streams = Distance(stream_lines(dem, workspace), dem.grid)
        distance_m = workspace.compute("Distance to streams", dem.grid, streams.on, key=lambda: ("to streams", dem.key))
        factor = Factor(self.names[0], origin="recipe", roles=("river",))
        return FactorStack([Layer((factor,), distance_m.read)])


def _names_at(sigma_m: float) -> list[str]:
    return [f"{measure}_{sigma_m:g}m" for measure in MEASURES]


def _moments_of_dem(dem: TiledArray, step: int, window: Grid) -> Array:
    return moments_of(dem.band(window.finer(step).padded(1)), dem.grid.cell_size, step)


def _coarser_moments(dem: TiledArray, finer: _Moments, step: int, workspace: Workspace) -> _Moments:
    """Store the moments on cells `step` times as wide as the DEM's, from those on cells half as wide."""

    def summed(window: Grid) -> Array:
        return _moments_of_dem(dem, 2, window) if step == 2 else halved(finer(window.finer(2)))

    side = max(workspace.tile_size // 2, 1)  # each tile reads twice its own width
    stored = workspace.compute("Terrain", dem.grid.coarser(step), summed, (side, side), lambda: ("moments", dem.key))
    return partial(stored.read, outside=0)


def _scale_layer(dem: TiledArray, scale: Scale, moments: _Moments, workspace: Workspace) -> Layer:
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
        smoothed_height = out[0]
        np.subtract(dem.band(tile), smoothed_height, out=smoothed_height)  # which leaves the height above it

    factors = tuple(Factor(name, origin="recipe") for name in _names_at(scale.sigma_m))
    return Layer(factors, read, is_smoothed=True)
