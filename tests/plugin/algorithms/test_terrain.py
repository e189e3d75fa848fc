import numpy as np
import pytest
from osgeo import gdal
from support.files import box, make_raster, read_bands
from support.processing import frame_of, make_layer, run


def terrain(path, **parameters):
    return read_bands(run("terrain", INPUT=path, **parameters)["OUTPUT"])


@pytest.mark.parametrize("name", ["ecuador_dem_10m_utm", "mongon_dem_utm"])
def test_slope_and_aspect_equal_gdaldem(data, name):
    path = str(data / f"dem/{name}.tif")
    ours = terrain(path)
    for kind, tolerance in (("slope", 0.005), ("aspect", 0.2)):  # gdaldem sums heights in float32
        theirs = gdal.DEMProcessing("", path, kind, format="MEM").ReadAsArray()
        is_known = (theirs != -9999) & (ours["slope"] > (kind == "aspect"))
        assert is_known.mean() > 0.5
        difference = np.abs((ours[kind] - theirs + 180) % 360 - 180)[is_known]
        assert difference.max() < tolerance and difference.mean() < 0.002
    assert np.array_equal(np.isfinite(ours["twi"]), np.isfinite(ours["elevation"]))


# A cell's width and height in metres, from the WGS 84 ellipsoid's radii at 60° north.
PLANES = {
    "metres": ({}, 10, 10, 1),
    "degrees": ({"crs": "EPSG:4326", "origin": (15, 60.002), "pixel": 1e-4}, 5.5800, 11.1412, 1),
    "web mercator": ({"crs": "EPSG:3857", "origin": (0, 8_399_738), "pixel": 10}, 5.0126, 5.0042, 1),
    "feet": ({"crs": "EPSG:2263", "origin": (1e6, 2e5), "pixel": 10}, 3.048, 3.048, 0.3048),
    "south up": ({"transform": (5e5, 10, 0, 5e6, 0, 10)}, 10, -10, 1),
}


@pytest.mark.parametrize("kind", PLANES)
def test_a_plane_has_its_true_slope_to_the_very_edge(tmp_path, kind):
    place, width, height, unit = PLANES[kind]
    rows, cols = np.indices((40, 40))
    heights = (-0.3 * cols * width + 0.4 * rows * height) / unit  # downhill is 3 east and 4 north
    heights[20, 20] = np.nan
    bands = terrain(make_raster(tmp_path / "plane.tif", heights, **place))
    slope, aspect = np.arctan(0.5), np.arctan2(3, 4)
    expected = {
        "slope": np.degrees(slope),
        "aspect": np.degrees(aspect),
        "northness": 0.8,
        "eastness": 0.6,
        "slope_sin": np.sin(slope),
        "aspect_cos": 0.9,
        "trasp": (1 - np.cos(aspect - np.radians(30))) / 2,
    }
    for name, value in expected.items():
        np.testing.assert_allclose(
            bands[name], np.where(np.isnan(heights), np.nan, value), rtol=5e-4, atol=1e-4
        )


def test_the_sunny_side_is_north_in_the_southern_hemisphere(tmp_path):
    facing_north = np.indices((5, 5))[0]
    north, south = (
        terrain(make_raster(tmp_path / "d.tif", facing_north, crs=f"EPSG:{code}"))["trasp"][2, 2]
        for code in (32633, 32733)
    )
    assert (north, south) == pytest.approx((0.067, 0.933), abs=0.001)


def test_a_coarse_dem_gives_no_terraces(tmp_path):
    dem = make_raster(tmp_path / "dem.tif", 45.0 * np.indices((9, 9))[1], pixel=90)
    image = make_raster(tmp_path / "image.tif", np.ones((81, 81)))
    plots = make_layer([box(100 + 7 * step, 300, 5, 5) for step in range(30)], n=range(30))
    table = frame_of(run("extract", PLOTS=plots, IMAGE=image, DEM=dem)["OUTPUT"])
    stacked = read_bands(run("stack", RASTERS=[image, run("terrain", INPUT=dem)["OUTPUT"]])["OUTPUT"])
    np.testing.assert_allclose(
        [*table.slope, *stacked["slope"].ravel()], np.degrees(np.arctan(0.5)), rtol=1e-5
    )
    np.testing.assert_allclose(np.diff(stacked["elevation"][:, 5:-5]), 5, rtol=1e-4)
    assert "aspect" not in table


def test_wetness_on_a_plane_is_the_known_answer(tmp_path):
    twi = terrain(make_raster(tmp_path / "plane.tif", -2.0 * np.indices((30, 201))[0]))["twi"]
    np.testing.assert_allclose(twi[:, 100], np.log(10 * np.arange(1, 31) / 0.2), rtol=1e-5)


def test_aspect_is_averaged_and_modelled_as_a_direction(tmp_path):
    aspect = make_raster(tmp_path / "a.tif", [[350, 30], [350, 30]], ["Aspect"])
    plots = make_layer([box(0, 0, 20, 20)], n=[1])
    assert frame_of(run("extract", PLOTS=plots, RASTERS=[aspect])["OUTPUT"]).Aspect[0] == pytest.approx(10)
    assert read_bands(run("stack", RASTERS=[aspect], RESOLUTION=20)["OUTPUT"])["Aspect"] == pytest.approx(10)
    degrees = np.arange(0.0, 300, 5)
    table = make_layer(None, aspect=degrees, volume=100 + 50 * np.cos(np.radians(degrees)))
    model = run("train", INPUT=table, TARGET="volume", PREDICTORS="aspect", METHOD="random_forest", TREES=20)[
        "MODEL"
    ]
    predicted = frame_of(
        run("predicttable", MODEL=model, INPUT=make_layer(None, aspect=[0.0, 359.99]))["OUTPUT"]
    ).predicted
    assert predicted[0] == predicted[1]
