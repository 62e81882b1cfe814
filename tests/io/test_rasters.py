import numpy as np
import pytest
import rasterio.shutil
from helpers import hills, write_raster
from helpers.terrain import heights_of

from headscarp.core.errors import DataError


@pytest.mark.parametrize("driver", ["GTiff", "AAIGrid", "ENVI", "EHdr", "netCDF", "HFA"])
def test_a_truncated_raster_is_named(tmp_path, driver):
    path = tmp_path / ("cut.nc" if driver == "netCDF" else "cut.bil")
    rasterio.shutil.copy(write_raster(tmp_path / "whole.tif", hills((200, 200))), path, driver=driver)
    np.testing.assert_allclose(heights_of(path), hills((200, 200)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(DataError, match=rf"{path.name} cannot be read"):
        heights_of(path)


def test_a_mosaic_names_the_tile_that_it_lacks(tmp_path):
    rasterio.shutil.copy(write_raster(tmp_path / "tile.tif", hills()), tmp_path / "dem.vrt", driver="VRT")
    (tmp_path / "tile.tif").unlink()
    with pytest.raises(DataError, match=r"dem\.vrt cannot be read.*tile\.tif"):
        heights_of(tmp_path / "dem.vrt")
