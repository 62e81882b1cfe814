"""One image's red and near-infrared bands, with cloud, snow, saturation and no data masked."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.io.dates import date_in_name, parse_dates
from headscarp.io.products import Band, Product, find_product
from headscarp.io.projections import LONGITUDE_LATITUDE, bounds_in
from headscarp.io.rasters import FILL_VALUES, Raster, kept_open
from headscarp.io.source import Source

ROLES = ("red", "nir")
_DESCRIBED = {"red": r"(?<!infra)(?<!infra-)\bred\b(?![ _-]?edge)|^XS2$", "nir": r"\bnir\b|near[ _-]?infra|^XS3$"}
_SENTINEL_SINCE_OFFSET = re.compile(r"T\d\d[A-Z]{3}_20(2[2-9]|[3-9]\d)\d{4}T\d{6}_B")
_LANDSAT_HIDDEN = 0b111111  # fill, dilated cloud, cirrus, cloud, its shadow, snow
_SENTINEL_HIDDEN = (0, 1, 3, 8, 9, 10, 11)  # no data, saturated, cloud shadow, cloud, cirrus, snow
_OVERPASS_H = 10.5  # local solar time, give or take half an hour, for all three families


@dataclass(frozen=True)
class Image:
    """What the user says of an image. Whatever is left out comes from its metadata.

    Attributes
    ----------
    source : Source
        A multi-band file, or a product's folder or metadata file.
    red, nir : int or Path, optional
        The red and the near-infrared band: its number, from 1, or its own file.
    date : str, optional
        The day on which it was taken.
    sun_elevation, sun_azimuth : float, optional
        In degrees above the horizon, and clockwise from north.
    scale, offset : tuple of float, optional
        value = stored number x scale + offset. One for both bands, or one each.
    saturated : float, optional
        The stored number of a saturated pixel.
    mask : Path, optional
        A raster that is not 0 under cloud, or Landsat's QA_PIXEL or Sentinel-2's SCL.
    """

    source: Source
    red: int | Path | None = None
    nir: int | Path | None = None
    date: str | None = None
    sun_elevation: float | None = None
    sun_azimuth: float | None = None
    scale: tuple[float, ...] | None = None
    offset: tuple[float, ...] | None = None
    saturated: float | None = None
    mask: Path | None = None

    def sources(self) -> list[Source]:
        """List the files that the image is read from.

        Returns
        -------
        list of Source
            Its metadata, mask and bands, each once.
        """
        self.source.require()
        product = find_product(self.source.path)
        band_paths = [self._band(role, product).path for role in ROLES]
        paths = [product.metadata, self.mask or product.mask, *band_paths]
        return [replace(self.source, path=path) for path in dict.fromkeys(paths) if path]

    def _band(self, role: str, product: Product) -> Band:
        """Where the red or the near-infrared band is: as stated, else as the product or the file describes it."""
        stated = getattr(self, role)
        listed = product.bands.get(role)
        if stated is None:
            return listed or self._described_band(role)

        path = self.source.path
        is_whole_product = path.is_dir() or (product.metadata is not None and path.name == product.metadata.name)
        if isinstance(stated, Path):
            band = Band(stated)
        elif listed and is_whole_product:
            band = Band(listed.path, stated)
        else:
            band = Band(path, stated)
        for known in product.bands.values():  # the product's own entry also has its scaling and saturation
            if (known.path.resolve(), known.number) == (band.path.resolve(), band.number):
                return known
        return band

    def _described_band(self, role: str) -> Band:
        raster = Raster.open(replace(self.source, band=1))
        found = [
            number
            for number, text in enumerate(raster.descriptions, 1)
            if re.search(_DESCRIBED[role], text, re.IGNORECASE)
        ]
        if len(found) != 1:
            raise DataError(
                f"{self.source.path.name} does not say which band is {role}.\n"
                f"Set {self.source.setting(role)} to its number or its file."
            )
        return Band(self.source.path, found[0])


@dataclass(frozen=True)
class Scene:
    """An opened image. Its pixels are read a tile at a time.

    Attributes
    ----------
    source : Source
        Where it came from.
    bands : (Raster, Raster)
        Red and near infrared.
    mask : Raster or None
        Its cloud mask.
    date : datetime or None
        The start of the day on which it was taken.
    sun : (float, float) or None
        The sun's elevation and azimuth, in degrees.
    """

    source: Source
    bands: tuple[Raster, Raster]
    mask: Raster | None
    date: datetime | None
    sun: tuple[float, float] | None

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.source.name

    @property
    def grid(self) -> Grid:
        """The grid of its red band."""
        return self.bands[0].grid

    @property
    def day(self) -> datetime:
        """Its `date`, for a job that needs one: raises `DataError` if there is none."""
        if self.date is None:
            raise DataError(f"There is no date for {self.name}.\nSet {self.source.setting('date')}.")
        return self.date

    @classmethod
    def open(cls, image: Image, notes: Notes) -> Scene:
        """Find an image's bands, mask, date and sun, without reading its pixels.

        Parameters
        ----------
        image : Image
            What the user says of it.
        notes : Notes
            Receives what was read and assumed.

        Returns
        -------
        Scene

        Raises
        ------
        DataError
            If its two bands cannot be told apart, it has no coordinate system, its stated date is not a day, or a
            Sentinel-2 band's offset is unknown.
        """
        source = image.source
        source.require()
        product = find_product(source.path)
        red, nir = (_open_band(image, image._band(role, product), index) for index, role in enumerate(ROLES))
        if (red.source.path, red.source.band) == (nir.source.path, nir.source.band):
            raise DataError(
                f"{source.name} has the same band for red and near infrared.\nChange {source.setting('nir')}."
            )
        notes.add(
            "read",
            source.name,
            f"{red.describe()}; red is band {red.source.band} of {red.source.name}, near infrared band "
            f"{nir.source.band} of {nir.source.name}",
        )
        date = _date(image, product, red)
        mask = _open_mask(source, image.mask or product.mask)
        return cls(source, (red, nir), mask, date, _sun(image, product, red, date, notes))

    def read(self, tile: Grid) -> Array:
        """Read red and near infrared on any grid.

        Parameters
        ----------
        tile : Grid
            The pixels to read.

        Returns
        -------
        ndarray of shape (2, height, width)
            Scaled values. A pixel that is missing, saturated or masked in either band is NaN in both.
        """
        with kept_open():
            values = np.array([band.read(tile)[0] for band in self.bands])
        hidden = np.isnan(values[0] + values[1])
        if self.mask:
            hidden |= _hidden(self.mask.read(tile, "nearest")[0], self.mask.source.name.upper())
        np.copyto(values, np.nan, where=hidden)
        return values


def _open_band(image: Image, band: Band, index: int) -> Raster:
    """Open the band that has this `index` in `ROLES`, with its scaling and the stored numbers that mean no data."""
    source = replace(image.source, path=band.path, band=band.number)
    raster = Raster.open(source)
    if raster.grid.crs is None:
        raise DataError(f"{source.name} states no coordinate system.\nSet {source.setting('assume_crs')}.")
    scale, offset = band.scaling or raster.scaling
    if _SENTINEL_SINCE_OFFSET.match(source.name) and not (band.scaling or image.offset or offset):
        raise DataError(
            f"{source.name} is a Sentinel-2 band without its product's metadata, and such bands have had 1,000 added "
            f"since 2022.\nSet {source.setting('offset')} to -1000, or to 0 if that has been taken off."
        )
    if image.scale:
        scale = image.scale[index % len(image.scale)]
    if image.offset:
        offset = image.offset[index % len(image.offset)]

    fill_values = list(FILL_VALUES)
    saturated = image.saturated or band.saturated
    if np.issubdtype(raster.dtype, np.integer):
        fill_values.append(0.0)
        saturated = saturated or float(np.iinfo(raster.dtype).max)
    if saturated:
        fill_values.append(saturated)
    return replace(raster, scaling=(scale, offset), fill_values=tuple(fill_values))


def _open_mask(source: Source, path: Path | None) -> Raster | None:
    if not path:
        return None
    raster = Raster.open(replace(source, path=path, band=1))
    return replace(raster, scaling=(1, 0), keeps_nodata=True)


def _date(image: Image, product: Product, red: Raster) -> datetime | None:
    """The day as stated, else from the metadata, a tag or the file's name."""
    source = image.source
    written = image.date or product.date or red.tags.get("DATE") or date_in_name(source.path)
    parsed = parse_dates(pd.Series([written]), source).iloc[0]
    if parsed["precision"] in {"day", "time"}:
        day: datetime = parsed["start"].normalize().to_pydatetime()
        return day
    if image.date:
        raise DataError(f'The date of {source.name}, "{image.date}", is not a day.\nCorrect {source.setting("date")}.')
    return None


