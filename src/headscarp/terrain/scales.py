"""Multi-scale terrain analysis: the shape of the terrain at a wider scale than one cell.

Each measure is a Gaussian-weighted mean of a few *moments*. Gaps have no weight, and it is the gradient that is
smoothed, so land beside the sea or the DEM's edge is not flattened. Moments can be summed over blocks of cells,
which lets a wide Gaussian run on a coarse grid.
"""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.terrain.surface import derivatives, slope_of

MEASURES = ("height_above", "slope", "profile_curvature", "plan_curvature", "relief", "slope_spread", "alignment")
_HEIGHT, _SLOPE, _PROFILE, _PLAN, _RELIEF, _SLOPE_SPREAD, _ALIGNMENT = range(len(MEASURES))
_MOMENTS = 7  # weight, height, its square, rise to the east, rise to the north, slope, its square
_LEAST_SIGMA_CELLS = 1.5  # a coarser grid would show through the result


@dataclass(frozen=True)
class Scale:
    """A Gaussian, and the coarsest grid that it can run on.

    Attributes
    ----------
    sigma_m : float
        The Gaussian's standard deviation, in metres.
    cell_size_m : tuple of float
        The width and height of the DEM's cells, in metres.
    """

    sigma_m: float
    cell_size_m: tuple[float, float]

    @property
    def step(self) -> int:
        """How many DEM cells wide a cell of that grid is: a power of two."""
        widest_step = self.sigma_m / max(self.cell_size_m) / _LEAST_SIGMA_CELLS
        return 1 << max(0, int(np.log2(widest_step)))

    @property
    def halo(self) -> int:
        """Coarse cells needed round a tile: three sigmas, and one more for curvature."""
        return int(np.ceil(3 * self.sigma_m / min(self.cell_size_m) / self.step)) + 1

    def measure(self, moments: Array) -> Array:
        """Measure the terrain at this scale.

        Parameters
        ----------
        moments : array
            Those of a tile and its `halo`, summed over blocks of `step` by `step` cells, as from `moments_of`.

        Returns
        -------
        array of float32
            A band for each of `MEASURES`, on the coarse grid and without the halo:

            - ``height_above``: the smoothed height in metres, still to be taken from each cell's own.
            - ``slope``: of the smoothed surface, in degrees.
            - ``profile_curvature``, ``plan_curvature``: down the slope and along the contour, per 100 m, convex
              positive.
            - ``relief``, ``slope_spread``: the standard deviations of height in metres, and of slope in degrees.
            - ``alignment``: the smoothed surface's slope over the mean slope. It is 1 on a plane, and 0 where slopes
              face all ways.
        """
        width, height = (size * self.step for size in self.cell_size_m)
        rows, columns = (length - 2 * self.halo for length in moments.shape[1:])
        means = np.empty((_MOMENTS, rows + 2, columns + 2))  # curvature needs a ring of neighbours
        _smooth(moments, self._weights(height), self._weights(width), means)
        out = np.empty((len(MEASURES), rows, columns), np.float32)
        _measure(means, width, height, out)
        slope_deg = np.arctan(out[_SLOPE]) * np.float32(180 / np.pi)
        mean_slope_deg = out[_ALIGNMENT]
        out[_SLOPE] = slope_deg
        out[_ALIGNMENT] = slope_deg / (mean_slope_deg + np.float32(0.05))  # the constant keeps flats from 0 / 0
        return out

    def _weights(self, coarse_size_m: float) -> Array:
        variance = (self.sigma_m / coarse_size_m) ** 2 - (1 - self.step**-2) / 12  # block sums did some smoothing
        distances = np.arange(1 - self.halo, self.halo)
        return np.exp(-(distances**2) / (2 * variance))


