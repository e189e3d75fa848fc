"""Full disks, damaged inputs, cancelling at any moment, and odd but valid inputs."""

import json
import os
import threading
import zipfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QLocale
from support.files import first_band, make_raster, point, read_bands, table_of
from support.processing import Log, make_layer, run
from support.worker import job, need_torch, workers

from foreststock.common.errors import InputError
from foreststock.engine.modelling.estimates import estimate
from foreststock.engine.modelling.file import load_model
from foreststock.processing_provider.client import stop_workers


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    heights = np.arange(20.0)
    path = table_of(tmp_path_factory.mktemp("plots") / "p.csv", height=heights, volume=10 * heights)
    return run("train", INPUT=path, TARGET="volume", PREDICTORS="height", METHOD="linear", REPORT=None)[
        "MODEL"
    ]


@pytest.mark.not_in_wine
@pytest.mark.parametrize("room", [0, 3000, 60_000, 250_000])
@pytest.mark.parametrize("name", ["mapstock", "terrain", "extract"])
def test_a_full_disk_is_an_error_and_spares_the_earlier_output(forest, tmp_path, name, room):
    """A limit on the worker's file sizes makes writing fail part of the way, as a full disk does."""
    parameters = {
        "mapstock": job(forest, tmp_path),
        "terrain": {"INPUT": forest["truth"], "OUTPUT": tmp_path / "t.tif"},
        "extract": {"PLOTS": forest["stands"], "IMAGE": forest["image"], "OUTPUT": tmp_path / "t.gpkg"},
    }[name]
    output = Path(run(name, **parameters)["OUTPUT"])
    before, worker = output.read_bytes(), workers()[0]
    worker.rlimit(psutil.RLIMIT_FSIZE, (min(room, len(before) - 5000), psutil.RLIM_INFINITY))
    try:
        with pytest.raises(QgsProcessingException, match=r"Could not write|could not be read or written"):
            run(name, **parameters)
    finally:
        worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    assert output.read_bytes() == before and list(tmp_path.iterdir()) == [output]


def test_a_read_only_output_is_refused(model, tmp_path):
    (tmp_path / "map.tif").write_text("mine")
    (tmp_path / "map.tif").chmod(0o444)
    with pytest.raises(QgsProcessingException, match="read-only"):
        run(
            "predict",
            MODEL=model,
            RASTERS=[make_raster(tmp_path / "h.tif", [[1]], ["height"])],
            OUTPUT=tmp_path / "map.tif",
        )
    assert (tmp_path / "map.tif").read_text() == "mine"


@pytest.mark.parametrize("options", [[], ["TILED=YES", "COMPRESS=DEFLATE"]])
def test_a_truncated_raster_is_named(model, tmp_path, options):
    whole = make_raster(tmp_path / "whole.tif", np.random.default_rng(0).random((700, 700)), ["height"])
    gdal.Translate(str(tmp_path / "cut.tif"), whole, creationOptions=options)
    os.truncate(tmp_path / "cut.tif", 900_000)
    with pytest.raises(QgsProcessingException, match=r"“.*cut.*” (cannot|could not|is damaged)"):
        run("predict", MODEL=model, RASTERS=[tmp_path / "cut.tif"], OUTPUT=tmp_path / "map.tif")
    assert not (tmp_path / "map.tif").exists()


def test_cancelling_at_any_moment_leaves_a_whole_map(forest, tmp_path):
    expected = first_band(run("mapstock", **job(forest, tmp_path))["OUTPUT"])
    cancelled = 0
    for delay in np.random.default_rng(0).uniform(0, 1, 10) ** 2:
        timer = threading.Timer(delay, (log := Log()).cancel)
        timer.start()
        try:
            run("mapstock", log, **job(forest, tmp_path))
        except QgsProcessingException as error:
            assert "Cancelled" in str(error)
            cancelled += 1
        timer.cancel()
        np.testing.assert_array_equal(first_band(tmp_path / "map.tif"), expected)
    assert cancelled and len(workers()) <= 1 and len(list(tmp_path.iterdir())) == 1


