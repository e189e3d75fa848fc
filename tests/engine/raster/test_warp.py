import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from support.files import CRS, NORTH, WEST, make_raster
from support.warping import gdal_warp

from foreststock.common.inputs import RasterInput
from foreststock.engine.geo import shapes
from foreststock.engine.raster import warp as warping
from foreststock.engine.raster.coverage import coverage
from foreststock.engine.raster.grid import Grid, Window
from foreststock.engine.raster.reader import Raster


def warped(path, grid, window=None, classes=False):
    raster = Raster(RasterInput(path))
    return warping.warp(
        lambda part: raster.read(part, raster.bands),
        raster.grid,
        np.array([classes]),
        grid,
        window or grid.window,
    )[0]


def grid_of(pixel, size, west=WEST + 301, north=NORTH - 407, crs=CRS):
    return Grid(crs, (west, pixel, 0, north, 0, -pixel), size, size)


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    values = np.random.default_rng(0).integers(1, 5, (300, 300)).astype(np.float32)
    return make_raster(tmp_path_factory.mktemp("warp") / "noise.tif", values)


NEXT_ZONE = {"crs": "EPSG:32634", "west": 29_500, "north": 5_016_800}


@pytest.mark.parametrize(
    ("grid", "method"),
    [
        (grid_of(4, 90), "bilinear"),
        (grid_of(35, 40), "average"),
        (grid_of(4, 90), "near"),
        (grid_of(4, 90, **NEXT_ZONE), "bilinear"),
    ],
)
def test_warping_equals_gdals_exact_warp(noise, grid, method):
    expected = gdal_warp(noise, grid, method, errorThreshold=0).ReadAsArray()
    assert expected.min() >= 1
    np.testing.assert_allclose(warped(noise, grid, classes=method == "near"), expected, atol=2e-4)


@given(
    pixel=st.sampled_from([3, 10, 27]),
    width=st.integers(7, 40),
    other_crs=st.booleans(),
    classes=st.booleans(),
)
def test_results_do_not_depend_on_the_tiles(noise, pixel, width, other_crs, classes):
    grid = grid_of(pixel, 45, **NEXT_ZONE) if other_crs else grid_of(pixel, 45, west=WEST - 33)
    whole = warped(noise, grid, classes=classes)
    assert np.isfinite(whole).any()
    for window in grid.window.tiles(width, 19):
        np.testing.assert_array_equal(
            warped(noise, grid, window, classes), whole[window.within(grid.window)[1:]]
        )


def test_a_fine_source_is_read_in_pieces(noise, monkeypatch):
    whole = warped(noise, grid_of(100, 20))
    monkeypatch.setattr(warping, "MAX_VALUES", 2000)
    np.testing.assert_array_equal(warped(noise, grid_of(100, 20)), whole)


def test_classes_go_by_majority_and_a_mostly_clouded_cell_is_blank(tmp_path):
    values = np.array([[1, 9, 9, 5, 5, 0], [1, 2, 9, 0, 0, 0], [3, 9, 1, 5, 0, 5]] * 1, np.uint8)
    path = make_raster(tmp_path / "classes.tif", values, nodata=0)
    grid = Grid(CRS, (WEST, 30, 0, NORTH, 0, -30), 2, 1)
    np.testing.assert_array_equal(warped(path, grid, classes=True), [[9, np.nan]])
    np.testing.assert_allclose(warped(path, grid), [[44 / 9, np.nan]], rtol=1e-6)


@pytest.mark.parametrize("turn", ["south up", "transposed"])
def test_rasters_that_are_not_north_up_land_in_the_right_place(tmp_path, turn):
    values = np.arange(16, dtype=np.float32).reshape(4, 4)
    stored, transform = {
        "south up": (values[::-1], (WEST, 10, 0, NORTH - 40, 0, 10)),
        "transposed": (values.T, (WEST, 0, 10, NORTH, -10, 0)),
    }[turn]
    path = make_raster(tmp_path / "turned.tif", stored, transform=transform)
    own = Raster(RasterInput(path)).grid
    np.testing.assert_allclose(warped(path, own.covering(own.bounds)), values, atol=1e-6)


@given(seed=st.integers(0, 999))
def test_coverage_equals_geos_intersections(seed):
    random = np.random.default_rng(seed)
    ring = random.uniform(-2, 8, (9, 2)).round(random.choice([0, 6]))
    polygon = shapes.repaired(shapes.polygon_of([[np.vstack([ring, ring[:1]])]]))
    polygon = polygon.Difference(ogr.CreateGeometryFromWkt("POINT (3 3)").Buffer(0.8))
    cells = [
        ogr.CreateGeometryFromWkt(f"POLYGON (({x} {y}, {x + 1} {y}, {x + 1} {y + 1}, {x} {y + 1}, {x} {y}))")
        for y in range(5)
        for x in range(1, 7)
    ]
    expected = np.reshape([shapes.shared_area(polygon, cell) for cell in cells], (5, 6))
    np.testing.assert_allclose(coverage(shapes.outline(polygon), *Window(1, 0, 6, 5)), expected, atol=1e-7)
