"""Slope, aspect and curvature from each cell's eight neighbours."""

import numpy as np

from headscarp.core.arrays import Array, kernel, step

CellSize = float | tuple[float, float]  # width and height


def slope(dem: Array, cell_size_m: CellSize) -> Array:
    """Slope in degrees, by Horn's method.

    >>> slope(np.array([[0.0, 10, 20]] * 3), 10).round(3).tolist()[0]
    [45.0, 45.0, 45.0]
    """
    return slope_of(*_whole(dem, cell_size_m)[:2])


def aspect(dem: Array, cell_size_m: CellSize) -> Array:
    """The compass direction that the ground faces, in degrees; NaN where it is flat."""
    return aspect_of(*_whole(dem, cell_size_m)[:2])


def curvature(dem: Array, cell_size_m: CellSize) -> Array:
    """Total curvature per 100 m: positive on ridges, negative in hollows."""
    return np.asarray(_whole(dem, cell_size_m)[2])


def hillshade(dem: Array, cell_size_m: CellSize, elevation_deg: float = 45, azimuth_deg: float = 315) -> Array:
    """The cosine of the angle between the sun and the ground's normal; negative on ground that faces away."""
    return illumination(_whole(dem, cell_size_m)[:2], elevation_deg, azimuth_deg)


def illumination(gradient: Array, elevation_deg: float, azimuth_deg: float) -> Array:
    east, north = gradient
    elevation, azimuth = np.radians([elevation_deg, azimuth_deg], dtype=np.float32)
    towards_sun = east * np.sin(azimuth) + north * np.cos(azimuth)
    return np.asarray((np.sin(elevation) - np.cos(elevation) * towards_sun) / np.sqrt(1 + east**2 + north**2))


def slope_of(east: Array, north: Array) -> Array:
    return np.asarray(np.arctan(np.sqrt(east * east + north * north)) * np.float32(180 / np.pi))


def aspect_of(east: Array, north: Array) -> Array:
    degrees = np.arctan2(east, north) * np.float32(180 / np.pi) + 180  # the gradient points uphill
    return np.where((east == 0) & (north == 0), np.nan, np.where(degrees >= 360, 0, degrees))


def derivatives(padded: Array, cell_size_m: tuple[float, float]) -> Array:
    """The rise towards east and north, and the curvature, for all but the outer ring of cells."""
    out = np.empty((3, padded.shape[0] - 2, padded.shape[1] - 2), np.float32)
    _derivatives(np.ascontiguousarray(padded, np.float32), *cell_size_m, out)
    return out


def _whole(dem: Array, cell_size_m: CellSize) -> Array:
    width, height = np.broadcast_to(np.asarray(cell_size_m, float), 2)
    heights = np.ma.filled(np.ma.asarray(dem, np.float32), np.nan)
    return derivatives(np.pad(heights, 1, constant_values=np.nan), (width, height))


@step
def _facing_pair(
    one: np.float32, other: np.float32, guess_one: np.float32, guess_other: np.float32
) -> tuple[np.float32, np.float32]:
    """Rises to two opposite neighbours. A missing one continues the line from the other, so edges keep their slope."""
    first = one if one == one else (-other if other == other else guess_one)
    return first, other if other == other else (-one if one == one else guess_other)


@kernel
def _derivatives(dem: Array, width: float, height: float, out: Array) -> None:
    zero, two = np.float32(0), np.float32(2)
    per_x, per_y = np.float32(1 / (8 * width)), np.float32(1 / (8 * height))
    bend_x, bend_y = np.float32(-100 / width**2), np.float32(-100 / height**2)
    for row in range(out.shape[1]):
        above, level, below = dem[row], dem[row + 1], dem[row + 2]
        east, north, bend = out[0, row], out[1, row], out[2, row]
        for column in range(east.size):
            z = level[column + 1]
            e, w = _facing_pair(level[column + 2] - z, level[column] - z, zero, zero)
            n, s = _facing_pair(above[column + 1] - z, below[column + 1] - z, zero, zero)
            ne, sw = _facing_pair(above[column + 2] - z, below[column] - z, n + e, s + w)
            nw, se = _facing_pair(above[column] - z, below[column + 2] - z, n + w, s + e)
            gap = z - z  # NaN where the cell itself has no height
            east[column] = (ne + se - nw - sw + two * (e - w)) * per_x + gap
            north[column] = (ne + nw - se - sw + two * (n - s)) * per_y + gap
            bend[column] = (e + w) * bend_x + (n + s) * bend_y + gap