def _hidden(mask: Array, name: str) -> Array:
    """Landsat's and Sentinel-2's own masks are known by name. In any other, all but 0 hides a pixel."""
    if "QA_PIXEL" in name:
        return np.asarray(np.nan_to_num(mask, nan=1).astype(np.int32) & _LANDSAT_HIDDEN != 0)
    if re.search(r"(^|_)SCL[_.]", name):
        return np.isin(np.nan_to_num(mask), _SENTINEL_HIDDEN)
    return np.asarray(mask != 0)


def _sun(
    image: Image, product: Product, red: Raster, date: datetime | None, notes: Notes
) -> tuple[float, float] | None:
    """The sun's elevation and azimuth in degrees, worked out from the date where nothing states them."""
    elevation = _stated_angle("sun_elevation", image, product, red)
    azimuth = _stated_angle("sun_azimuth", image, product, red)
    if elevation is not None and azimuth is not None:
        return elevation, azimuth
    if not date:
        return None
    _, south, _, north = bounds_in(red.grid, LONGITUDE_LATITUDE)
    usual_elevation, usual_azimuth = sun_at_overpass(date, float((south + north) / 2))
    elevation = usual_elevation if elevation is None else elevation
    azimuth = usual_azimuth if azimuth is None else azimuth
    notes.add(
        "assumed", image.source.name, f"the sun of 10:30 on its date: elevation {elevation:.0f}, azimuth {azimuth:.0f}"
    )
    return elevation, azimuth


