"""Take the shading of the relief out of a scene, and bring it to the radiometry of a reference date."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, OverlapError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.tasks import run_tasks
from headscarp.imagery.fits import Normalisation, correlation, fit_minnaert, fit_normalisation, ndvi_of
from headscarp.imagery.scene import ROLES, Scene
from headscarp.io.projections import window_of
from headscarp.io.rasters import kept_open
from headscarp.terrain.scales import interpolate
from headscarp.terrain.surface import derivatives, illumination

LEAST_LIGHT = 0.05  # ground with less direct sun is in its own shadow, where a correction would only enlarge noise
_LEAST_GRADIENT = 0.05  # flat ground says nothing of k
_WINDOW, _WINDOWS_ACROSS, _MOST_PIXELS = 96, 8, 150_000


def sample_windows(grid: Grid, *scenes: Scene) -> list[Grid]:
    """Where fits are made: all that some scenes share of a grid if that is small, else 64 windows spread over it."""
    for scene in scenes:
        grid = window_of(grid, scene.grid)
    if grid.size <= (_WINDOW * _WINDOWS_ACROSS) ** 2:
        return [grid] if grid.size else []
    tops, lefts = (
        np.linspace(first, max(first, last - _WINDOW), min(_WINDOWS_ACROSS, -(-(last - first) // _WINDOW)))
        .astype(int)
        .tolist()
        for first, last in ((grid.top, grid.bottom), (grid.left, grid.right))
    )
    return [grid.window(top, left, top + _WINDOW, left + _WINDOW).overlap(grid) for top in tops for left in lefts]


def sampled(read: Callable[[Grid], Array], windows: list[Grid]) -> Array:
    """Planes x pixels, thinned evenly to a size that fits need."""

    def some(first: int) -> Array:
        with kept_open():
            parts = map(read, windows[first : first + _WINDOWS_ACROSS])
            return np.hstack([planes.reshape(len(planes), -1) for planes in parts])

    pixels = np.hstack(run_tasks(some, range(0, len(windows), _WINDOWS_ACROSS), "Fitting images"))
    return pixels[:, :: -(-pixels.shape[1] // _MOST_PIXELS)]


@dataclass(frozen=True)
class Relief:
    """Heights on any grid, from a DEM whose cells are `step` times as wide as the image's."""

    heights: Callable[[Grid], Array]
    step: int = 1

    def gradient(self, tile: Grid) -> Array:
        """The rise to the east and north. A coarser DEM has no more to tell than it does on its own cells."""
        window = tile if self.step == 1 else tile.coarser(self.step).padded(1)
        coarse = derivatives(self.heights(window.padded(1)), window.cell_size)[:2]
        if self.step == 1:
            return coarse
        for axis in (1, 2):  # cells just past the DEM's edge take their neighbour's, so that none inside is lost
            for shift in (1, -1) if np.isnan(coarse).any() else ():
                coarse = np.where(
                    np.isnan(coarse), ndimage.shift(coarse, np.eye(3)[axis] * shift, order=0, mode="nearest"), coarse
                )
        fine = np.empty((2, *tile.shape), np.float32)
        interpolate(coarse, self.step, tile.top - window.top * self.step, tile.left - window.left * self.step, fine)
        return fine


@dataclass(frozen=True)
class CorrectedScene:
    """A scene and its fits. `light_correlation` has red's, near infrared's and NDVI's, before and after."""

    scene: Scene
    relief: Relief | None = None
    k: tuple[float, ...] = (0.0, 0.0)
    normalisation: Normalisation | None = None
    light_correlation: dict[str, tuple[float, float]] | None = None
    samples: dict[tuple[Grid, ...], Array] = field(default_factory=dict)  # kept, to save reading them again

    def pixels(self, windows: list[Grid]) -> Array:
        if (found := self.samples.get(tuple(windows))) is None:
            found = self.samples[tuple(windows)] = sampled(self.read, windows)
        return found

    def read(self, tile: Grid, gradient: Array | None = None) -> Array:
        """Red and near infrared; NaN where they are hidden, in shadow or off the DEM."""
        bands = self.scene.read(tile)
        if self.relief and self.scene.sun:
            light = illumination(self.relief.gradient(tile) if gradient is None else gradient, *self.scene.sun)
            bands = _flattened(bands, light, self.k, self.scene.sun[0])
        if self.normalisation:
            for band, gain, bias in zip(bands, self.normalisation.gain, self.normalisation.bias, strict=True):
                band *= gain
                band += bias
        return bands

    def ndvi(self, tile: Grid) -> Array:
        return ndvi_of(self.read(tile))


