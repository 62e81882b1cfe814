"""Flow direction, flow accumulation and streams. The DEM is north up, in metres."""

from headscarp.hydrology.drainage import Drainage
from headscarp.hydrology.streams import stream_lines

__all__ = ["Drainage", "stream_lines"]
