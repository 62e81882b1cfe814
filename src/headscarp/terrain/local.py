"""The terrain factors that a cell and its eight neighbours give, by the names that a study file uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array
from headscarp.terrain.surface import aspect_of, derivatives, slope_of


@dataclass(frozen=True)
class _Surface:
    height_m: Array
    rise_east: Array  # metres per metre
    rise_north: Array
    curvature: Array

    def facing(self, rise: Array) -> Array:
        """The sine of the slope times the sine or cosine of the aspect.

        Unlike aspect, it has no seam at north and fades on flat land.
        """
        return np.asarray(-rise / np.sqrt(1 + self.rise_east * self.rise_east + self.rise_north * self.rise_north))


_FORMULAS: dict[str, Callable[[_Surface], Array]] = {
    "elevation": lambda surface: surface.height_m,
    "slope": lambda surface: slope_of(surface.rise_east, surface.rise_north),
    "aspect": lambda surface: aspect_of(surface.rise_east, surface.rise_north),
    "curvature": lambda surface: surface.curvature,
    "facing_east": lambda surface: surface.facing(surface.rise_east),
    "facing_north": lambda surface: surface.facing(surface.rise_north),
}
#: The names that `terrain` under [model] may list.
LOCAL_FACTORS = tuple(_FORMULAS)
DIRECTIONS = ("aspect",)  # those that are bearings in degrees, and so need a circular mean


def fill_local_factors(padded: Array, cell_size_m: tuple[float, float], names: Sequence[str], out: Array) -> None:
    """Compute local terrain factors for a tile, in place.

    Parameters
    ----------
    padded : ndarray
        Heights in metres, north up, with a halo of one cell. Gaps are NaN.
    cell_size_m : tuple of float
        A cell's width and height, in metres.
    names : sequence of str
        Any of "elevation" (metres), "slope" (degrees), "aspect" (degrees clockwise from north), "curvature" (per 100 m,
        positive on ridges), and "facing_east" and "facing_north". Those two are the sine of the slope times the sine
        or cosine of the aspect, from -1 to 1.
    out : ndarray, shape (factors, rows, columns)
        Gets a plane for each name, without the halo.

    Examples
    --------
    A plane of 45 degrees that rises to the east, and so faces west:

    >>> dem = np.array([[0.0, 10, 20]] * 3)
    >>> out = np.empty((3, 1, 1))
    >>> fill_local_factors(dem, (10, 10), ["elevation", "slope", "facing_east"], out)
    >>> out.ravel().round(2).tolist()
    [10.0, 45.0, -0.71]
    """
    surface = _Surface(padded[1:-1, 1:-1], *derivatives(padded, cell_size_m))
    for plane, name in zip(out, names, strict=True):
        plane[:] = _FORMULAS[name](surface)
