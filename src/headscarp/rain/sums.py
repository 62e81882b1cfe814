"""The sums over gauges behind each cell of a rain field, written so that they become vector code.

Both kernels take the cells a chunk at a time and pass every gauge over the chunk. All their arrays are float32.
"""

import numpy as np

from headscarp.core.arrays import Array, fused_kernel, halvings

SPHERICAL, EXPONENTIAL, GAUSSIAN = range(3)  # in the order of `variogram.MODELS`
_CHUNK = 512  # cells that stay in the cache while all gauges pass over them
# A plain 1 or 0.5 would turn the sums into double precision.
_ONE = np.float32(1)
_HALF = np.float32(0.5)


@fused_kernel
def sum_covariances(x: Array, y: Array, gauges: Array, model: int, out: Array) -> None:
    """Add to each cell the sum over the gauges of their kriging weight times their correlation with it.

    Parameters
    ----------
    x, y : ndarray, shape (cells,)
        The cells' coordinates, in multiples of the variogram's range.
    gauges : ndarray, shape (gauges, 3)
        Rows of x and y, in the same unit, and the dual kriging weight.
    model : int
        `SPHERICAL`, `EXPONENTIAL` or `GAUSSIAN`.
    out : ndarray, shape (cells,)
        The trend at each cell, to which the sums are added in place.
    """
    rate = np.float32(3 / np.log(2))  # exp(-3 h) is 2^-(rate h)
    for start in range(0, out.size, _CHUNK):
        chunk_x = x[start : start + _CHUNK]
        chunk_y = y[start : start + _CHUNK]
        sums = out[start : start + _CHUNK]
        for gauge in range(len(gauges)):
            gauge_x, gauge_y = gauges[gauge, 0], gauges[gauge, 1]
            weight = gauges[gauge, 2]
            for cell in range(sums.size):
                dx = chunk_x[cell] - gauge_x
                dy = chunk_y[cell] - gauge_y
                squared = dx * dx + dy * dy
                if model == SPHERICAL:  # 1 - 1.5 h + 0.5 h^3, which is 0 from h = 1 on
                    squared = min(squared, _ONE)
                    sums[cell] += weight * (_ONE - np.sqrt(squared) * (_ONE + _HALF - _HALF * squared))
                else:  # exp(-3 h), or exp(-3 h^2) for the Gaussian
                    sums[cell] += weight * halvings(rate * (np.sqrt(squared) if model == EXPONENTIAL else squared))


@fused_kernel
def inverse_distance(x: Array, y: Array, gauges: Array, power: float, out: Array) -> None:
    """Give each cell the mean of the gauges' values, weighted by inverse distance.

    Parameters
    ----------
    x, y : ndarray, shape (cells,)
        The cells' coordinates, scaled so that distances are at most about 1.
    gauges : ndarray, shape (gauges, 3)
        Rows of x and y, on the same scale, and the gauge's value.
    power : float
        A weight is the distance to the power -`power`.
    out : ndarray, shape (cells,)
        Overwritten with the means.
    """
    weight_sums = np.empty(_CHUNK, np.float32)
    half_power = np.float32(power / 2)
    least_squared = np.float32(1e-30 ** (2 / max(power, 4)))  # keeps the weight finite in a cell right on a gauge
    for start in range(0, out.size, _CHUNK):
        chunk_x = x[start : start + _CHUNK]
        chunk_y = y[start : start + _CHUNK]
        sums = out[start : start + _CHUNK]
        sums[:] = 0
        weight_sums[:] = 0
        for gauge in range(len(gauges)):
            gauge_x, gauge_y = gauges[gauge, 0], gauges[gauge, 1]
            value = gauges[gauge, 2]
            for cell in range(sums.size):
                dx = chunk_x[cell] - gauge_x
                dy = chunk_y[cell] - gauge_y
                squared = dx * dx + dy * dy + least_squared
                if power == 2:  # the usual powers avoid the slow general one
                    powered = squared
                elif power == 3:
                    powered = squared * np.sqrt(squared)
                else:
                    powered = squared**half_power
                weight = _ONE / powered
                sums[cell] += weight * value
                weight_sums[cell] += weight
        for cell in range(sums.size):
            sums[cell] /= weight_sums[cell]
