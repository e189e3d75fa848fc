import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsProcessingException
from support.files import NORTH, WEST, box, first_band, make_raster, read_bands
from support.processing import Log, frame_of, make_layer, run

from foreststock.common.errors import InputError
from foreststock.engine.modelling.file import load_model

QUICK = {"METHOD": "random_forest", "TREES": 20}
HEIGHTS = np.repeat([10.0, 20.0], 20)


def train(**parameters):
    table = make_layer(
        None, height=HEIGHTS, noise=np.zeros(40), volume=[f"{10 * value:g}" for value in HEIGHTS]
    )
    return run(
        "train",
        **{"INPUT": table, "TARGET": "volume", "PREDICTORS": ["height", "noise"], **QUICK, **parameters},
    )


@pytest.fixture(scope="module")
def model():
    """Gives 100 where the height is 10, and 200 where it is 20."""
    return train(UNIT="M3_MU")["MODEL"]


@pytest.fixture
def heights(tmp_path):
    plane = np.array([[10, 20, 10, 20], [10, np.nan, 10, 20]])
    return make_raster(tmp_path / "heights.tif", [np.zeros((2, 4)), plane], ["noise", "height"])


def test_the_synthetic_forest_is_mapped_about_as_well_as_reported(forest):
    result = run(
        "mapstock", PLOTS=forest["plots"], TARGET="volume_m3_ha", IMAGE=forest["image"], DEM=forest["dem"]
    )
    errors = first_band(result["OUTPUT"]) - first_band(forest["truth"])
    assert np.array_equal(np.isnan(errors), np.isnan(first_band(forest["image"])))
    assert result["R2"] > 0.7
    assert np.sqrt(np.nanmean(errors**2)) == pytest.approx(result["RMSE"], rel=0.35)
    report = Path(result["REPORT"]).read_text(encoding="utf-8")
    assert all(
        word in report for word in ["R²", "Relative RMSE", "MAE", "Bias", "synthetic_image.tif", "m³/ha"]
    )
    assert "http" not in report and str(Path(forest["image"]).parent) not in report


def test_mapstock_equals_its_three_steps(forest):
    sources = {"IMAGE": forest["image"], "DEM": forest["dem"], "POLYGONS": forest["stands"]}
    plots = {"PLOTS": forest["plots"], "RADIUS": 11.28, "POLYGON_FIELDS": ["age", "species"]}
    whole = run("mapstock", **plots, **sources, TARGET="volume_m3_ha", **QUICK)
    table = run("extract", **plots, **sources)
    trained = run("train", INPUT=table["OUTPUT"], RECIPES=table["RECIPES"], TARGET="volume_m3_ha", **QUICK)
    assert trained["RMSE"] == whole["RMSE"]
    stepwise = run("predict", MODEL=trained["MODEL"], **sources)
    np.testing.assert_array_equal(first_band(stepwise["OUTPUT"]), first_band(whole["OUTPUT"]))


def test_bands_are_matched_by_name_and_the_unit_is_carried(model, heights):
    dataset = gdal.Open(run("predict", MODEL=model, RASTERS=[heights])["OUTPUT"])
    np.testing.assert_allclose(dataset.ReadAsArray(), [[100, 200, 100, 200], [100, np.nan, 100, 200]])
    assert (dataset.GetRasterBand(1).GetDescription(), dataset.GetRasterBand(1).GetUnitType()) == (
        "volume",
        "m³/mu",
    )


@pytest.mark.parametrize("pairs", [{"height": "chm_1"}, "height=chm_1", ["height", "chm_1"]])
def test_a_missing_predictor_is_named_and_can_be_paired(model, tmp_path, pairs):
    rasters = [make_raster(tmp_path / "chm.tif", [[20]]), make_raster(tmp_path / "n.tif", [[0]], ["noise"])]
    with pytest.raises(QgsProcessingException, match=r"needs height, .* have: chm_1, noise.*BAND_MAP"):
        run("predict", MODEL=model, RASTERS=rasters)
    assert first_band(run("predict", MODEL=model, RASTERS=rasters, BAND_MAP=pairs)["OUTPUT"]) == 200


