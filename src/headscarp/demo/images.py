"""Satellite images of the watershed: shaded by its relief, each with its own haze, and showing recent scars."""

from datetime import date

import geopandas as gpd
import numpy as np
from scipy import ndimage

from headscarp.core.arrays import Array
from headscarp.core.shapes import Spans
from headscarp.demo.watershed import Watershed

SUN_ELEVATION, SUN_AZIMUTH = 52.0, 128.0
_LEAVES, _SOIL = np.array([0.035, 0.40])[:, None, None], np.array([0.21, 0.25])[:, None, None]  # red and infrared
_REGROWTH_YEARS = 4


def make_image(rng: np.random.Generator, shed: Watershed, landslides: gpd.GeoDataFrame, day: date) -> Array:
    """Red and near infrared, in ten-thousandths."""
    past = landslides[landslides["date"] < str(day)]
    ages = (np.datetime64(day) - past["date"].to_numpy().astype("datetime64[D]")).astype(float) / 365
    bare = Spans.of(past.geometry.to_numpy(), shed.grid).paint(shed.grid, np.clip(1.2 - ages / _REGROWTH_YEARS, 0, 1))
    green = shed.vigour * (1 - ndimage.gaussian_filter(np.nan_to_num(bare), 0.4))
    zenith, towards = np.radians([90 - SUN_ELEVATION, 90 - SUN_AZIMUTH])
    light = np.cos(zenith) * np.cos(shed.slope) + np.sin(zenith) * np.sin(shed.slope) * np.cos(shed.downhill - towards)
    shading = (np.maximum(light, 0.03) / np.cos(zenith)) ** np.array([0.45, 0.6])[:, None, None]
    seen = (green * _LEAVES + (1 - green) * _SOIL) * shading * rng.uniform(0.9, 1.1, (2, 1, 1)) + rng.uniform(0, 0.015)
    return np.asarray(
        (seen * (1 + 0.03 * rng.standard_normal(seen.shape, np.float32)) * 1000).round().clip(1) * 10, np.uint16
    )
