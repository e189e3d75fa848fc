"""Workbooks, CSV files and vector layers as QGIS hands them over: by path, loaded, filtered or edited."""

import datetime
import os

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from support.files import CRS, NORTH, WEST, box, make_raster, point, table_of
from support.processing import Log, frame_of, make_layer, run
from support.workbooks import make_workbook

HOURS = pd.date_range("2022-05-01", periods=60, freq="60min")
LINEAR = {"METHOD": "linear", "KRIGING": "no", "REPORT": None}


@pytest.fixture(autouse=True)
def empty_project():
    yield
    QgsProject.instance().clear()


def loaded(source, provider="ogr"):
    return QgsProject.instance().addMapLayer(QgsVectorLayer(str(source), "loaded", provider))


def selection(layer, ids):
    layer.selectByIds(list(ids))
    return QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)


def filled(source, folder, log=None, **parameters):
    run(
        "fillgaps",
        log,
        INPUT=source,
        METHOD="linear",
        REPORT=None,
        OUTPUT=folder / "filled.csv",
        **parameters,
    )
    return pd.read_csv(folder / "filled.csv")


# Workbooks


@pytest.mark.parametrize(
    "way", ["path", "layer", "whole file", "numbered layer", "filtered", "selected", "edited"]
)
@pytest.mark.parametrize(("in_1904", "style"), [(True, "yyyy-mm-dd hh:mm"), (False, "m/d/yy h:mm AM/PM")])
def test_a_later_sheets_times_are_right_however_it_comes(tmp_path, way, in_1904, style):
    rows = [["time", "air"], *([time.to_pydatetime(), hour / 2] for hour, time in enumerate(HOURS))]
    rows.insert(5, [])
    sheets = {"about": [["Station 4"], ["Read out in May"]], "log": rows}
    source = path = make_workbook(tmp_path / "log.xlsx", sheets, in_1904, {"A": style})
    if way != "path":
        sheet = {"whole file": "", "numbered layer": "|layerid=1"}.get(way, "|layername=log")
        source = layer = loaded(f"{path}{sheet}")
    hours = np.arange(10 if way in ("filtered", "selected") else 0, 60)
    if way == "filtered":
        layer.setSubsetString("air >= 5")
    elif way == "selected":
        source = selection(layer, hours + 3)
    elif way == "edited":
        layer.startEditing()
        layer.changeAttributeValue(9, 1, None)
        layer.deleteFeature(6)  # the empty row
    result = filled(source, tmp_path)
    assert list(pd.to_datetime(result.time)) == list(HOURS[hours]) and list(result.air) == list(hours / 2)
    assert result.air_filled.sum() == (way == "edited")


def test_the_named_fields_tell_the_sheet(tmp_path):
    sheets = {"plots": [["plot", "area"], [1, 400]], "trees": [["plot", "dbh"], [1, 20], [1, 30]]}
    sheets["copy"] = [["plot", "d"], [1, datetime.date(2020, 1, 1)]]
    path = make_workbook(tmp_path / "inventory.xlsx", sheets)
    trees = {
        "PLOT_FIELD": "plot",
        "DBH_FIELD": "dbh",
        "BIOMASS_EQUATION": "jenkins_fir",
        "PLOT_AREA_FIELD": "area",
    }
    assert (
        frame_of(run("allometry", INPUT=path, **trees, PLOTS=f"{path}|layername=plots")["OUTPUT"]).stems_ha[0]
        == 50
    )
    with pytest.raises(QgsProcessingException, match="could be meant: “plots”, “trees”"):
        run("allometry", INPUT=path, **trees, PLOTS=path)


# Our own CSV