@pytest.mark.parametrize("kind", ["polygons", "classes", "plain"])
def test_non_forest_is_kept_apart_from_unobserved(model, heights, tmp_path, kind):
    cover = make_raster(
        tmp_path / "cover.tif", np.array([[3, 0 if kind == "plain" else 7]], np.uint8), pixel=20, nodata=0
    )
    mask = {
        "polygons": {"MASK_POLYGONS": make_layer([box(0, 0, 20, 20)], n=[1])},
        "classes": {"MASK_RASTER": cover, "MASK_CLASSES": "3, 4"},
        "plain": {"MASK_RASTER": cover},
    }[kind]
    bands = read_bands(run("predict", MODEL=model, RASTERS=[heights], **mask)["OUTPUT"])
    np.testing.assert_array_equal(bands["status"], [[1, 1, 0, 0], [1, 2, 0, 0]])
    np.testing.assert_array_equal(np.isfinite(bands["volume"]), bands["status"] == 1)


def test_an_extent_crops_the_map(model, heights):
    extent = f"{WEST + 12},{WEST + 28},{NORTH - 9},{NORTH + 50} [EPSG:32633]"
    dataset = gdal.Open(run("predict", MODEL=model, RASTERS=[heights], EXTENT=extent)["OUTPUT"])
    assert dataset.GetGeoTransform() == (WEST + 10, 10, 0, NORTH, 0, -10)
    np.testing.assert_allclose(dataset.ReadAsArray()[0], [[200, 100]])


def test_a_class_that_no_plot_had_is_left_blank(tmp_path):
    table = make_layer(None, soil=np.repeat([3.0, 1.0], 20), volume=10 * HEIGHTS)
    trained = train(INPUT=table, PREDICTORS=["soil"], CATEGORICAL="soil")
    log = Log()
    soils = make_raster(tmp_path / "soil.tif", [[1, 2, 3]], ["soil"])
    np.testing.assert_allclose(
        first_band(run("predict", log, MODEL=trained["MODEL"], RASTERS=[soils])["OUTPUT"]),
        [[200, np.nan, 100]],
    )
    assert "class 2 of “soil”" in log.text


def test_totals_per_stand_are_modelled_per_hectare():
    hectares = np.tile([1.0, 4.0], 20)
    stands = make_layer(
        [box(0, 0, 100, 100 * area) for area in hectares], height=HEIGHTS, volume=10 * HEIGHTS * hectares
    )
    trained = train(INPUT=stands, PREDICTORS=["height"], UNIT="m3_stand")
    table = frame_of(run("predicttable", MODEL=trained["MODEL"], INPUT=stands)["OUTPUT"])
    np.testing.assert_allclose(table.predicted, 10 * HEIGHTS, rtol=0.001)
    np.testing.assert_allclose(table.predicted_total, table.volume, rtol=1e-6)


def test_zeros_stay_and_sentinels_go():
    log = Log()
    train(
        log=log,
        INPUT=make_layer(None, height=HEIGHTS, volume=[-9999, 0, *HEIGHTS[2:]]),
        PREDICTORS=["height"],
    )
    assert "-9999, a code for missing: row 1." in log.text and "39 plots" in log.text


