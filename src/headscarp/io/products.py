"""What a Landsat, Sentinel-2 or SPOT product's own metadata says of its red and near-infrared bands."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from headscarp.core.errors import DataError
from headscarp.io.source import Source
from headscarp.io.tables import read_text

_SENTINEL_BANDS = {"red": ("B04", "3"), "nir": ("B08", "7")}  # the name in a file, and the band_id in the metadata
_SPOT_BANDS = {"red": "XS2", "nir": "XS3"}


@dataclass(frozen=True)
class Band:
    """reflectance or radiance = number x scale + offset"""

    path: Path
    number: int = 1
    scaling: tuple[float, float] | None = None
    saturated: float | None = None


@dataclass(frozen=True)
class Product:
    metadata: Path | None = None
    bands: dict[str, Band] = field(default_factory=dict)
    date: str | None = None
    sun_elevation: float | None = None
    sun_azimuth: float | None = None
    mask: Path | None = None


def find_product(path: Path) -> Product:
    """The product that a folder, a metadata file or a band's file belongs to; an empty one if there is none."""
    folder = path if path.is_dir() else path.parent
    beside = sorted(folder.glob("*"))
    landsat = [
        file
        for file in beside
        if file.name.endswith("_MTL.txt") and (path.is_dir() or path.name.startswith(file.name[:-7]))
    ]
    spot = [file for file in beside if file.name.upper() == "METADATA.DIM"]
    sentinel = [
        file for parent in (folder, *list(folder.resolve().parents)[:4]) for file in parent.glob("MTD_MSIL*.xml")
    ]
    for found, read in ((landsat, _landsat), (sentinel, _sentinel), (spot, _spot)):
        if len(found) > 1 and read is _landsat:
            raise DataError(
                f"{folder} holds several Landsat scenes.\nName one's MTL file, or all with {folder / '*_MTL.txt'}"
            )
        try:
            if found:
                return read(found[0])
        except (LookupError, ValueError, StopIteration, ZeroDivisionError, ElementTree.ParseError) as error:
            raise DataError(
                f"{found[0].name} lacks something that such metadata has ({error!r}).\n"
                "Download the product again, or copy its bands elsewhere and state their scale and offset."
            ) from None
    return Product()


def _landsat(path: Path) -> Product:
    # A level-2 file goes on to repeat its keys for the level-1 scene that it was made from, so the first counts.
    keys = dict(reversed(re.findall(r'^\s*(\w+) = "?([^"\r\n]*)', read_text(Source(path)), re.MULTILINE)))
    red, nir = (4, 5) if "OLI" in keys["SENSOR_ID"] else (3, 4)
    kind = "REFLECTANCE" if f"REFLECTANCE_MULT_BAND_{red}" in keys else "RADIANCE"

    def band(number: int) -> Band:
        scaling = float(keys[f"{kind}_MULT_BAND_{number}"]), float(keys[f"{kind}_ADD_BAND_{number}"])
        most = keys.get(f"QUANTIZE_CAL_MAX_BAND_{number}")
        return Band(
            path.with_name(Path(keys[f"FILE_NAME_BAND_{number}"]).name), 1, scaling, float(most) if most else None
        )

    mask = path.with_name(path.name.replace("MTL.txt", "QA_PIXEL.TIF"))
    sun = float(keys["SUN_ELEVATION"]), float(keys["SUN_AZIMUTH"])
    return Product(
        path, {"red": band(red), "nir": band(nir)}, keys["DATE_ACQUIRED"], *sun, mask if mask.exists() else None
    )


def _sentinel(path: Path) -> Product:
    root, folder = _xml(path), path.parent
    whole = float(_text(root, "BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE"))
    offsets = {
        item.get("band_id"): float(item.text or "")
        for tag in ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET")
        for item in root.iter(tag)
    }

    def files(*endings: str) -> list[Path]:
        return [
            file
            for ending in endings
            for file in sorted(folder.rglob(f"*{ending}.*"))
            if file.suffix in {".jp2", ".tif"} and "MSK" not in file.name
        ]

    bands = {
        role: Band(files(f"{name}_10m", name)[0], 1, (1 / whole, offsets.get(number, 0) / whole), 65535)
        for role, (name, number) in _SENTINEL_BANDS.items()
    }
    sun = next((item for tile in folder.rglob("MTD_TL.xml") for item in _xml(tile).iter("Mean_Sun_Angle")), None)
    elevation, azimuth = (
        (None, None) if sun is None else (90 - float(_text(sun, "ZENITH_ANGLE")), float(_text(sun, "AZIMUTH_ANGLE")))
    )
    return Product(
        path,
        bands,
        _text(root, "PRODUCT_START_TIME")[:10],
        elevation,
        azimuth,
        next(iter(files("SCL_20m", "SCL")), None),
    )


def _spot(path: Path) -> Product:
    """SPOT 1 to 5, where radiance = number / gain + bias, and the file's first band is usually the infrared."""
    root = _xml(path)
    named = Path(next(root.iter("DATA_FILE_PATH")).attrib["href"]).name
    image = next((file for file in path.parent.glob("*") if file.name.upper() == named.upper()), path.with_name(named))
    infos = {_text(info, "BAND_DESCRIPTION"): info for info in root.iter("Spectral_Band_Info")}

    def band(info: ElementTree.Element) -> Band:
        return Band(
            image,
            int(_text(info, "BAND_INDEX")),
            (1 / float(_text(info, "PHYSICAL_GAIN")), float(_text(info, "PHYSICAL_BIAS"))),
        )

    sun = float(_text(root, "SUN_ELEVATION")), float(_text(root, "SUN_AZIMUTH"))
    return Product(
        path, {role: band(infos[name]) for role, name in _SPOT_BANDS.items()}, _text(root, "IMAGING_DATE"), *sun
    )


def _xml(path: Path) -> ElementTree.Element:
    return ElementTree.parse(path).getroot()


def _text(parent: ElementTree.Element, *tags: str) -> str:
    for tag in tags:
        for item in parent.iter(tag):
            return (item.text or "").strip()
    raise KeyError(tags[0])
