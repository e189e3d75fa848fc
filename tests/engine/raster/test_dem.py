import numpy as np
import pytest
from osgeo import gdal
from support.files import make_raster

from foreststock.common.inputs import RasterInput
from foreststock.engine.raster.dem import Dem
from foreststock.engine.raster.grid import Window
from foreststock.engine.raster.reader import Raster


@pytest.mark.parametrize(
    ("unit", "metres"),
    [("m", 1), ("metre", 1), ("ft", 0.3048), ("dm", 0.1), ("cm", 0.01), ("Centimeters", 0.01), ("mm", 0.001)],
)
def test_heights_follow_the_bands_unit(tmp_path, unit, metres):
    path = make_raster(tmp_path / "dem.tif", np.tile(np.arange(3) * 10 / metres, (3, 1)), pixel=10)
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType(unit)
    del dataset
    east, north = Dem(Raster(RasterInput(path))).gradient(Window(1, 1, 1, 1)).ravel()
    assert (east, north) == pytest.approx((1, 0))
