"""From files to factors on one grid: the DEM, the terrain derived from it, and the study's own maps."""

from headscarp.factors.area import Area, load_area
from headscarp.factors.layers import Factor, Layer, Stack
from headscarp.factors.maps import map_layer
from headscarp.factors.terrain import terrain_layers

__all__ = ["Area", "Factor", "Layer", "Stack", "load_area", "map_layer", "terrain_layers"]
