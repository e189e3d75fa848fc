import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from support.files import CRS, NORTH, WEST, box, first_band, make_raster, point, read_bands, table_of
from support.processing import make_layer, run

from foreststock.engine import geo
from foreststock.engine.kriging.variogram import measure_lags


def flat(points):
    return np.pad(np.asarray(points, float), [(0, 0), (0, 1)])


@pytest.mark.telling
def test_meuse_gives_gstats_figures(data, tmp_path):
    meuse = pd.read_csv(data / "meuse/meuse.csv").eval("log_zinc = log(zinc)")
    lags = measure_lags(flat(meuse[["x", "y"]]), meuse.log_zinc.to_numpy())
    np.testing.assert_allclose(
        np.array(lags).T, pd.read_csv(data / "meuse/expected_variogram.csv"), rtol=1e-6
    )
    template = make_raster(
        tmp_path / "grid.tif", np.zeros((104, 78)), pixel=40, crs="EPSG:28992", origin=(178440, 333760)
    )
    result = run(
        "krige",
        INPUT=table_of(tmp_path / "meuse.csv", **meuse),
        FIELD="log_zinc",
        X_FIELD="x",
        Y_FIELD="y",
        PLOTS_CRS="EPSG:28992",
        TEMPLATE=template,
        VARIOGRAM="spherical",
        VARIANCE="yes",
    )
    fitted = [result[name] for name in ("NUGGET", "PARTIAL_SILL", "RANGE")]
    np.testing.assert_allclose(fitted, [0.05066243, 0.59060780, 897.0209], rtol=2e-4)
    expected = pd.read_csv(data / "meuse/expected_ok_first10.csv")
    rows, cols = ((333760 - expected.y) // 40).astype(int), ((expected.x - 178440) // 40).astype(int)
    ours = [band[rows, cols] for band in read_bands(result["OUTPUT"]).values()]
    np.testing.assert_allclose(ours, expected[["pred", "var"]].T, atol=5e-5)


GIVEN = {"FIELD": "volume", "VARIOGRAM": "exponential", "PARTIAL_SILL": 900, "RANGE": 500, "REPORT": None}


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_distances_are_metres_in_any_crs(tmp_path, crs):
    random = np.random.default_rng(0)
    points, volume = (
        random.uniform(0, 1000, (50, 2)) + np.array([WEST, NORTH - 1000]),
        random.uniform(50, 200, 50),
    )
    template = make_raster(tmp_path / "grid.tif", np.zeros((100, 100)))

    def surface_from(own):
        layer = make_layer(
            [f"Point ({x} {y})" for x, y in geo.transform(points, CRS, own)], own, volume=volume
        )
        return first_band(run("krige", INPUT=layer, TEMPLATE=template, **GIVEN)["OUTPUT"])

    np.testing.assert_allclose(surface_from(crs), surface_from(CRS), rtol=1e-3)


def test_twins_count_as_their_mean_and_a_point_keeps_its_value(tmp_path):
    layer = make_layer([point(15, 5), point(15, 5), point(75, 5), point(45, 5)], volume=[10, 30, 80, -9999])
    template = make_raster(tmp_path / "grid.tif", np.zeros((1, 9)))
    bands = read_bands(
        run("krige", INPUT=layer, TEMPLATE=template, VARIANCE=True, NUGGET=300, **GIVEN)["OUTPUT"]
    )
    np.testing.assert_allclose(bands["volume"][0, [1, 4, 7]], [20, 50, 80])
    np.testing.assert_array_equal(np.flatnonzero(bands["variance"] == 0), [1, 7])


def test_stands_become_a_surface_without_a_template():
    stands = make_layer(
        [box(100 * at, 100 * (at % 3), 100, 100) for at in range(30)], volume=np.arange(30.0) * 10
    )
    values = first_band(run("krige", INPUT=stands, FIELD="volume", RESOLUTION=50)["OUTPUT"])
    assert values.min() >= 0 and np.corrcoef(values[2], np.arange(values.shape[1]))[0, 1] > 0.99
    with pytest.raises(QgsProcessingException, match="give VARIOGRAM, PARTIAL_SILL and RANGE together"):
        run("krige", INPUT=stands, FIELD="volume", RANGE=100)


def test_a_kriged_map_equals_the_table_and_can_go_without(forest):
    sources = {"IMAGE": forest["image"], "PREDICTOR_SET": "bands"}
    made = run(
        "mapstock", PLOTS=forest["plots"], TARGET="volume_m3_ha", **sources, METHOD="linear", KRIGING="yes"
    )
    volume = first_band(made["OUTPUT"])
    rows, cols = np.argwhere(volume > 0)[::9000].T
    centres = make_layer(
        [f"Point ({500_005 + 10 * col} {5_199_995 - 10 * row})" for row, col in zip(rows, cols)], n=rows
    )
    table = run(
        "predicttable", MODEL=made["MODEL"], INPUT=run("extract", PLOTS=centres, **sources)["OUTPUT"]
    )["OUTPUT"]
    np.testing.assert_allclose(
        [feature["predicted"] for feature in table.getFeatures()], volume[rows, cols], rtol=1e-5
    )
    plain = first_band(
        run("predict", MODEL=made["MODEL"], IMAGE=forest["image"], ADD_RESIDUALS=False)["OUTPUT"]
    )
    assert np.nanstd(plain - volume) > 1