def moments_of(padded: Array, cell_size_m: tuple[float, float], step: int = 1) -> Array:
    """The sums that the measures at every scale are made from.

    Parameters
    ----------
    padded : array
        Heights in metres, north up, with a halo of one cell. Gaps are NaN.
    cell_size_m : tuple of float
        A cell's width and height, in metres.
    step : int
        Sum over blocks of `step` by `step` cells. Inside the halo, the rows and columns must be multiples of it.

    Returns
    -------
    array
        Seven bands: the number of cells with a height, and their sums of height (m), its square, the rise to the east
        and to the north (m/m), slope (degrees) and its square.
    """
    east, north, _ = derivatives(padded, cell_size_m)
    out = np.zeros((_MOMENTS, east.shape[0] // step, east.shape[1] // step))
    _add_moments(padded, east, north, slope_of(east, north), step, out)
    return out


def halved(moments: Array) -> Array:
    """Sum moments over blocks of two by two.

    Parameters
    ----------
    moments : array
        Bands x rows x columns, with even numbers of rows and columns.

    Returns
    -------
    array
        With half as many rows and columns.
    """
    rows = moments[:, ::2] + moments[:, 1::2]
    return np.asarray(rows[:, :, ::2] + rows[:, :, 1::2])


def interpolate(coarse: Array, step: int, top: int, left: int, out: Array) -> None:
    """Resample coarse bands bilinearly onto a fine grid.

    Parameters
    ----------
    coarse : array
        Bands x rows x columns. It must reach a coarse cell beyond `out` on every side; this is not checked.
    step : int
        How many fine cells wide a coarse cell is.
    top, left : int
        How many fine cells the corner of `out` lies from the corner of `coarse`.
    out : array of float32
        Bands x rows x columns, to fill.
    """
    # The centres of the fine cells, in coarse cells from the first coarse centre.
    down = (np.arange(out.shape[1]) + top + 0.5) / step - 0.5
    across = (np.arange(out.shape[2]) + left + 0.5) / step - 0.5
    row_shares = (down % 1).astype(np.float32)
    column_shares = (across % 1).astype(np.float32)
    _interpolate(coarse, down.astype(np.uint32), across.astype(np.uint32), row_shares, column_shares, out)


@kernel
def _add_moments(padded: Array, east: Array, north: Array, slope: Array, step: int, out: Array) -> None:
    for row in range(east.shape[0]):
        block_row = row // step
        for offset in range(step):
            for block in range(out.shape[2]):
                column = np.uint64(block * step + offset)  # unsigned, which spares the test for a negative index
                z = np.float64(padded[row + 1, column + np.uint64(1)])
                angle = np.float64(slope[row, column])
                if z == z:  # not NaN
                    out[0, block_row, block] += 1
                    out[1, block_row, block] += z
                    out[2, block_row, block] += z * z
                    out[3, block_row, block] += east[row, column]
                    out[4, block_row, block] += north[row, column]
                    out[5, block_row, block] += angle
                    out[6, block_row, block] += angle * angle


@kernel
def _smooth(moments: Array, down: Array, across: Array, means: Array) -> None:
    """Convolve down and then across, a row at a time, and divide by the convolved weight."""
    line = np.empty(moments.shape[2])
    for row in range(means.shape[1]):
        for moment in range(len(moments)):
            line[:] = 0
            for tap in range(down.size):
                source, weight = moments[moment, row + tap], down[tap]
                for column in range(line.size):
                    line[column] += weight * source[column]
            target, total = means[moment, row], means[0, row]
            target[:] = 0
            for tap in range(across.size):
                source, weight = line[tap:], across[tap]
                for column in range(target.size):
                    target[column] += weight * source[column]
            for column in range(target.size if moment else 0):  # moment 0 is the weight itself
                target[column] /= total[column]


@kernel
def _measure(means: Array, width: float, height: float, out: Array) -> None:
    """Fill `out` as `Scale.measure` describes, but with the tangent of the slope, and the mean slope as the last band.

    `p` and `q` are the first derivatives of the smoothed height, and `xx`, `yy` and `xy` the second.
    """
    z, z_squared = means[1], means[2]
    east, north = means[3], means[4]
    slope, slope_squared = means[5], means[6]
    for top in range(out.shape[1]):
        for left in range(out.shape[2]):
            row, column = top + 1, left + 1
            p, q = east[row, column], north[row, column]
            xx = (east[row, left + 2] - east[row, left]) / (2 * width)
            yy = (north[top, column] - north[top + 2, column]) / (2 * height)
            xy = (east[top, column] - east[top + 2, column]) / (4 * height)
            xy += (north[row, left + 2] - north[row, left]) / (4 * width)
            steepness = p * p + q * q
            scale = -100 / (max(steepness, 1e-30) * np.sqrt(1 + steepness))
            out[_HEIGHT, top, left] = z[row, column]
            out[_SLOPE, top, left] = np.sqrt(steepness)
            out[_PROFILE, top, left] = scale * (p * p * xx + 2 * p * q * xy + q * q * yy) / (1 + steepness)
            out[_PLAN, top, left] = scale * (q * q * xx - 2 * p * q * xy + p * p * yy)
            out[_RELIEF, top, left] = np.sqrt(abs(z_squared[row, column] - z[row, column] ** 2))
            out[_SLOPE_SPREAD, top, left] = np.sqrt(abs(slope_squared[row, column] - slope[row, column] ** 2))
            out[_ALIGNMENT, top, left] = slope[row, column]


@kernel
def _interpolate(coarse: Array, rows: Array, columns: Array, down: Array, across: Array, out: Array) -> None:
    """Widen the two coarse rows round a fine row only when they change, then blend them."""
    wide = np.empty((2, columns.size), np.float32)
    for band in range(len(coarse)):
        for row in range(rows.size):
            for side in range(2 if row == 0 or rows[row] != rows[row - 1] else 0):
                source = coarse[band, rows[row] + side]
                for column in range(columns.size):
                    first = source[columns[column]]
                    wide[side, column] = first + across[column] * (source[columns[column] + 1] - first)
            upper, lower = wide[0], wide[1]
            target = out[band, row]
            share = down[row]
            for column in range(columns.size):
                target[column] = upper[column] + share * (lower[column] - upper[column])