@pytest.mark.parametrize("way", ["path", "layer", "selected", "selected text layer"])
def test_our_csv_gives_back_its_labels_and_names(tmp_path, way):
    labels, gains = ["-thinned", "=control", "'t Loo"] * 8, np.arange(24.0)
    columns = {
        "treatment": labels,
        "+10 years": gains,
        "vol_m3_ha": 100 + 2 * gains + np.tile([0, 40, 90], 8),
    }
    plots = make_layer([point(5 + 10 * n, 5) for n in range(24)], **columns)
    source = path = tmp_path / "plots.csv"
    run("extract", PLOTS=plots, RASTERS=[make_raster(tmp_path / "r.tif", np.ones((1, 24)))], OUTPUT=path)
    assert "'-thinned" in path.read_text(encoding="utf-8")
    if way != "path":
        source = loaded(f"{path.as_uri()}?type=csv", "delimitedtext") if "text" in way else loaded(path)
    if "selected" in way:
        source = selection(source, source.allFeatureIds())
    fields = ["treatment", "+10 years" if way == "path" else "'+10 years"]  # as QGIS's dialog offers it
    model = run("train", INPUT=source, TARGET="vol_m3_ha", PREDICTORS=fields, **LINEAR)["MODEL"]
    predicted = frame_of(run("predicttable", MODEL=model, INPUT=plots)["OUTPUT"]).predicted
    np.testing.assert_allclose(predicted.astype(float), columns["vol_m3_ha"], atol=0.5)


# Files that are cut short