def test_a_plot_field_is_said_to_be_unmappable(forest):
    table = run("extract", PLOTS=forest["plots"], RASTERS=[forest["dem"]])["OUTPUT"]
    log = Log()
    train(log=log, INPUT=table, TARGET="volume_m3_ha", PREDICTORS=["elevation", "x"])
    assert "x cannot be mapped" in log.text
    with pytest.raises(QgsProcessingException, match="x cannot be mapped"):
        run(
            "mapstock",
            PLOTS=forest["plots"],
            TARGET="volume_m3_ha",
            DEM=forest["dem"],
            PREDICTORS="elevation;x",
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"METHOD": "random_forrest"}, "METHOD.* cannot be 'random_forrest'.*random_forest"),
        ({"METHOD": 99}, "METHOD.* cannot be 99"),
        ({"PREDICTORS": None}, "Name the PREDICTORS"),
        ({"PREDICTORS": ["volume"]}, "is the target"),
        ({"TARGET": "vol"}, "no field “vol”. It has: height"),
        ({"TREES": 0}, "TREES.* from 1 to 5,000"),
        ({"columns": {"volume": ["1"] * 39 + ["12 m3"]}}, "field “volume”, row 40: “12 m3” is not a number"),
        ({"columns": {"volume": [None] * 36 + [1, 2, 3, 4]}}, "Too few plots.* has 4 usable"),
        ({"columns": {"volume": [5] * 40}}, "is 5 on every plot"),
        ({"columns": {"volume": [-2] + [5] * 39}}, "row 1: -2 is negative"),
    ],
)
def test_bad_training_input_is_explained(change, message):
    if "columns" in change:
        change = {"INPUT": make_layer(None, height=HEIGHTS, noise=HEIGHTS, **change["columns"])}
    with pytest.raises(QgsProcessingException, match=message):
        train(**change)


def test_users_text_stays_text_in_the_report():
    name = "<script>$x^$ 蓄积"
    layer = make_layer(None, height=HEIGHTS, volume=HEIGHTS)
    layer.dataProvider().renameAttributes({0: name + "2", 1: name})
    layer.updateFields()
    report = Path(train(INPUT=layer, TARGET=name, PREDICTORS=[name + "2"])["REPORT"]).read_text(
        encoding="utf-8"
    )
    assert "<script>" not in report and "&lt;script&gt;$x^$ 蓄积" in report


def test_an_output_may_not_replace_an_input(model, heights, tmp_path):
    before = Path(heights).read_bytes()
    gdal.BuildVRT(str(tmp_path / "view.vrt"), [heights]).FlushCache()
    for raster in (heights, tmp_path / "view.vrt"):
        with pytest.raises(QgsProcessingException, match="is also an input"):
            run("predict", MODEL=model, RASTERS=[raster], OUTPUT=heights)
    assert Path(heights).read_bytes() == before


@pytest.mark.telling
def test_a_failed_run_leaves_the_earlier_output_whole(model, tmp_path):
    raster = Path(make_raster(tmp_path / "cut.tif", np.full((2, 600, 600), 10.0), ["height", "noise"]))
    output = Path(
        run("predict", MODEL=model, RASTERS=[raster], OUTPUT=tmp_path / "地图 out/map.tif")["OUTPUT"]
    )
    before = output.read_bytes()
    cut = tmp_path / "cut short.tif"
    gdal.Translate(str(cut), str(raster))
    cut.write_bytes(cut.read_bytes()[:2_000_000])
    with pytest.raises(QgsProcessingException, match=r"cut short\.tif” is damaged"):
        run("predict", MODEL=model, RASTERS=[cut], OUTPUT=output)
    assert output.read_bytes() == before and list(output.parent.iterdir()) == [output]


def rewritten(model, path, change):
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return path


def test_a_newer_or_damaged_model_is_refused(model, heights, tmp_path):
    newer = rewritten(
        model,
        tmp_path / "new.fsmodel",
        lambda name, data: json.dumps({"format": 99}) if name == "model.json" else data,
    )
    with pytest.raises(QgsProcessingException, match="newer Forest Stock"):
        run("predict", MODEL=newer, RASTERS=[heights])
    newer.write_bytes(Path(model).read_bytes()[:-40])
    with pytest.raises(QgsProcessingException, match="damaged"):
        run("predict", MODEL=newer, RASTERS=[heights])


@given(seed=st.integers(0, 10_000))
def test_a_corrupted_model_is_refused_or_still_safe(model, tmp_path_factory, seed):
    random = np.random.default_rng(seed)

    def corrupt(name, data):
        damaged = bytearray(data)
        if random.random() < 0.4:
            damaged[random.integers(len(data))] = random.integers(256)
        return bytes(damaged)

    try:
        loaded = load_model(str(rewritten(model, tmp_path_factory.mktemp("fuzz") / "m.fsmodel", corrupt)))
    except InputError as error:
        assert "m.fsmodel" in str(error)
    else:
        assert loaded.predict(np.ones((2, 3))).shape == (1, 3)
