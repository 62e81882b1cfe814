"""Measures of the ground's shape, and distances across it. All take arrays in metres, north up, with NaN for gaps."""

from headscarp.terrain.distance import Distance
from headscarp.terrain.surface import aspect, curvature, hillshade, slope

__all__ = ["Distance", "aspect", "curvature", "hillshade", "slope"]