def cut_short(folder, shapes, driver, name, part):
    """A layer of which one file has lost its last tenth."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    layer = make_layer(shapes, vol_m3_ha=np.arange(len(shapes)) + 50.0)
    context = QgsProject.instance().transformContext()
    QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(folder / "whole.gpkg"), context, options)
    gdal.VectorTranslate(str(folder / name), str(folder / "whole.gpkg"), format=driver)
    os.truncate(folder / part, (folder / part).stat().st_size * 9 // 10)
    return folder / name


SQUARES = [box(10 * (n % 20), 10 * (n // 20), 10, 10) for n in range(400)]


@pytest.mark.parametrize(
    ("driver", "name", "part"),
    [
        *(("ESRI Shapefile", "a.shp", f"a.{suffix}") for suffix in ("shp", "dbf", "shx")),
        ("MapInfo File", "a.tab", "a.dat"),
        ("FlatGeobuf", "a.fgb", "a.fgb"),
        ("GML", "a.gml", "a.gml"),
        ("GeoJSON", "a.geojson", "a.geojson"),
        ("GPKG", "a.gpkg", "a.gpkg"),
    ],
)
def test_stands_that_are_cut_short_give_no_total(tmp_path, driver, name, part):
    volume = make_raster(tmp_path / "volume.tif", np.full((20, 20), 200.0))
    with pytest.raises(QgsProcessingException, match="cut short or damaged"):
        run(
            "standtotals", INPUT=volume, UNIT="m3_ha", STANDS=cut_short(tmp_path, SQUARES, driver, name, part)
        )


@pytest.mark.parametrize("part", ["a.shp", "a.dbf"])
@pytest.mark.parametrize("role", ["PLOTS", "MASK_POLYGONS", "AREA", "POLYGONS"])
def test_any_loaded_layer_that_is_cut_short_is_refused(tmp_path, role, part):
    heights = np.random.default_rng(0).uniform(5, 30, (20, 20))
    plots = make_layer([point(10 * n + 5, 5) for n in range(20)], vol_m3_ha=10 * heights[0])
    layers = {"PLOTS": plots, role: loaded(cut_short(tmp_path, SQUARES, "ESRI Shapefile", "a.shp", part))}
    with pytest.raises(QgsProcessingException, match="“loaded” is cut short or damaged"):
        run(
            "mapstock",
            **layers,
            TARGET="vol_m3_ha",
            RASTERS=[make_raster(tmp_path / "h.tif", heights)],
            **LINEAR,
        )


# Codes and units


def test_a_code_for_missing_in_a_predictor_is_not_fitted(tmp_path):
    heights, log = np.linspace(5, 30, 26), Log()
    path = table_of(
        tmp_path / "plots.csv", height=np.where(heights == 9, -999, heights), vol_m3_ha=12 * heights
    )
    trained = run("train", log, INPUT=path, TARGET="vol_m3_ha", PREDICTORS=["height"], **LINEAR)
    assert trained["RMSE"] < 0.1 and "1 left out" in log.text and "row 6" in log.text


@pytest.mark.parametrize(
    ("field", "amount", "tonnes_ha"),
    [("agb_tons_per_acre", 40, 89.668), ("Biomass (lbs/ac)", 80_000, 89.668), ("agb_kg_m2", 9, 90)],
)
def test_biomass_is_converted_from_the_unit_in_its_name(tmp_path, field, amount, tonnes_ha):
    path = table_of(tmp_path / "plots.csv", plot=[1], **{field: [amount]})
    run("biomasscarbon", INPUT=path, FIELD=field, OUTPUT=tmp_path / "carbon.csv")
    assert pd.read_csv(tmp_path / "carbon.csv").agb_t_ha[0] == pytest.approx(tonnes_ha, rel=1e-4)


@pytest.mark.parametrize("field", ["biomass_per_acre", "carbon_t_ha"])
def test_what_may_be_no_tonnes_of_biomass_is_not_converted(tmp_path, field):
    with pytest.raises(QgsProcessingException, match="Say which in UNIT"):
        run("biomasscarbon", INPUT=table_of(tmp_path / "plots.csv", plot=[1], **{field: [40]}), FIELD=field)


def test_radii_in_feet_and_stands_in_acres(tmp_path):
    sizes = np.linspace(5, 30, 12)
    path = table_of(
        tmp_path / "plots.csv", x=WEST + 50, y=NORTH - 50, radius_ft=24, acres=10, size=sizes, m3=50 * sizes
    )
    places = {"X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": CRS, "RADIUS_FIELD": "radius_ft"}
    plots = frame_of(
        run("extract", PLOTS=path, **places, RASTERS=[make_raster(tmp_path / "r.tif", np.ones((10, 10)))])[
            "OUTPUT"
        ]
    )
    assert plots.fs_area_m2[0] == pytest.approx(np.pi * 7.3152**2)
    stands = {"TARGET": "m3", "UNIT": "m3_stand", "AREA_FIELD": "acres", "PREDICTORS": ["size"]}
    model = run("train", INPUT=path, **stands, **LINEAR)["MODEL"]
    predicted = frame_of(run("predicttable", MODEL=model, INPUT=path)["OUTPUT"]).predicted
    np.testing.assert_allclose(predicted, 50 * sizes / 4.046856, rtol=1e-3)


def test_a_loggers_field_with_units_in_its_cells_is_read_or_named(tmp_path):
    air, log = [f"{hour / 2} °C" for hour in range(60)], Log()
    air[7], air[8] = "", "-999 °C"
    depths = [f"{hour} {'cm' if hour < 30 else 'mm'}" for hour in range(60)]
    path = table_of(
        tmp_path / "log.csv", time=HOURS, air=air, rh=[f"{40 + n}%" for n in range(60)], snow=depths
    )
    result = filled(path, tmp_path, log)
    assert (
        list(result.air) == list(np.arange(60) / 2) and result.air_filled.sum() == 2 and result.rh[59] == 99
    )
    assert "are not used: snow" in log.text and list(result.snow) == depths
    with pytest.raises(QgsProcessingException, match="field “snow”, row 2: “0 cm” is not a number"):
        filled(path, tmp_path, CHANNELS=["snow"])


def test_a_class_is_one_however_it_is_spelt(tmp_path):
    soils = np.tile(["clay", "sand", "Bh", "BH"], 10).astype(object)
    volumes = np.arange(40.0) + np.tile([0, 100, 200, 300], 10)
    soils[[0, 4, 8]] = "Clay", "clay.", "ｃｌａｙ"
    pd.DataFrame({"a": np.arange(40), "soil": soils, "volume": volumes}).to_csv(
        tmp_path / "p.csv", index=False
    )
    given = {"TARGET": "volume", "PREDICTORS": ["a", "soil"], "METHOD": "linear", "REPORT": None}
    trained = run("train", INPUT=tmp_path / "p.csv", **given)
    assert trained["RMSE"] < 0.5
    rows = make_layer(None, a=[20] * 3, soil=["SAND", "Bh", "BH"])
    found = frame_of(run("predicttable", MODEL=trained["MODEL"], INPUT=rows)["OUTPUT"])
    assert found.predicted.tolist() == pytest.approx([120, 220, 320], abs=0.5)