def _log_light(light: Array, sun_elevation_deg: float) -> Array:
    return np.asarray(
        np.log(np.where(light >= LEAST_LIGHT, light, np.nan) / float(np.sin(np.radians(sun_elevation_deg))))
    )


def _flattened(bands: Array, light: Array, k: tuple[float, ...], sun_elevation_deg: float) -> Array:
    """Minnaert: radiance x (light on flat ground / light here)^k."""
    log_light = _log_light(light, sun_elevation_deg)
    for band, power in zip(bands, k, strict=True):
        band *= np.exp(-power * log_light)
    return bands


def correct(
    scene: Scene, grid: Grid, relief: Relief | None, notes: Notes, reference: CorrectedScene | None = None
) -> CorrectedScene:
    """Fit a scene's correction over a grid in metres: for relief if given, then towards a `reference`."""
    windows = sample_windows(grid, scene)
    if not windows:
        raise OverlapError(f"{scene.name} does not overlap the area.\nCheck that it is the right file, and its CRS.")
    corrected = _for_relief(scene, relief, windows, notes) if relief else CorrectedScene(scene)
    if reference is None:
        return corrected
    shared = sample_windows(grid, scene, reference.scene)
    fit = fit_normalisation(corrected.pixels(shared), reference.pixels(shared)) if shared else None
    if fit is None:
        notes.add(
            "warning",
            scene.name,
            f"too little ground is clear in both it and {reference.scene.name}, so it is not normalised",
        )
    else:
        quality = "agreement {:.2f} and {:.2f}, error {:.0%} and {:.0%}".format(*fit.agreement, *fit.error)
        features = f"{fit.pixels:,} pixels of {fit.features}"
        text = f"normalised to {reference.scene.name} on {features}; for red and near infrared, {quality}"
        if fit.is_weak:
            notes.add("warning", scene.name, f"{text}. That is weak, so only their level is matched")
        else:
            notes.add("read", scene.name, text)
    return replace(corrected, normalisation=fit, samples={})


def _for_relief(scene: Scene, relief: Relief, windows: list[Grid], notes: Notes) -> CorrectedScene:
    if scene.sun is None or not 0 < scene.sun[0] <= 90:
        raise DataError(
            f"{scene.name} does not say where the sun stood.\n"
            f"Set {scene.source.setting('sun_elevation')} and {scene.source.setting('sun_azimuth')}, in degrees."
        )
    bands, gradient = np.split(
        sampled(lambda tile: np.concatenate([scene.read(tile), relief.gradient(tile)]), windows), 2
    )
    if np.isnan(gradient).all():
        raise OverlapError(
            f"{scene.name} does not overlap the DEM.\nCheck that both are the right files, and their CRS."
        )
    light = illumination(gradient, *scene.sun)
    log_light = _log_light(light, scene.sun[0])
    usable = (np.hypot(*gradient) >= _LEAST_GRADIENT) & np.isfinite(log_light) & (bands > 0).all(axis=0)
    fitted = [fit_minnaert(band[usable], log_light[usable]) for band in bands]
    k = tuple(float(np.clip(power, 0, 1)) for power in fitted)
    for role, power, bounded in zip(ROLES, fitted, k, strict=True):
        if power != bounded:
            notes.add(
                "repaired",
                scene.name,
                f"Minnaert k for {role} came out as {power:.2f}, which shading cannot cause; {bounded:g} is used",
            )
    after = _flattened(bands.copy(), light, k, scene.sun[0])
    pairs = zip((*ROLES, "ndvi"), (*bands, ndvi_of(bands)), (*after, ndvi_of(after)), strict=True)
    hidden = np.isnan(after[0])[np.isfinite(light)].mean()
    notes.add(
        "read",
        scene.name,
        "Minnaert k is {:.2f} for red and {:.2f} for near infrared; ".format(*k)
        + f"{hidden:.0%} is hidden or in shadow",
    )
    correlations = {name: (correlation(old, light), correlation(new, light)) for name, old, new in pairs}
    return CorrectedScene(scene, relief, k, None, correlations, {tuple(windows): after})
