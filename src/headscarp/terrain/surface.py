"""Slope, aspect and curvature from each cell's eight neighbours.

A missing neighbour continues the line from the opposite one, so cells at edges and beside gaps keep their slope.
"""

import numpy as np

from headscarp.core.arrays import Array, kernel, step, unmasked

CellSize = float | tuple[float, float]  # width and height


def slope(dem: Array, cell_size_m: CellSize) -> Array:
    """The slope angle, by Horn's method. Cells at edges and beside gaps have one too.

    Parameters
    ----------
    dem : array
        Heights in metres, rows x columns, north up. Gaps are NaN or masked.
    cell_size_m : float or tuple of float
        A cell's side, or its width and height, in metres.

    Returns
    -------
    array of float32
        Degrees from the horizontal, shaped like `dem`, with NaN in its gaps.

    References
    ----------
    Horn, B. K. P. (1981). Hill shading and the reflectance map. Proceedings of the IEEE, 69(1), 14-47.

    Examples
    --------
    A plane that rises 10 m in each cell of 10 m:

    >>> import numpy as np
    >>> from headscarp.terrain import slope
    >>> dem = np.array([[0.0, 10, 20]] * 3)
    >>> slope(dem, cell_size_m=10)[0].round(3).tolist()
    [45.0, 45.0, 45.0]
    """
    east, north, _ = _derivatives_of_dem(dem, cell_size_m)
    return slope_of(east, north)


def aspect(dem: Array, cell_size_m: CellSize) -> Array:
    """The compass direction that the terrain faces, by Horn's method.

    Parameters
    ----------
    dem : array
        Heights in metres, rows x columns, north up. Gaps are NaN or masked.
    cell_size_m : float or tuple of float
        A cell's side, or its width and height, in metres.

    Returns
    -------
    array of float32
        Degrees clockwise from north, from 0 to under 360, shaped like `dem`. NaN in its gaps and where it is flat.

    References
    ----------
    Horn, B. K. P. (1981). Hill shading and the reflectance map. Proceedings of the IEEE, 69(1), 14-47.

    Examples
    --------
    A ridge that runs north to south has a side that faces west, a level crest, and a side that faces east:

    >>> import numpy as np
    >>> from headscarp.terrain import aspect
    >>> ridge = np.array([[0.0, 10, 0]] * 3)
    >>> aspect(ridge, cell_size_m=10)[1].round().tolist()
    [270.0, nan, 90.0]
    """
    east, north, _ = _derivatives_of_dem(dem, cell_size_m)
    return aspect_of(east, north)


def curvature(dem: Array, cell_size_m: CellSize) -> Array:
    """Total curvature: the negative Laplacian of height, from each cell's four nearest neighbours.

    Parameters
    ----------
    dem : array
        Heights in metres, rows x columns, north up. Gaps are NaN or masked.
    cell_size_m : float or tuple of float
        A cell's side, or its width and height, in metres.

    Returns
    -------
    array of float32
        Per 100 m: positive on ridges, negative in hollows. Shaped like `dem`, with NaN in its gaps.

    References
    ----------
    Zevenbergen, L. W. and Thorne, C. R. (1987). Quantitative analysis of land surface topography. Earth Surface
    Processes and Landforms, 12(1), 47-56.

    Examples
    --------
    A ridge beside a hollow:

    >>> import numpy as np
    >>> from headscarp.terrain import curvature
    >>> dem = np.array([[5.0, 6, 5, 4, 5]] * 3)
    >>> curvature(dem, cell_size_m=10)[1, [1, 3]].tolist()
    [2.0, -2.0]
    """
    return np.asarray(_derivatives_of_dem(dem, cell_size_m)[2])


