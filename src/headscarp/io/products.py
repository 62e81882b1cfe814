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
    """Where one spectral band is stored, and its radiometric calibration.

    Attributes
    ----------
    path : pathlib.Path
        The raster.
    number : int
        The band in that file, counted from 1.
    scaling : (float, float) or None
        Scale and offset: reflectance or radiance = digital number x scale + offset.
    saturated : float or None
        The digital number of a saturated cell.
    """

    path: Path
    number: int = 1
    scaling: tuple[float, float] | None = None
    saturated: float | None = None


@dataclass(frozen=True)
class Product:
    """A satellite scene as its metadata describes it. What is not known is None or empty.

    Attributes
    ----------
    metadata : pathlib.Path or None
        The file that this was read from.
    bands : dict of str to Band
        The bands "red" and "nir" (near-infrared).
    date : str or None
        The day of acquisition, as YYYY-MM-DD.
    sun_elevation : float or None
        In degrees above the horizon.
    sun_azimuth : float or None
        In degrees clockwise from north.
    mask : pathlib.Path or None
        The raster that marks clouds: Landsat's QA_PIXEL, or Sentinel-2's scene classification (SCL).
    """

    metadata: Path | None = None
    bands: dict[str, Band] = field(default_factory=dict)
    date: str | None = None
    sun_elevation: float | None = None
    sun_azimuth: float | None = None
    mask: Path | None = None


def find_product(path: Path) -> Product:
    """The Landsat, Sentinel-2 or SPOT product that a path belongs to.

    Parameters
    ----------
    path : pathlib.Path
        A product's folder, its metadata file, or the file of one of its bands.

    Returns
    -------
    Product
        An empty one if there is no metadata.

    Raises
    ------
    DataError
        If the metadata is incomplete, or a folder holds several Landsat scenes.
    """
    folder = path if path.is_dir() else path.parent
    beside = sorted(folder.glob("*"))
    landsat = [
        file
        for file in beside
        if file.name.endswith("_MTL.txt") and (path.is_dir() or path.name.startswith(file.name.removesuffix("MTL.txt")))
    ]
    spot = [file for file in beside if file.name.upper() == "METADATA.DIM"]
    above = list(folder.resolve().parents)[:4]  # a Sentinel-2 band lies up to four folders below its metadata
    sentinel = [file for parent in (folder, *above) for file in parent.glob("MTD_MSIL*.xml")]
    if len(landsat) > 1:
        raise DataError(
            f"{folder} holds several Landsat scenes.\nName one's MTL file, or all with {folder / '*_MTL.txt'}"
        )
    for found, read in ((landsat, _landsat), (sentinel, _sentinel), (spot, _spot)):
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
    pairs = re.findall(r'^\s*(\w+) = "?([^"\r\n]*)', read_text(Source(path)), re.MULTILINE)
    keys = dict(reversed(pairs))
    red, nir = (4, 5) if "OLI" in keys["SENSOR_ID"] else (3, 4)
    kind = "REFLECTANCE" if f"REFLECTANCE_MULT_BAND_{red}" in keys else "RADIANCE"

    def band(number: int) -> Band:
        scaling = float(keys[f"{kind}_MULT_BAND_{number}"]), float(keys[f"{kind}_ADD_BAND_{number}"])
        highest = keys.get(f"QUANTIZE_CAL_MAX_BAND_{number}")
        image = path.with_name(Path(keys[f"FILE_NAME_BAND_{number}"]).name)
        return Band(image, scaling=scaling, saturated=float(highest) if highest else None)

    mask = path.with_name(path.name.replace("MTL.txt", "QA_PIXEL.TIF"))
    return Product(
        path,
        sun_elevation=float(keys["SUN_ELEVATION"]),
        sun_azimuth=float(keys["SUN_AZIMUTH"]),
        bands={"red": band(red), "nir": band(nir)},
        date=keys["DATE_ACQUIRED"],
        mask=mask if mask.exists() else None,
    )


def _sentinel(path: Path) -> Product:
    root = _xml(path)
    folder = path.parent
    # The digital number of a reflectance of 1.
    quantification = float(
        _text(root, "BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE")
    )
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

    bands = {}
    for role, (name, band_id) in _SENTINEL_BANDS.items():
        image = files(f"{name}_10m", name)[0]
        scaling = 1 / quantification, offsets.get(band_id, 0) / quantification
        bands[role] = Band(image, scaling=scaling, saturated=65535)
    sun = next((item for tile in folder.rglob("MTD_TL.xml") for item in _xml(tile).iter("Mean_Sun_Angle")), None)
    return Product(
        path,
        bands,
        sun_elevation=None if sun is None else 90 - float(_text(sun, "ZENITH_ANGLE")),
        sun_azimuth=None if sun is None else float(_text(sun, "AZIMUTH_ANGLE")),
        date=_text(root, "PRODUCT_START_TIME")[:10],
        mask=next(iter(files("SCL_20m", "SCL")), None),
    )


def _spot(path: Path) -> Product:
    """SPOT 1 to 5, where radiance = number / gain + bias, and the file's first band is usually the infrared."""
    root = _xml(path)
    named = Path(next(root.iter("DATA_FILE_PATH")).attrib["href"]).name
    image = next((file for file in path.parent.glob("*") if file.name.upper() == named.upper()), path.with_name(named))
    infos = {_text(info, "BAND_DESCRIPTION"): info for info in root.iter("Spectral_Band_Info")}

    def band(info: ElementTree.Element) -> Band:
        number = int(_text(info, "BAND_INDEX"))
        gain = float(_text(info, "PHYSICAL_GAIN"))
        bias = float(_text(info, "PHYSICAL_BIAS"))
        return Band(image, number, scaling=(1 / gain, bias))

    return Product(
        path,
        sun_elevation=float(_text(root, "SUN_ELEVATION")),
        sun_azimuth=float(_text(root, "SUN_AZIMUTH")),
        bands={role: band(infos[name]) for role, name in _SPOT_BANDS.items()},
        date=_text(root, "IMAGING_DATE"),
    )


def _xml(path: Path) -> ElementTree.Element:
    return ElementTree.parse(path).getroot()


def _text(parent: ElementTree.Element, *tags: str) -> str:
    """The text of the first element with the earliest of some tags."""
    for tag in tags:
        for item in parent.iter(tag):
            return (item.text or "").strip()
    raise KeyError(tags[0])