@pytest.mark.telling
def test_chinese_paths_and_a_decimal_comma_locale(tmp_path, monkeypatch):
    folder = tmp_path / "林分 调查"
    folder.mkdir()
    heights = np.arange(1.5, 21)
    raster = make_raster(folder / "树 高.tif", [heights], ["高度"])
    plots = make_layer([point(5 + 10 * at, 5) for at in range(20)], 蓄积=heights * 10)
    QLocale.setDefault(QLocale("de_DE"))
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    stop_workers()
    try:
        outputs = {
            "OUTPUT": "蓄积 图.tif",
            "MODEL": "模 型.fsmodel",
            "REPORT": "报 告.html",
            "VALIDATED": "样 地.gpkg",
        }
        outputs = {name: folder / file for name, file in outputs.items()}
        run("mapstock", PLOTS=plots, TARGET="蓄积", RASTERS=[raster], RADIUS=2.5, METHOD="linear", **outputs)
    finally:
        QLocale.setDefault(QLocale.c())
        stop_workers()
    np.testing.assert_allclose(first_band(outputs["OUTPUT"])[0], heights * 10, rtol=1e-4)


def test_one_pixel_and_none(model, tmp_path):
    one = make_raster(tmp_path / "one.tif", [[7]], ["height"])
    assert first_band(run("predict", MODEL=model, RASTERS=[one])["OUTPUT"]) == pytest.approx(70)
    assert read_bands(run("terrain", INPUT=one)["OUTPUT"])["elevation"] == 7
    blank = make_raster(tmp_path / "blank.tif", np.full((5, 5), np.nan), ["height"])
    assert np.isnan(first_band(run("terrain", INPUT=blank)["OUTPUT"])).all()
    with pytest.raises(QgsProcessingException, match="No cell could be mapped"):
        run("predict", MODEL=model, RASTERS=[blank])
    with pytest.raises(QgsProcessingException, match="blank"):
        run("texture", INPUT=blank)


@pytest.fixture(scope="module", params=["auto", "knn", "ann", "cnn_lstm_attention"])
def parts(request, forest):
    if "lstm" in request.param:
        need_torch()
    given = {"PLOTS": forest["plots"], "TARGET": "volume_m3_ha", "IMAGE": forest["image"], "KRIGING": "yes"}
    made = run("mapstock", **given, METHOD=request.param, TREES=5, STEPS=30, FOLDS=2, REPORT=None)
    with zipfile.ZipFile(made["MODEL"]) as archive:
        arrays = {name: np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")}
        return archive.read("model.json"), arrays


def spoilt(value, random):
    """With one leaf or branch of JSON replaced."""
    if isinstance(value, (dict, list)) and value and random.random() < 0.9:
        key = (
            list(value)[random.integers(len(value))]
            if isinstance(value, dict)
            else int(random.integers(len(value)))
        )
        value[key] = spoilt(value[key], random)
        return value
    return [None, -1, 0, 10**30, 10**400, "/vsimem/x", [], {}, float("nan"), True][random.integers(10)]


@settings(max_examples=150)
@given(seed=st.integers(0, 10**6))
def test_a_forged_model_is_refused_or_safe(parts, tmp_path_factory, seed):
    random, description, arrays = np.random.default_rng(seed), json.loads(parts[0]), dict(parts[1])
    name = list(arrays)[random.integers(len(arrays))]
    array = arrays[name] = arrays[name].copy()
    trick = random.integers(5)
    if trick == 0 and array.size:
        array.reshape(-1)[random.integers(array.size)] = random.choice([-2, 0, 2**30, -(2**30)])
    elif trick == 1 and array.ndim:
        arrays[name] = [array[:-1], array[..., 1:], array[:0], array.T, array.astype(np.float32)][
            random.integers(5)
        ]
    else:
        description = spoilt(description, random)
    path = tmp_path_factory.getbasetemp() / "forged.fsmodel"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(description))
        for name, array in arrays.items():
            with archive.open(name, "w") as entry:
                np.save(entry, array)
    try:
        loaded = load_model(str(path))
    except InputError:
        return
    values = np.ones((len(loaded.recipes.names), 3), np.float32)
    with np.errstate(all="ignore"):
        found = estimate(loaded, values, np.zeros((3, 3)), lambda kriged: np.ones(3), has_uncertainty=True)
        assert np.shape([*found.values, *found.uncertainty]) == (4, 3)