def _stated_angle(key: str, image: Image, product: Product, red: Raster) -> float | None:
    """From the user, else from the product's metadata, else from a tag."""
    for angle in (getattr(image, key), getattr(product, key)):
        if angle is not None:
            return cast(float, angle)
    tagged = pd.to_numeric(red.tags.get(key.upper(), ""), errors="coerce")
    return None if np.isnan(tagged) else float(tagged)


def sun_at_overpass(date: datetime, latitude_deg: float) -> tuple[float, float]:
    """Find the sun at 10:30 local solar time, about when Landsat, Sentinel-2 and SPOT pass.

    Parameters
    ----------
    date : datetime
        Only its day of the year is used.
    latitude_deg : float
        In degrees north.

    Returns
    -------
    elevation, azimuth : float
        In degrees above the horizon, and clockwise from north.

    Examples
    --------
    >>> elevation, azimuth = sun_at_overpass(datetime(2024, 12, 21), latitude_deg=25)
    >>> round(elevation), round(azimuth)
    (37, 154)
    """
    days_since_solstice = date.timetuple().tm_yday + 10
    declination = np.radians(-23.44) * np.cos(2 * np.pi * days_since_solstice / 365.25)
    hour_angle = np.radians(15 * (_OVERPASS_H - 12))
    latitude = np.radians(latitude_deg)
    # The unit vector towards the sun.
    up = np.sin(latitude) * np.sin(declination) + np.cos(latitude) * np.cos(declination) * np.cos(hour_angle)
    north = np.cos(latitude) * np.sin(declination) - np.sin(latitude) * np.cos(declination) * np.cos(hour_angle)
    east = -np.cos(declination) * np.sin(hour_angle)
    elevation_deg = np.degrees(np.arcsin(up))
    azimuth_deg = np.degrees(np.arctan2(east, north)) % 360
    return float(elevation_deg), float(azimuth_deg)


def in_order(scenes: list[Scene]) -> list[Scene]:
    """Sort scenes by date.

    Parameters
    ----------
    scenes : list of Scene
        In any order.

    Returns
    -------
    list of Scene
        Earliest first.

    Raises
    ------
    DataError
        If one has no date.
    """
    return sorted(scenes, key=lambda scene: scene.day)
