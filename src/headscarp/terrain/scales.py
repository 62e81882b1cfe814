"""The shape of the ground at a wider scale than one cell.

Each measure is a Gaussian-weighted mean of a few *moments*. Gaps have no weight, and it is the gradient that is
smoothed, so ground beside the sea or the DEM's edge is not flattened. Moments can be summed over blocks of cells,
which lets a wide Gaussian run on a coarse grid.
"""

from dataclasses import dataclass

import numpy as np

from headscarp.core.arrays import Array, kernel
from headscarp.terrain.surface import derivatives, slope_of

MEASURES = ("height_above", "slope", "profile_curvature", "plan_curvature", "relief", "slope_spread", "alignment")
_MOMENTS = 7  # weight, height, its square, rise to the east, rise to the north, slope, its square
_LEAST_SIGMA_CELLS = 1.5  # a coarser grid would show through the result


@dataclass(frozen=True)
class Scale:
    """A Gaussian, and the coarsest grid that it can run on."""

    sigma_m: float
    cell_size_m: tuple[float, float]

    @property
    def step(self) -> int:
        """How many DEM cells wide a cell of that grid is: a power of two."""
        return 1 << max(0, int(np.log2(self.sigma_m / max(self.cell_size_m) / _LEAST_SIGMA_CELLS)))

    @property
    def halo(self) -> int:
        """Coarse cells needed round a tile: three sigmas, and one more for curvature."""
        return int(np.ceil(3 * self.sigma_m / min(self.cell_size_m) / self.step)) + 1

    def measure(self, moments: Array) -> Array:
        """MEASURES inside the halo. The first holds the smoothed height, to be taken from each cell's own."""
        width, height = (size * self.step for size in self.cell_size_m)
        means = np.empty((_MOMENTS, *(np.array(moments.shape[1:]) - 2 * self.halo + 2)))
        _smooth(moments, self._weights(height), self._weights(width), means)
        out = np.empty((len(MEASURES), means.shape[1] - 2, means.shape[2] - 2), np.float32)
        _measure(means, width, height, out)
        out[1] = np.arctan(out[1]) * np.float32(180 / np.pi)
        out[6] = out[1] / (out[6] + np.float32(0.05))  # 1 on a plane, and 0 where slopes face all ways
        return out

    def _weights(self, coarse_size_m: float) -> Array:
        variance = (self.sigma_m / coarse_size_m) ** 2 - (1 - self.step**-2) / 12  # block sums did some smoothing
        return np.exp(-(np.arange(1 - self.halo, self.halo) ** 2) / (2 * variance))


def moments_of(padded: Array, cell_size_m: tuple[float, float], step: int = 1) -> Array:
    """Moments for all but the outer ring of a DEM's cells, summed over blocks of `step` by `step`."""
    east, north, _ = derivatives(padded, cell_size_m)
    out = np.zeros((_MOMENTS, east.shape[0] // step, east.shape[1] // step))
    _add_moments(padded, east, north, slope_of(east, north), step, out)
    return out


def halved(moments: Array) -> Array:
    """Moments summed over blocks of two by two."""
    rows = moments[:, ::2] + moments[:, 1::2]
    return np.asarray(rows[:, :, ::2] + rows[:, :, 1::2])


def interpolate(coarse: Array, step: int, top: int, left: int, out: Array) -> None:
    """Fill `out` bilinearly. Its corner lies `top` and `left` fine cells from the corner of `coarse`."""
    down, across = (
        (np.arange(size) + start + 0.5) / step - 0.5 for size, start in zip(out.shape[1:], (top, left), strict=True)
    )
    row_shares, column_shares = ((place % 1).astype(np.float32) for place in (down, across))
    _interpolate(coarse, down.astype(np.uint32), across.astype(np.uint32), row_shares, column_shares, out)


@kernel
def _add_moments(padded: Array, east: Array, north: Array, slope: Array, step: int, out: Array) -> None:
    for row in range(east.shape[0]):
        block_row = row // step
        for offset in range(step):
            for block in range(out.shape[2]):
                column = np.uint64(block * step + offset)
                z, angle = np.float64(padded[row + 1, column + np.uint64(1)]), np.float64(slope[row, column])
                if z == z:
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
            for column in range(target.size if moment else 0):
                target[column] /= total[column]


@kernel
def _measure(means: Array, width: float, height: float, out: Array) -> None:
    """Curvatures are those of the smoothed surface down the slope and along the contour, per 100 m, convex positive."""
    z, z_squared, east, north, slope, slope_squared = means[1], means[2], means[3], means[4], means[5], means[6]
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
            out[0, top, left] = z[row, column]
            out[1, top, left] = np.sqrt(steepness)
            out[2, top, left] = scale * (p * p * xx + 2 * p * q * xy + q * q * yy) / (1 + steepness)
            out[3, top, left] = scale * (q * q * xx - 2 * p * q * xy + p * p * yy)
            out[4, top, left] = np.sqrt(abs(z_squared[row, column] - z[row, column] ** 2))
            out[5, top, left] = np.sqrt(abs(slope_squared[row, column] - slope[row, column] ** 2))
            out[6, top, left] = slope[row, column]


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
            upper, lower, target, share = wide[0], wide[1], out[band, row], down[row]
            for column in range(columns.size):
                target[column] = upper[column] + share * (lower[column] - upper[column])
