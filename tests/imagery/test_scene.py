from datetime import datetime

import numpy as np
import pytest
from helpers import write_raster

import headscarp
from headscarp.core.errors import DataError
from headscarp.imagery.scene import sun_at_overpass


def constant(path, value, dtype="uint16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_raster(path, np.full((9, 9), value, dtype), driver="GTiff")


def test_landsat_level_2_with_its_cloud_mask(tmp_path):
    lines = ['SENSOR_ID = "OLI_TIRS"', "DATE_ACQUIRED = 2021-03-31", "SUN_ELEVATION = 41.5", "SUN_AZIMUTH = 150"]
    for stage, scale, offset in (("SR_", 2.75e-5, -0.2), ("", 2e-5, -0.1)):
        for band in (4, 5):
            lines += [
                f'FILE_NAME_BAND_{band} = "L8_{stage}B{band}.TIF"',
                f"REFLECTANCE_MULT_BAND_{band} = {scale}",
                f"REFLECTANCE_ADD_BAND_{band} = {offset}",
            ]
    (tmp_path / "L8_MTL.txt").write_text("\n    ".join(lines))
    constant(tmp_path / "L8_SR_B5.TIF", 20_000)
    constant(tmp_path / "L8_SR_B4.TIF", [0, 65535, *[10_000] * 7])
    constant(tmp_path / "L8_QA_PIXEL.TIF", [*[21824] * 8, 22280])
    for path in (tmp_path, tmp_path / "L8_MTL.txt", tmp_path / "L8_SR_B4.TIF"):
        found = headscarp.ndvi(path)
        np.testing.assert_allclose(found.values()[0], [np.nan, np.nan, *[0.275 / 0.425] * 6, np.nan], atol=2e-4)
        assert (found.corrected.scene.sun, found.corrected.scene.date) == ((41.5, 150), datetime(2021, 3, 31))


def test_sentinel_2_and_its_offset(tmp_path):
    granule, name = tmp_path / "S2.SAFE/GRANULE/L2A", "T33TWL_20230601T100559"
    red, nir = (
        constant(granule / f"IMG_DATA/R10m/{name}_{band}_10m.tif", value)
        for band, value in (("B04", 1500), ("B08", 4500))
    )
    constant(granule / f"IMG_DATA/R20m/{name}_SCL_20m.tif", [9, *[4] * 8], "uint8")
    with pytest.raises(DataError, match="1,000 added"):
        headscarp.ndvi(red, red=red, nir=nir)
    assert headscarp.ndvi(red, red=red, nir=nir, offset=-1000).values()[0, 0] == pytest.approx(0.75)
    offsets = "".join(f'<BOA_ADD_OFFSET band_id="{band}">-1000</BOA_ADD_OFFSET>' for band in range(13))
    (tmp_path / "S2.SAFE/MTD_MSIL2A.xml").write_text(
        f"<p><PRODUCT_START_TIME>2023-06-01T10:05Z</PRODUCT_START_TIME><BOA_QUANTIFICATION_VALUE>10000</BOA_QUANTIFICATION_VALUE>{offsets}</p>"
    )
    (granule / "MTD_TL.xml").write_text(
        "<t><Mean_Sun_Angle><ZENITH_ANGLE>26</ZENITH_ANGLE><AZIMUTH_ANGLE>148</AZIMUTH_ANGLE></Mean_Sun_Angle></t>"
    )
    for found in (headscarp.ndvi(tmp_path / "S2.SAFE"), headscarp.ndvi(red, red=red, nir=nir)):
        np.testing.assert_allclose(found.values()[0, :2], [np.nan, 0.75], atol=2e-4)
        assert found.corrected.scene.sun == (64, 148)


def test_spot_whose_first_band_is_the_infrared(tmp_path):
    write_raster(tmp_path / "IMAGERY.TIF", np.full((2, 9, 9), [[[120]], [[40]]], "uint8"))
    bands = "".join(
        f"<Spectral_Band_Info><BAND_INDEX>{index}</BAND_INDEX><BAND_DESCRIPTION>{name}</BAND_DESCRIPTION>"
        f"<PHYSICAL_GAIN>{gain}</PHYSICAL_GAIN><PHYSICAL_BIAS>0</PHYSICAL_BIAS></Spectral_Band_Info>"
        for index, name, gain in ((1, "XS3", 1.5), (2, "XS2", 2))
    )
    (tmp_path / "METADATA.DIM").write_text(
        "<d><DATA_FILE_PATH "
        f'href="IMAGERY.TIF"/><IMAGING_DATE>2004-06-10</IMAGING_DATE>{bands}<SUN_ELEVATION>70</SUN_ELEVATION><SUN_AZIMUTH>90</SUN_AZIMUTH></d>'
    )
    assert headscarp.ndvi(tmp_path).values()[0, 0] == pytest.approx(0.6, abs=2e-4)


def test_the_sun_is_estimated_from_the_date():
    np.testing.assert_allclose(sun_at_overpass(datetime(2002, 11, 25), 40.5), (26.2, 159.5), atol=3)