def hillshade(dem: Array, cell_size_m: CellSize, elevation_deg: float = 45, azimuth_deg: float = 315) -> Array:
    """Shaded relief: how squarely the sun strikes each cell. Cast shadows are not modelled.

    Parameters
    ----------
    dem : array
        Heights in metres, rows x columns, north up. Gaps are NaN or masked.
    cell_size_m : float or tuple of float
        A cell's side, or its width and height, in metres.
    elevation_deg : float
        The sun's angle above the horizon, in degrees.
    azimuth_deg : float
        The sun's direction, in degrees clockwise from north.

    Returns
    -------
    array of float32
        The cosine of the angle between the sun and the terrain's normal: 1 facing the sun, and negative on terrain
        that faces away. Shaped like `dem`, with NaN in its gaps.

    References
    ----------
    Horn, B. K. P. (1981). Hill shading and the reflectance map. Proceedings of the IEEE, 69(1), 14-47.

    Examples
    --------
    A ridge with sides of 45 degrees, under a low sun in the west:

    >>> import numpy as np
    >>> from headscarp.terrain import hillshade
    >>> ridge = np.array([[0.0, 10, 0]] * 3)
    >>> light = hillshade(ridge, cell_size_m=10, elevation_deg=30, azimuth_deg=270)
    >>> print(light[1].round(2))
    [ 0.97  0.5  -0.26]
    """
    gradient = _derivatives_of_dem(dem, cell_size_m)[:2]
    return illumination(gradient, elevation_deg, azimuth_deg)


def illumination(gradient: Array, elevation_deg: float, azimuth_deg: float) -> Array:
    """The `hillshade` of terrain whose gradient is known.

    Parameters
    ----------
    gradient : array
        Two bands: the rise towards east and north, in metres per metre.
    elevation_deg : float
        The sun's angle above the horizon, in degrees.
    azimuth_deg : float
        The sun's direction, in degrees clockwise from north.

    Returns
    -------
    array
        The cosine of the angle of incidence, from -1 to 1.
    """
    east, north = gradient
    elevation, azimuth = np.radians([elevation_deg, azimuth_deg], dtype=np.float32)
    towards_sun = east * np.sin(azimuth) + north * np.cos(azimuth)
    normal_length = np.sqrt(1 + east**2 + north**2)
    return np.asarray((np.sin(elevation) - np.cos(elevation) * towards_sun) / normal_length)


def slope_of(east: Array, north: Array) -> Array:
    """The `slope` of terrain whose gradient is known.

    Parameters
    ----------
    east, north : array
        The rise towards east and north, in metres per metre, as from `derivatives`.

    Returns
    -------
    array
        Degrees from the horizontal.
    """
    return np.asarray(np.arctan(np.sqrt(east * east + north * north)) * np.float32(180 / np.pi))


def aspect_of(east: Array, north: Array) -> Array:
    """The `aspect` of terrain whose gradient is known.

    Parameters
    ----------
    east, north : array
        The rise towards east and north, in metres per metre, as from `derivatives`.

    Returns
    -------
    array
        Degrees clockwise from north, with NaN where it is flat.
    """
    degrees = np.arctan2(east, north) * np.float32(180 / np.pi) + 180  # the gradient points uphill
    is_flat = (east == 0) & (north == 0)
    return np.where(is_flat, np.nan, np.where(degrees >= 360, 0, degrees))


def derivatives(padded: Array, cell_size_m: tuple[float, float]) -> Array:
    """Horn's gradient and the total `curvature` of a tile.

    Parameters
    ----------
    padded : array
        Heights in metres, north up, with a halo of one cell. Gaps are NaN.
    cell_size_m : tuple of float
        A cell's width and height, in metres.

    Returns
    -------
    array of float32
        Three bands, without the halo: the rise towards east and towards north in metres per metre, and the curvature
        per 100 m.
    """
    out = np.empty((3, padded.shape[0] - 2, padded.shape[1] - 2), np.float32)
    _derivatives(np.ascontiguousarray(padded, np.float32), *cell_size_m, out)
    return out


def _derivatives_of_dem(dem: Array, cell_size_m: CellSize) -> Array:
    """The `derivatives` of a DEM that has no halo."""
    width, height = np.broadcast_to(np.asarray(cell_size_m, float), 2)
    heights = np.asarray(unmasked(dem), np.float32)
    return derivatives(np.pad(heights, 1, constant_values=np.nan), (width, height))


@step
def _facing_pair(
    one: np.float32, other: np.float32, guess_one: np.float32, guess_other: np.float32
) -> tuple[np.float32, np.float32]:
    """Rises to two opposite neighbours. A missing one continues the line from the other, so edges keep their slope."""
    has_one, has_other = one == one, other == other  # NaN alone differs from itself
    first = one if has_one else (-other if has_other else guess_one)
    second = other if has_other else (-one if has_one else guess_other)
    return first, second


@kernel
def _derivatives(dem: Array, width: float, height: float, out: Array) -> None:
    """The compass points name the rises from a cell to its eight neighbours."""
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
