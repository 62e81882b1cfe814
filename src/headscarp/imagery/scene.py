"""One image's red and near-infrared bands, with all that is not clear ground masked."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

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
    """What the user says of an image. Whatever is left out comes from its metadata."""

    source: Source
    red: int | Path | None = None
    nir: int | Path | None = None
    date: str | None = None
    sun_elevation: float | None = None
    sun_azimuth: float | None = None
    scale: tuple[float, ...] | None = None  # one for both bands, or one each
    offset: tuple[float, ...] | None = None
    saturated: float | None = None
    mask: Path | None = None

    def sources(self) -> list[Source]:
        """The files that it is read from."""
        self.source.require()
        product = find_product(self.source.path)
        paths = [product.metadata, self.mask or product.mask, *(self._band(role, product).path for role in ROLES)]
        return [replace(self.source, path=path) for path in dict.fromkeys(paths) if path]

    def _band(self, role: str, product: Product) -> Band:
        stated, path = getattr(self, role), self.source.path
        own = product.bands.get(role)
        whole_product = path.is_dir() or path.name == (product.metadata and product.metadata.name)
        if stated is None and own:
            return own
        if stated is None:
            raster = Raster.open(replace(self.source, band=1))
            found = [
                number
                for number, text in enumerate(raster.descriptions, 1)
                if re.search(_DESCRIBED[role], text, re.IGNORECASE)
            ]
            if len(found) != 1:
                raise DataError(
                    f"{path.name} does not say which band is {role}.\n"
                    f"Set {self.source.setting(role)} to its number or its file."
                )
            return Band(path, found[0])
        band = Band(stated) if isinstance(stated, Path) else Band(own.path if own and whole_product else path, stated)
        same = (
            known
            for known in product.bands.values()
            if (known.path.resolve(), known.number) == (band.path.resolve(), band.number)
        )
        return next(same, band)


@dataclass(frozen=True)
class Scene:
    source: Source
    bands: tuple[Raster, Raster]
    mask: Raster | None
    date: datetime | None
    sun: tuple[float, float] | None  # elevation and azimuth, in degrees

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def grid(self) -> Grid:
        return self.bands[0].grid

    @property
    def day(self) -> datetime:
        if self.date is None:
            raise DataError(f"There is no date for {self.name}.\nSet {self.source.setting('date')}.")
        return self.date

    @classmethod
    def open(cls, image: Image, notes: Notes) -> Scene:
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
        written = image.date or product.date or red.tags.get("DATE") or date_in_name(source.path)
        found = parse_dates(pd.Series([written]), source).iloc[0]
        if image.date and found["precision"] not in {"day", "time"}:
            raise DataError(
                f'The date of {source.name}, "{image.date}", is not a day.\nCorrect {source.setting("date")}.'
            )
        date = found["start"].normalize().to_pydatetime() if found["precision"] in {"day", "time"} else None
        mask = image.mask or product.mask
        masking = (
            replace(Raster.open(replace(source, path=mask, band=1)), scaling=(1, 0), keeps_nodata=True)
            if mask
            else None
        )
        return cls(source, (red, nir), masking, date, _sun(image, product, red, date, notes))

    def read(self, tile: Grid) -> Array:
        """Red and near infrared. A pixel that is missing, saturated or masked in either is NaN in both."""
        with kept_open():
            values = np.array([band.read(tile)[0] for band in self.bands])
        hidden = np.isnan(values[0] + values[1])
        if self.mask:
            hidden |= _hidden(self.mask.read(tile, "nearest")[0], self.mask.source.name.upper())
        np.copyto(values, np.nan, where=hidden)
        return values


def _open_band(image: Image, band: Band, index: int) -> Raster:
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
    scale, offset = (
        stated[index % len(stated)] if stated else own for stated, own in ((image.scale, scale), (image.offset, offset))
    )
    whole = np.issubdtype(raster.dtype, np.integer)
    saturated = image.saturated or band.saturated or (float(np.iinfo(raster.dtype).max) if whole else None)
    fill = (*FILL_VALUES, *([0.0] if whole else []), *([saturated] if saturated else []))
    return replace(raster, scaling=(scale, offset), fill_values=fill)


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
    angles = []
    for key in ("sun_elevation", "sun_azimuth"):
        tagged = pd.to_numeric(red.tags.get(key.upper(), ""), errors="coerce")
        given = (getattr(image, key), getattr(product, key), None if np.isnan(tagged) else float(tagged))
        angles.append(next((angle for angle in given if angle is not None), None))
    if None in angles and date:
        latitude = float(np.mean(bounds_in(red.grid, LONGITUDE_LATITUDE)[1::2]))
        angles = [
            guess if angle is None else angle
            for angle, guess in zip(angles, sun_at_overpass(date, latitude), strict=True)
        ]
        notes.add(
            "assumed",
            image.source.name,
            f"the sun of 10:30 on its date: elevation {angles[0]:.0f}, azimuth {angles[1]:.0f}",
        )
    elevation, azimuth = angles
    return None if elevation is None or azimuth is None else (elevation, azimuth)


def sun_at_overpass(date: datetime, latitude_deg: float) -> tuple[float, float]:
    """The sun's elevation and azimuth when such satellites pass."""
    declination = np.radians(-23.44) * np.cos(2 * np.pi * (date.timetuple().tm_yday + 10) / 365.25)
    hour, latitude = np.radians(15 * (_OVERPASS_H - 12)), np.radians(latitude_deg)
    up = np.sin(latitude) * np.sin(declination) + np.cos(latitude) * np.cos(declination) * np.cos(hour)
    north = np.cos(latitude) * np.sin(declination) - np.sin(latitude) * np.cos(declination) * np.cos(hour)
    return float(np.degrees(np.arcsin(up))), float(
        np.degrees(np.arctan2(-np.cos(declination) * np.sin(hour), north)) % 360
    )


def in_order(scenes: list[Scene]) -> list[Scene]:
    return sorted(scenes, key=lambda scene: scene.day)
