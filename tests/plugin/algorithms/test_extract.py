import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from support.files import NORTH, WEST, box, make_raster, point
from support.processing import Log, frame_of, make_layer, run


@pytest.fixture
def halves(tmp_path):
    """0 west of 100 m and 100 east of it, with a cloud and an undeclared -9999 in the south."""
    values = np.repeat([[0.0] * 10 + [100.0] * 10], 20, axis=0)
    values[15:, :5], values[15:, 15:] = np.nan, -9999
    return make_raster(tmp_path / "halves.tif", values, ["v"])


def extracted(plots, **parameters):
    return frame_of(run("extract", PLOTS=plots, **parameters)["OUTPUT"])


def in_crs(shape, crs):
    geometry = QgsGeometry.fromWkt(shape)
    systems = QgsCoordinateReferenceSystem("EPSG:32633"), QgsCoordinateReferenceSystem(crs)
    geometry.transform(QgsCoordinateTransform(*systems, QgsProject.instance()))
    return geometry.asWkt()


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326", "EPSG:3857"])
def test_a_circle_is_an_area_weighted_mean_in_any_crs(halves, crs):
    plots = make_layer([in_crs(point(95, 50), crs)] * 2, crs, radius=[10.0, None])
    table = extracted(plots, RASTERS=[halves], RADIUS_FIELD="radius", RADIUS=4)
    segment = (np.arccos(0.5) - 0.5 * np.sqrt(0.75)) / np.pi  # of a circle, beyond half its radius
    assert list(table.v) == pytest.approx([100 * segment, 0], abs=0.03)


def test_polygons_take_a_buffer_and_a_minimum_area(halves):
    stands = make_layer(
        [box(70, 10, 40, 60), box(70, 10, 15, 100), box(0, 0, 20, 20)], id=["wide", "thin", "small"]
    )
    assert extracted(stands, RASTERS=[halves]).v[0] == pytest.approx(25)
    result = run(
        "extract", PLOTS=stands, RASTERS=[halves], INWARD_BUFFER=8, MIN_AREA=0.1, DROPPED="TEMPORARY_OUTPUT"
    )
    assert list(frame_of(result["OUTPUT"]).v) == pytest.approx([100 * 2 / 24], abs=0.02)
    assert list(frame_of(result["DROPPED"]).reason) == [
        "nothing remains inside a buffer of 8 m",
        "smaller than 0.1 ha",
    ]


def test_dropped_plots_are_listed_with_the_reason_and_zeros_stay(halves):
    places = {
        "zero": point(20, 20),
        "away": point(900, 20),
        "cloud": point(45, 180),
        "code": point(180, 180),
        "edge": point(55, 180),
    }
    log = Log()
    table = extracted(
        make_layer(list(places.values()), plot_id=list(places)), RASTERS=[halves], RADIUS=10, log=log
    )
    assert list(table.plot_id) == ["zero", "edge"] and list(table.v) == [0, 0]
    assert table.fs_observed[1] == pytest.approx(0.8045, abs=0.001)
    assert "outside “halves”: row 2 (plot_id away)" in log.text
    assert "-9999): row 3 (plot_id cloud), row 4 (plot_id code)" in log.text


def test_classes_go_by_majority_in_rasters_and_polygons(halves):
    soils = make_layer([box(0, 0, 80, 200), box(80, 0, 120, 200)], soil=["loam", "peat"], age=[10.0, 50.0])
    table = extracted(
        make_layer([box(70, 10, 40, 60)], n=[1]),
        CLASS_RASTERS=[halves],
        POLYGONS=soils,
        POLYGON_FIELDS=["soil", "age"],
    )
    assert (table.v[0], table.soil[0], table.age[0]) == (0, "peat", pytest.approx(40))


def test_a_point_on_a_finer_raster_stands_for_its_map_cell(halves, tmp_path):
    fine = make_raster(tmp_path / "fine.tif", np.indices((200, 200))[1], pixel=1)
    assert extracted(make_layer([point(21, 20)], n=[1]), IMAGE=halves, RASTERS=[fine]).fine_1[
        0
    ] == pytest.approx(24.5)


def test_the_engine_gets_what_the_user_sees_in_qgis(tmp_path):
    raster = QgsRasterLayer(make_raster(tmp_path / "bare.tif", [[1, 2, 3, 4]], ["v"], crs=None), "bare")
    plots = make_layer([point(5 + 10 * n, 5) for n in range(4)], fid=[7.0] * 4, n=[0, 1, 2, 3])
    with pytest.raises(QgsProcessingException, match="“bare” has no CRS"):
        extracted(plots, RASTERS=[raster])
    raster.setCrs(plots.crs())
    raster.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2, 2)])
    plots.setSubsetString("n < 3")
    assert list(extracted(plots, RASTERS=[raster]).v) == [1, 3]
    QgsProject.instance().addMapLayer(plots)
    plots.selectByExpression("n = 2")
    assert list(extracted(QgsProcessingFeatureSourceDefinition(plots.id(), True), RASTERS=[raster]).v) == [3]


def test_edits_and_filters_on_a_csv_layer_count(halves, tmp_path):
    path = tmp_path / "plots.csv"
    path.write_text(f"n,x,y\n1,{WEST + 5},{NORTH - 5}\n2,{WEST + 150},{NORTH - 5}\n")
    layer = QgsVectorLayer(
        f"{path.as_uri()}?type=csv&xField=x&yField=y&crs=EPSG:32633", "plots", "delimitedtext"
    )
    assert list(extracted(layer, RASTERS=[halves]).v) == [0, 100]
    layer.setSubsetString("n = 2")
    assert list(extracted(layer, RASTERS=[halves]).v) == [100]


@pytest.mark.parametrize(
    "suffix", ["gpkg", "csv", pytest.param("xlsx", marks=pytest.mark.not_in_wine), "geojson"]
)
def test_train_finds_the_extracted_columns_in_any_format_and_no_others(forest, tmp_path, suffix):
    path = run(
        "extract", PLOTS=forest["plots"], RASTERS=[forest["dem"]], OUTPUT=tmp_path / f"table.{suffix}"
    )["OUTPUT"]
    model = run("train", INPUT=path, TARGET="volume_m3_ha", METHOD="random_forest", TREES=5)["MODEL"]
    predictions = run("predicttable", MODEL=model, INPUT=make_layer(None, elevation=[900.0]))["OUTPUT"]
    assert frame_of(predictions).predicted[0] > 0


def test_plots_outside_the_rasters_show_both_extents(halves):
    with pytest.raises(
        QgsProcessingException, match=r"(?s)outside “halves”.*x 505000 to 505000.*x 500000 to 500200"
    ):
        extracted(make_layer([point(5000, 0)], n=[1]), RASTERS=[halves])


def test_duplicate_band_names_are_refused(halves, tmp_path):
    twin = make_raster(tmp_path / "twin.tif", [[1]], ["V"])
    with pytest.raises(QgsProcessingException, match="Two bands are called “V”"):
        extracted(make_layer([point(5, 5)], n=[1]), RASTERS=[halves, twin])
