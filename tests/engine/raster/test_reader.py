import numpy as np
import pytest
from support.files import make_raster

from foreststock.common.inputs import RasterInput
from foreststock.engine.raster.reader import Raster


@pytest.mark.parametrize("interleave", ["BAND", "PIXEL"])
def test_a_subset_of_a_compressed_files_bands_is_read_right(tmp_path, interleave):
    values = np.random.default_rng(0).random((5, 600, 600), np.float32)
    options = ["COMPRESS=DEFLATE", "TILED=YES", f"INTERLEAVE={interleave}"]
    raster = Raster(RasterInput(make_raster(tmp_path / "r.tif", values, options=options)))
    np.testing.assert_array_equal(raster.read(raster.grid.window, raster.bands[::-4]), values[::-4])
