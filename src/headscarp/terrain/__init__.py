"""Terrain analysis: slope, aspect, curvature, hillshade, and the distance to features.

A DEM is an array of heights in metres, north up, with NaN for gaps.
"""

from headscarp.terrain.distance import Distance
from headscarp.terrain.surface import aspect, curvature, hillshade, slope

__all__ = ["Distance", "aspect", "curvature", "hillshade", "slope"]
