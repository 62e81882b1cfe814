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
RAIN_FACTORS = tuple(f"{measure}_{method}" for measure in MEASURES for method in _INTERPOLATORS)


def measure_of(name: str) -> Measure:
    """The measure in a rain factor's name.

    >>> measure_of("wettest_day_idw3")
    'wettest_day'
    """
    return cast(Measure, name.rpartition("_")[0])


def interpolate_gauges(name: str, x: Array, y: Array, rain_mm: Array) -> Idw | Kriging:
    """A field through the gauges' amounts, by the method in a rain factor's name."""
    return _INTERPOLATORS[name.rpartition("_")[2]](x, y, rain_mm)
