import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from support.files import make_raster

from foreststock.common.inputs import RasterInput
from foreststock.engine.imagery.screening import screened_bands
from foreststock.engine.raster.reader import Raster


@pytest.mark.parametrize("interleave", ["BAND", "PIXEL"])
def test_a_subset_of_a_compressed_files_bands_is_read_right(tmp_path, interleave):
    values = np.random.default_rng(0).random((5, 600, 600), np.float32)
    options = ["COMPRESS=DEFLATE", "TILED=YES", f"INTERLEAVE={interleave}"]
    raster = Raster(RasterInput(make_raster(tmp_path / "r.tif", values, options=options)))
    np.testing.assert_array_equal(raster.read(raster.grid.window, raster.bands[::-4]), values[::-4])


def read_all(path, **settings):
    raster = Raster(RasterInput(str(path), **settings))
    return raster.read(raster.grid.window, raster.bands)


def typed(path, values, data_type, nodata=None):
    plain = make_raster(path.with_name("plain.tif"), values)
    gdal.Translate(str(path), plain, outputType=gdal.GetDataTypeByName(data_type), noData=nodata)
    return path


@pytest.mark.parametrize(
    ("data_type", "level", "code", "is_fill"),
    [
        ("UInt16", 60_000, 65_535, True),
        ("Int16", 20_000, 32_767, True),
        ("Int16", 100, -32_767, True),
        ("Int32", 100, 2**31, True),
        ("Int32", 100, -(2**31), True),
        ("UInt32", 100, 2**32, True),
        ("Int32", 100, 65_535, True),
        ("Float32", 100, 65_535, True),
        ("Float32", 100, -999, True),
        ("Float32", 100, 9.96921e36, True),
        ("UInt16", 100, 32_766, True),
        ("UInt16", 100, 9999, True),
        ("UInt16", 9000, 9999, False),  # a height in feet
        ("UInt16", 20_000, 32_767, False),  # Landsat's counts
        ("Int32", 90_000, 65_535, False),  # kg/ha
        ("Int16", -800, -999, False),  # the sea floor
        ("Byte", 20, 255, False),
        ("UInt16", 100, 0, False),
    ],
)
def test_an_undeclared_code_is_fill_unless_it_fits_the_other_values(
    tmp_path, data_type, level, code, is_fill
):
    path = typed(tmp_path / "r.tif", [[level, level + 1, code]], data_type)
    np.testing.assert_array_equal(read_all(path)[0, 0], [level, level + 1, np.nan if is_fill else code])


def test_a_code_whose_nodata_was_switched_off_is_a_value(tmp_path):
    path = typed(tmp_path / "r.tif", [[1, 65_535]], "UInt16", 65_535)
    assert read_all(path, nodata_ignored=[1]).tolist() == [[[1, 65_535]]]


@given(seed=st.integers(0, 9999), width=st.integers(1, 40), height=st.integers(1, 40))
def test_fill_and_cloud_depend_on_neither_the_window_nor_the_bands_read(
    tmp_path_factory, seed, width, height
):
    random = np.random.default_rng(seed)
    values = random.integers(1, 3000, (4, 30, 30)).astype(np.uint16) * (random.random((4, 30, 30)) < 0.6)
    values[3] = random.choice([4, 9], (30, 30), p=[0.8, 0.2])
    path = make_raster(tmp_path_factory.mktemp("fill") / "r.tif", values, ["B3", "B4", "B8", "SCL"])
    raster = Raster(RasterInput(path))
    chosen = random.permutation(3)[: random.integers(1, 4)]
    bands = [screened_bands(raster)[index] for index in chosen]
    found = np.empty((len(bands), 30, 30))
    for tile in raster.grid.window.tiles(width + 4, height + 4):
        found[tile.within(raster.grid.window)] = raster.read(tile, bands)
    is_blank = ~values[:3].any(axis=0) | (values[3] == 9)
    np.testing.assert_array_equal(found, np.where(is_blank, np.nan, values[chosen]))


@pytest.mark.parametrize(
    ("count", "dtype", "nodata"),
    [(3, np.uint8, None), (3, np.uint8, 1), (5, np.uint16, None), (5, np.float32, None)],
)
def test_a_true_alpha_band_masks_any_number_of_bands(tmp_path, count, dtype, nodata):
    values = np.full((count + 1, 1, 6), 90, dtype)
    opaque = 65_535 if dtype == np.uint16 else 255
    values[-1] = [0, 100, opaque, opaque, opaque, opaque]
    path = make_raster(tmp_path / "r.tif", values, nodata=nodata)
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(count + 1).SetColorInterpretation(gdal.GCI_AlphaBand)
    del dataset
    np.testing.assert_array_equal(read_all(path), [[[np.nan, 90, 90, 90, 90, 90]]] * count)


def test_near_infrared_in_a_narrow_strip_is_not_taken_for_alpha(tmp_path):
    values = np.zeros((4, 1200, 1200), np.uint8)
    values[:, :, 110:190] = np.random.default_rng(0).integers(1, 256, (4, 1200, 80))
    assert len(Raster(RasterInput(make_raster(tmp_path / "r.tif", values))).bands) == 4


def ramp(code):
    return (255 - 2 * code, 255 - code, 0)


def patchwork(code):
    return tuple(np.random.default_rng(code).integers(0, 256, 3).tolist())


@pytest.mark.parametrize(
    ("codes", "colour", "is_classes"),
    [
        (range(101), ramp, False),
        (range(0, 26), lambda code: ramp(5 * code), False),
        (range(101), lambda code: patchwork(code // 20), False),  # five steps
        (range(1, 6), ramp, True),
        (range(1, 45), patchwork, True),
        (range(10, 200, 10), lambda code: (0, 0, 0) if code % 10 else ramp(code // 2), True),
    ],
)
def test_a_colour_table_means_classes_unless_it_is_a_ramp(tmp_path, codes, colour, is_classes):
    path, table = make_raster(tmp_path / "r.tif", np.uint8([codes])), gdal.ColorTable()
    for code in range(max(codes) + 1):
        table.SetColorEntry(code, colour(code))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetColorTable(table)
    del dataset
    assert Raster(RasterInput(path)).bands[0].is_classes == is_classes
