"""Rain: gauge records, rainfall events and storms, and interpolation between the gauges.

`read_network` turns files of records into a `Network` of hourly `Gauge` series. `find_events`, `yearly_peaks` and
`find_storms` summarise it, and `Idw` and `Kriging` interpolate a value from each gauge. Amounts are in millimetres and
times in local standard time.
"""

from headscarp.rain.events import find_events, find_storms, yearly_peaks
from headscarp.rain.fields import Idw, Kriging
from headscarp.rain.gauge import Gauge
from headscarp.rain.network import Network
from headscarp.rain.reading import read_network
from headscarp.rain.records import Records
from headscarp.rain.variogram import Variogram

__all__ = [
    "Gauge",
    "Idw",
    "Kriging",
    "Network",
    "Records",
    "Variogram",
    "find_events",
    "find_storms",
    "read_network",
    "yearly_peaks",
]
