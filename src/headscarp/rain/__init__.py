"""Rain: gauge records, events and storms, and fields between the gauges."""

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
