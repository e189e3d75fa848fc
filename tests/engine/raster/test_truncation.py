import os

import numpy as np
import pytest
from osgeo import gdal
from support.files import CRS, NORTH, WEST, make_raster

from foreststock.common.errors import InputError
from foreststock.common.inputs import RasterInput
from foreststock.engine.raster.grid import Window
from foreststock.engine.raster.reader import Raster

FORMATS = {
    "ENVI": "dat", "EHdr": "bil", "ERS": "ers", "RRASTER": "grd", "SAGA": "sdat", "RST": "rst", "HFA": "img",
    "PCRaster": "map", "PCIDSK": "pix", "netCDF": "nc", "GPKG": "gpkg", "AAIGrid": "asc", "GTiff": "tif",
}  # fmt: skip
VALUES = np.random.default_rng(0).uniform(100, 900, (200, 300)).astype(np.float32)


def written(folder, driver, values=VALUES):
    if not gdal.GetDriverByName(driver):
        pytest.skip(f"this GDAL lacks {driver}")
    (folder / "own").mkdir()
    path = str(folder / "own" / f"heights.{FORMATS.get(driver, 'jpg')}")
    options = ["PCRASTER_VALUESCALE=VS_SCALAR"] if driver == "PCRaster" else []
    gdal.Translate(path, make_raster(folder / "plain.tif", values), format=driver, creationOptions=options)
    return path


def cut(folder, share):
    largest = max((folder / "own").iterdir(), key=lambda file: file.stat().st_size)
    os.truncate(largest, int(largest.stat().st_size * share))


def read_bottom_first(path):
    raster = Raster(RasterInput(path, crs=CRS))
    raster.read(Window(0, raster.grid.height - 1, 9, 1), raster.bands)
    return raster.read(raster.grid.window, raster.bands)


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("share", [0.5, 0.97])
@pytest.mark.parametrize("driver", FORMATS)
def test_a_whole_file_is_read_and_a_cut_one_is_refused_also_under_vrts(tmp_path, driver, share, depth):
    path = written(tmp_path, driver)
    for level in range(depth):
        path, source = str(tmp_path / f"heights{level}.vrt"), path
        gdal.Translate(path, source, format="VRT")
    np.testing.assert_allclose(read_bottom_first(path)[0], VALUES, rtol=1e-6)
    cut(tmp_path, share if driver != "PCIDSK" else share / 2)  # it ends with spare room
    with pytest.raises(
        InputError, match=r"heights.*” (is damaged or cut short|cannot be opened|is not georef)"
    ):
        read_bottom_first(path)


def test_a_wide_raw_file_is_refused_though_gdal_pads_a_part_of_a_row(tmp_path):
    path = written(tmp_path, "EHdr", np.ones((4, 20_000), np.float32))
    cut(tmp_path, 0.6)
    with pytest.raises(InputError, match="cut short"):
        Raster(RasterInput(path))


def test_a_cut_jpeg_is_refused(tmp_path):
    path = written(tmp_path, "JPEG", (VALUES / 4).astype(np.uint8))
    cut(tmp_path, 0.6)
    with pytest.raises(InputError, match="cut short"):
        read_bottom_first(path)


def test_a_vrts_own_raw_band_is_checked(tmp_path):
    (tmp_path / "own").mkdir()
    VALUES.tofile(tmp_path / "own" / "heights.raw")
    (path := tmp_path / "heights.vrt").write_text(
        f'<VRTDataset rasterXSize="300" rasterYSize="200"><GeoTransform>{WEST},10,0,{NORTH},0,-10</GeoTransform>'
        '<VRTRasterBand dataType="Float32" band="1" subClass="VRTRawRasterBand">'
        '<SourceFilename relativeToVRT="1">own/heights.raw</SourceFilename></VRTRasterBand></VRTDataset>'
    )
    np.testing.assert_array_equal(read_bottom_first(str(path))[0], VALUES)
    cut(tmp_path, 0.99)
    with pytest.raises(
        InputError, match=r"heights\.raw” is damaged or cut short \(it has 237,600 bytes of 240,000"
    ):
        read_bottom_first(str(path))


def test_a_vrt_whose_source_is_gone_is_refused(tmp_path):
    source, path = written(tmp_path, "GTiff"), str(tmp_path / "heights.vrt")
    gdal.BuildVRT(path, [source])
    os.remove(source)  # noqa: PTH107
    with pytest.raises(InputError, match=r"heights\.tif"):
        read_bottom_first(path)
