"""The sums over gauges behind each cell of a rain field, written so that they become vector code."""

import numpy as np

from headscarp.core.arrays import Array, fused_kernel, halvings

SPHERICAL, EXPONENTIAL, GAUSSIAN = range(3)
_CHUNK = 512  # cells that stay in the cache while all gauges pass over them
_ONE, _HALF = np.float32(1), np.float32(0.5)


@fused_kernel
def sum_covariances(x: Array, y: Array, gauges: Array, model: int, out: Array) -> None:
    """Add each gauge's weight times its correlation. `gauges` has rows of x, y and weight; distances are in ranges."""
    rate = np.float32(3 / np.log(2))
    for start in range(0, out.size, _CHUNK):
        xs, ys, sums = x[start : start + _CHUNK], y[start : start + _CHUNK], out[start : start + _CHUNK]
        for gauge in range(len(gauges)):
            east, north, weight = gauges[gauge, 0], gauges[gauge, 1], gauges[gauge, 2]
            for cell in range(sums.size):
                squared = (xs[cell] - east) * (xs[cell] - east) + (ys[cell] - north) * (ys[cell] - north)
                if model == SPHERICAL:
                    squared = min(squared, _ONE)
                    sums[cell] += weight * (_ONE - np.sqrt(squared) * (_ONE + _HALF - _HALF * squared))
                else:
                    sums[cell] += weight * halvings(rate * (np.sqrt(squared) if model == EXPONENTIAL else squared))


@fused_kernel
def inverse_distance(x: Array, y: Array, gauges: Array, power: float, out: Array) -> None:
    """The mean of the gauges' values, weighted by distance to the power -`power`. Distances are at most about 1."""
    totals, half, closest = (
        np.empty(_CHUNK, np.float32),
        np.float32(power / 2),
        np.float32(1e-30 ** (2 / max(power, 4))),
    )
    for start in range(0, out.size, _CHUNK):
        xs, ys, sums = x[start : start + _CHUNK], y[start : start + _CHUNK], out[start : start + _CHUNK]
        sums[:], totals[:] = 0, 0
        for gauge in range(len(gauges)):
            east, north, value = gauges[gauge, 0], gauges[gauge, 1], gauges[gauge, 2]
            for cell in range(sums.size):
                squared = (xs[cell] - east) * (xs[cell] - east) + (ys[cell] - north) * (ys[cell] - north) + closest
                weight = _ONE / (squared if power == 2 else squared * np.sqrt(squared) if power == 3 else squared**half)
                sums[cell] += weight * value
                totals[cell] += weight
        for cell in range(sums.size):
            sums[cell] /= totals[cell]
