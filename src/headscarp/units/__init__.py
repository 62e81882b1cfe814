"""Drainage, and the slope units that lie between its streams and divides. The DEM is north up, in metres."""

from headscarp.hydrology.drainage import Drainage
from headscarp.units.delineation import SlopeUnits, delineate

__all__ = ["Drainage", "SlopeUnits", "delineate"]
