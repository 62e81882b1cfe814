"""Rain as a factor. Its name joins a measure of the storm to a way of interpolating it, as in `wettest_day_idw3`."""

from collections.abc import Callable
from functools import partial
from typing import cast

from headscarp.core.arrays import Array
from headscarp.rain.fields import Idw, Kriging
from headscarp.rain.windows import MEASURES, Measure

_INTERPOLATORS: dict[str, Callable[[Array, Array, Array], Idw | Kriging]] = {
    "idw": partial(Idw, power=2),
    "idw3": partial(Idw, power=3),  # at 2, the many distant gauges together outweigh the near one
    "kriging": Kriging,
}
#: The names that `rain` under [model] may list: every measure with every interpolation. All are in mm.
RAIN_FACTORS = tuple(f"{measure}_{method}" for measure in MEASURES for method in _INTERPOLATORS)


def measure_of(name: str) -> Measure:
    """Find the measure of the storm in a rain factor's name.

    Parameters
    ----------
    name : str
        One of `RAIN_FACTORS`.

    Returns
    -------
    {"total", "wettest_day", "wettest_3_days", "imax", "rte"}

    Examples
    --------
    >>> measure_of("wettest_day_idw3")
    'wettest_day'
    """
    return cast(Measure, name.rpartition("_")[0])


def interpolate_gauges(name: str, x: Array, y: Array, rain_mm: Array) -> Idw | Kriging:
    """Interpolate between gauges, by the method in a rain factor's name.

    Parameters
    ----------
    name : str
        One of `RAIN_FACTORS`. "_idw" and "_idw3" are inverse distance weighting with a power of 2 and 3, and "_kriging"
        is ordinary kriging.
    x, y : ndarray, shape (gauges,)
        The gauges' coordinates, in metres.
    rain_mm : ndarray, shape (gauges,)
        What each measured, in mm.

    Returns
    -------
    Idw or Kriging
        A field whose `at` gives mm anywhere.
    """
    return _INTERPOLATORS[name.rpartition("_")[2]](x, y, rain_mm)
