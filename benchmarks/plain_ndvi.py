"""CorrectedScene, normalised NDVI in plain rasterio and NumPy: the peer of `headscarp ndvi`."""

import sys

import numpy as np
import rasterio
from rasterio.warp import Resampling, reproject


def plain_ndvi(before, after, dem, out):
    """The same sums on whole arrays, with fits on a sample and the same file settings."""
    with rasterio.open(after) as image, rasterio.open(dem) as terrain:
        place, size, tags = image.meta, image.res[0], image.tags()
        z = np.empty(image.shape, "float32")
        reproject(
            rasterio.band(terrain, 1),
            z,
            dst_transform=image.transform,
            dst_crs=image.crs,
            resampling=Resampling.cubic,
            num_threads=2,
        )
    south, east = np.gradient(z, np.float32(size))
    elevation, azimuth = np.radians([float(tags["SUN_ELEVATION"]), float(tags["SUN_AZIMUTH"])], dtype="float32")
    light = (np.sin(elevation) - np.cos(elevation) * (east * np.sin(azimuth) - south * np.cos(azimuth))) / np.sqrt(
        1 + east**2 + south**2
    )
    log_light, some = np.log(np.where(light >= 0.05, light, np.nan) / np.sin(elevation)), np.s_[::29, ::29]
    lit = np.isfinite(log_light[some])

    def corrected(path, number, window=...):
        with rasterio.open(path, num_threads=2) as image:
            band = image.read(number)[window].astype("float32")
        band[(band == 0) | (band == 65535)] = np.nan
        k = np.polyfit(log_light[some][lit], np.log(band[some] if window is ... else band)[lit], 1)[0]
        return band * np.exp(np.float32(-np.clip(k, 0, 1)) * log_light[window])

    def normalised(number):
        band = corrected(after, number)
        gain, bias = np.polyfit(band[some][lit], corrected(before, number, some)[lit], 1).astype("float32")
        return band * gain + bias

    red, nir = normalised(1), normalised(2)
    packing = {"driver": "COG", "compress": "deflate", "level": 1, "resampling": "nearest", "num_threads": 2}
    with rasterio.open(out, "w", **place | packing | {"count": 1, "dtype": "float32", "nodata": np.nan}) as dataset:
        dataset.write(np.round((nir - red) / (nir + red) * 4096) / 4096, 1)


if __name__ == "__main__":
    plain_ndvi(*sys.argv[1:])
