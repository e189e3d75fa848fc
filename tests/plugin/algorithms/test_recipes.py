"""Predictors computed on the fly."""

import json
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from support.files import NORTH, WEST, box, first_band, make_raster, read_bands
from support.processing import frame_of, make_layer, run

from foreststock.common.inputs import MapOptions, RasterInput, Sources
from foreststock.engine.jobs.predict import predict
from foreststock.engine.raster import layout

QUICK = {"TARGET": "volume_m3_ha", "METHOD": "random_forest", "TREES": 30, "RADIUS": 11.28}


@pytest.fixture(scope="module")
def mapped(forest):
    return run(
        "mapstock",
        PLOTS=forest["plots"],
        IMAGE=forest["image"],
        DEM=forest["dem"],
        PREDICTOR_SET="paper_004",
        **QUICK,
    )


def corner_square(raster, side):
    west, _, _, north, _, _ = gdal.Open(raster).GetGeoTransform()
    return box(west - WEST, NORTH - north, side, side)


def names_in(recipes):
    return [entry["name"] for entry in json.loads(Path(recipes).read_text(encoding="utf-8"))["predictors"]]


def test_on_the_fly_equals_writing_the_rasters_first(forest, mapped):
    steps = [
        ("spectralindices", {"INDICES": "ndvi, fvc, evi, ndre, osavi, kndvi"}),
        ("tasseledcap", {}),
        ("principalcomponents", {}),
        ("texture", {}),
        ("terrain", {"INPUT": forest["dem"], "TERRAIN": "slope, northness, eastness, twi, trasp"}),
    ]
    rasters = [run(name, **{"INPUT": forest["image"], **parameters})["OUTPUT"] for name, parameters in steps]
    written = run("mapstock", PLOTS=forest["plots"], RASTERS=[*rasters, forest["image"]], **QUICK)
    assert written["RMSE"] == mapped["RMSE"]
    np.testing.assert_array_equal(first_band(written["OUTPUT"]), first_band(mapped["OUTPUT"]))
    from_files = run(
        "predict",
        MODEL=mapped["MODEL"],
        RASTERS=[run("stack", RASTERS=[*rasters, forest["image"]])["OUTPUT"]],
    )
    np.testing.assert_array_equal(first_band(from_files["OUTPUT"]), first_band(mapped["OUTPUT"]))


@pytest.mark.parametrize("shape", [(37, 53), (300, 7)])
def test_the_map_does_not_depend_on_the_tile_size(forest, mapped, tmp_path, monkeypatch, shape):
    monkeypatch.setattr(layout, "tile_shape", lambda layers: shape)
    predict(
        mapped["MODEL"],
        Sources(RasterInput(forest["image"]), RasterInput(forest["dem"])),
        MapOptions(),
        str(tmp_path / "map.tif"),
    )
    np.testing.assert_array_equal(first_band(tmp_path / "map.tif"), first_band(mapped["OUTPUT"]))


def test_a_model_keeps_its_constants_on_another_scene(forest, mapped, tmp_path):
    """A part of the scene, with Sentinel-2's own band names in another order, would fit other constants."""
    names = ["B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B11", "B12"]
    values = np.array([*read_bands(forest["image"]).values()])[::-1, :60, :60]
    part = make_raster(
        tmp_path / "part.tif", values, names[::-1], transform=gdal.Open(forest["image"]).GetGeoTransform()
    )
    volume = first_band(run("predict", MODEL=mapped["MODEL"], IMAGE=part, DEM=forest["dem"])["OUTPUT"])
    np.testing.assert_array_equal(volume[:-2, :-2], first_band(mapped["OUTPUT"])[:58, :58])
    unscaled = make_raster(tmp_path / "numbers.tif", values * 10_000, names[::-1])
    with pytest.raises(QgsProcessingException, match="The model needs reflectance"):
        run("predict", MODEL=mapped["MODEL"], IMAGE=unscaled, DEM=forest["dem"])
    with pytest.raises(QgsProcessingException, match=r"needs eastness, .*Give the DEM"):
        run("predict", MODEL=mapped["MODEL"], IMAGE=part)


def test_the_sentinel_study_has_about_105_predictors(forest):
    names = names_in(
        run(
            "extract",
            PLOTS=forest["plots"],
            IMAGE=forest["image"],
            DEM=forest["dem"],
            PREDICTOR_SET="paper_004",
        )["RECIPES"]
    )
    components = [name for name in names if name.startswith("pc")]
    assert len(names) - len(components) == 10 + 6 + 3 + 80 + 5 and 1 <= len(components) <= 3


def test_the_landsat_study_has_81_predictors_on_a_real_scene(data):
    image = run("prepareimagery", INPUT=data / "landsat8-c1l1")["OUTPUT"]
    square = corner_square(image, 600)
    fields = {"soil_type": ["red"], "soil_texture": ["loam"], "soil_depth": [60.0], "humus_depth": [8.0]}
    soil = make_layer([square], "EPSG:32632", **fields)
    result = run(
        "extract",
        PLOTS=make_layer([square], "EPSG:32632", n=[1]),
        IMAGE=image,
        DEM=data / "landsat8-c1l1/DEM.TIF",
        POLYGONS=soil,
        POLYGON_FIELDS=list(fields),
        PREDICTOR_SET="paper_000",
    )
    names = names_in(result["RECIPES"])
    assert len(names) == 81 and frame_of(result["OUTPUT"])[names].notna().all(axis=None)


def test_drone_texture_is_computed_on_its_pixels_and_averaged_to_the_plot(data):
    image = str(data / "rgb-neon/OSBS_029.tif")
    square = corner_square(image, 10)
    result = run(
        "extract",
        PLOTS=make_layer([square], "EPSG:32617", n=[1]),
        IMAGE=image,
        SENSOR="rgb",
        PREDICTOR_SET="paper_001",
    )
    entropy = read_bands(run("texture", INPUT=image)["OUTPUT"])["OSBS_029_2_entropy"]
    assert frame_of(result["OUTPUT"]).OSBS_029_2_entropy[0] == pytest.approx(
        np.nanmean(entropy[:100, :100]), rel=1e-5
    )
    assert len(names_in(result["RECIPES"])) == 17 + 24
    assert json.loads(Path(result["RECIPES"]).read_text())["cell_size"] == pytest.approx(10)


def test_a_stack_names_aligns_and_remembers_classes(tmp_path):
    rain = make_raster(
        tmp_path / "rain.tif", np.full((40, 40), 800), pixel=0.01, crs="EPSG:4326", origin=(14.8, 45.3)
    )
    soil = make_raster(tmp_path / "soil.tif", np.array([[1, 1, 1, 9]] * 4, np.uint8), pixel=5)
    radar = make_raster(tmp_path / "radar.tif", [[5]], pixel=20)
    stacked = run("stack", RASTERS=[rain, radar], CLASS_RASTERS=[soil], NAMES="rain, hv, soil")["OUTPUT"]
    assert read_bands(stacked) == {"rain": 800, "hv": 5, "soil": 1}
    assert (
        frame_of(
            run("extract", PLOTS=make_layer([box(0, 0, 20, 20)], n=[1]), RASTERS=[stacked])["OUTPUT"]
        ).fs_classes[0]
        == "soil"
    )
