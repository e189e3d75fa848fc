"""Resuming, and a real Dask scheduler with two workers on loopback."""

import contextlib
import json
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingException,
    QgsProject,
)
from qgis.PyQt.QtCore import Qt
from support.files import CRS, box, first_band, make_raster, point, read_bands
from support.processing import Log, make_layer, run

from foreststock.common import ROOT
from foreststock.common.errors import Cancelled
from foreststock.common.inputs import MapArea, MapOptions, RasterInput, Sources, TableInput
from foreststock.engine.jobs.predict import predict
from foreststock.engine.raster import resume
from foreststock.engine.runtime import feedback
from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest
from foreststock.processing_provider.interpreter import workers_python


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    files = write_forest(tmp_path_factory.mktemp("scene"), Forest(1100), plots=60)
    given = {"PLOTS": files["plots"], "TARGET": "volume_m3_ha", "IMAGE": files["image"], "DEM": files["dem"]}
    given.update(METHOD="extra_trees", TREES=20, KRIGING="yes", MASK_POLYGONS=files["stands"], REPORT=None)
    return files, given, run("mapstock", **given)


class Stopper(feedback.Listener):
    def __init__(self, percent):
        super().__init__()
        self.percent, self.text = percent, ""

    def send(self, kind, content):
        self.cancelled |= kind == "progress" and content >= self.percent
        self.text += str(content)


@pytest.mark.parametrize("change", ["nothing", "torn tile", "image", "mask", "model"])
def test_a_stopped_map_resumes_only_if_nothing_changed(scene, tmp_path, monkeypatch, change):
    files, _, made = scene
    bands = read_bands(files["image"])
    image = make_raster(tmp_path / "image.tif", list(bands.values()), list(bands), origin=(5e5, 52e5))
    sources = Sources(RasterInput(image), RasterInput(files["dem"]))
    map_options = MapOptions(MapArea(mask_polygons=TableInput(files["stands"])))
    monkeypatch.setattr(resume, "LONG_SECONDS", 0)

    def attempt(name, percent=101):
        with feedback.listening(listener := Stopper(percent)):
            predict(made["MODEL"], sources, map_options, str(tmp_path / name), add_residuals=has_residuals)
        return listener.text

    has_residuals = True
    with pytest.raises(Cancelled):
        attempt("map.tif", 60)
    assert not (tmp_path / "map.tif").exists()
    if change == "torn tile":
        tile = next(tmp_path.glob(".*/*/*.tif"))
        tile.write_bytes(tile.read_bytes()[:-9])
    elif change == "image":
        make_raster(image, [band * 0.99 for band in bands.values()], list(bands), origin=(5e5, 52e5))
    elif change == "mask":
        map_options.map_area = MapArea(area=TableInput(files["stands"]))
    has_residuals = change != "model"
    assert ("Resuming" in attempt("map.tif")) == (change in ("nothing", "torn tile"))
    attempt("fresh.tif")
    np.testing.assert_equal(read_bands(tmp_path / "map.tif"), read_bands(tmp_path / "fresh.tif"))
    assert not list(tmp_path.glob(".*"))


@contextlib.contextmanager
def dask(folder, workers):
    """The address, and the processes of the scheduler and its workers."""

    def start(kind, *options, **pipes):
        words = ["-m", f"distributed.cli.dask_{kind}", "--host", "127.0.0.1", "--no-dashboard", *options]
        words += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "at.json"]
        return workers_python().start(words, {"PYTHONPATH": str(folder / "site")}, cwd=folder, **pipes)

    (folder / "site").mkdir()
    (folder / "site/foreststock").symlink_to(ROOT)
    logs, processes = [folder / f"{number}.log" for number in range(1 + workers)], []
    try:
        for log, kind in zip(logs, ["scheduler", *["worker"] * workers]):
            options = ["--port", "0"] if kind == "scheduler" else ["--nthreads", "1", "--no-nanny"]
            with log.open("w") as file:
                processes.append(start(kind, *options, stderr=file))
        while not all("Registered to" in log.read_text() for log in logs[1:]):
            assert all(process.poll() is None for process in processes), [log.read_text() for log in logs]
            time.sleep(0.1)
        yield json.loads((folder / "at.json").read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask(tmp_path_factory.mktemp("dask"), 2) as (address, (_, *workers)):
        yield address, workers


@pytest.mark.not_in_wine
def test_lidar_tiles_on_a_cluster_have_the_same_values(cluster, tmp_path):
    forest = Forest(56, 2)
    for number, piece in enumerate(forest.grid.window.tiles(20, 30)):
        write_scan(tmp_path / f"{number}.laz", forest, piece, 1, is_classified=False)
    for name, settings in [("lidarmetrics", {"RESOLUTION": 2}), ("lidarsurfaces", {})]:
        here, there = (
            list(map(read_bands, run(name, POINT_CLOUDS=[tmp_path], SCHEDULER=address, **settings).values()))
            for address in ("", cluster[0])
        )
        np.testing.assert_equal(here, there)


@pytest.mark.not_in_wine
def test_a_map_on_a_cluster_survives_a_killed_worker(scene, cluster, tmp_path):
    (_, given, made), (address, workers), log = scene, cluster, Log()
    log.progressChanged.connect(
        lambda percent: percent > 62 and workers[0].kill(), Qt.ConnectionType.DirectConnection
    )
    spread = run("mapstock", log, **given, SCHEDULER=address, OUTPUT=tmp_path / "map.tif")
    np.testing.assert_equal(read_bands(spread["OUTPUT"]), read_bands(made["OUTPUT"]))
    assert [worker.poll() is None for worker in workers] == [False, True]
    assert [file.name for file in tmp_path.iterdir()] == ["map.tif"]


@pytest.mark.not_in_wine
def test_an_address_that_is_none(scene):
    with pytest.raises(QgsProcessingException, match="No scheduler answers"):
        run("mapstock", **scene[1], SCHEDULER="nonsense://127.0.0.1:1")


@pytest.fixture(scope="module")
def unseen_class(tmp_path_factory):
    """A model of soil, and a raster of several tiles whose first has a class that no plot had."""
    folder = tmp_path_factory.mktemp("soil")
    soil = np.tile(np.array([1, 2], np.uint8), (1000, 10))
    soil[5, 5] = 7
    raster = make_raster(folder / "soil.tif", soil, ["soil"])
    plots = make_layer([point(5 + 10 * at, 5) for at in range(20)], volume=100.0 * soil[0] + np.arange(20))
    made = run("mapstock", PLOTS=plots, TARGET="volume", CLASS_RASTERS=[raster], METHOD="linear", REPORT=None)
    return made["MODEL"], raster


def test_a_resumed_tile_repeats_its_warning(unseen_class, tmp_path, monkeypatch):
    monkeypatch.setattr(resume, "LONG_SECONDS", 0)
    model, raster = unseen_class
    job = model, Sources(class_rasters=[RasterInput(raster)]), MapOptions(), str(tmp_path / "map.tif")
    with feedback.listening(Stopper(50)), pytest.raises(Cancelled):
        predict(*job)
    with feedback.listening(listener := Stopper(101)):
        predict(*job)
    assert "Resuming" in listener.text and listener.text.count("No plot had class 7 of “soil”") == 1


@pytest.mark.not_in_wine
def test_a_warning_comes_back_from_a_cluster_whose_workers_then_close_the_inputs(unseen_class, cluster):
    (model, raster), (address, workers), log = unseen_class, cluster, Log()
    run("predict", log, MODEL=model, CLASS_RASTERS=[raster], SCHEDULER=address)
    assert log.text.count("No plot had class 7 of “soil”") == 1
    living = [psutil.Process(worker.pid) for worker in workers if worker.poll() is None]
    assert living and raster not in [file.path for worker in living for file in worker.open_files()]


def test_resuming_sees_a_change_beneath_several_vrts(unseen_class, tmp_path, monkeypatch):
    monkeypatch.setattr(resume, "LONG_SECONDS", 0)
    path = file = make_raster(tmp_path / "soil.tif", np.ones((1000, 20), np.uint8))
    for depth in range(3):
        outer = str(tmp_path / f"{depth}.vrt")
        gdal.BuildVRT(outer, [path])
        path = outer
    options = MapOptions(band_map={"soil": "2_1"})
    job = unseen_class[0], Sources(class_rasters=[RasterInput(path)]), options, str(tmp_path / "map.tif")
    for is_changed in (False, True):
        with feedback.listening(Stopper(50)), pytest.raises(Cancelled):
            predict(*job)
        if is_changed:
            make_raster(file, np.full((1000, 20), 2, np.uint8))
        with feedback.listening(listener := Stopper(101)):
            predict(*job)
        assert ("Resuming" in listener.text) != is_changed
        assert np.ptp(first_band(tmp_path / "map.tif")) == 0


def test_kept_tiles_take_less_room_than_the_map(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(resume, "LONG_SECONDS", 0)
    files, _, made = scene
    sources = Sources(RasterInput(files["image"]), RasterInput(files["dem"]))
    options = MapOptions(MapArea(mask_polygons=TableInput(files["stands"])))
    with feedback.listening(Stopper(95)), pytest.raises(Cancelled):
        predict(made["MODEL"], sources, options, str(tmp_path / "map.tif"))
    kept = sum(file.stat().st_size for file in tmp_path.glob(".*/*/*"))
    assert 0.5 < kept / Path(made["OUTPUT"]).stat().st_size <= 1


@pytest.mark.not_in_wine
def test_workers_find_relative_paths_and_get_a_copy_of_the_mask(unseen_class, cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gdal.Translate("soil.tif", unseen_class[1])
    given = {"MODEL": unseen_class[0], "CLASS_RASTERS": ["soil.tif"]}
    given["MASK_POLYGONS"] = make_layer([box(0, 0, 95, 9000)], number=[1])
    log, copies = Log(), set()
    log.progressChanged.connect(
        lambda _: copies.update(tmp_path.glob(".*/*/*.gpkg")), Qt.ConnectionType.DirectConnection
    )
    run("predict", **given, OUTPUT=tmp_path / "here.tif")
    run("predict", log, **given, SCHEDULER=cluster[0], OUTPUT=tmp_path / "there.tif")
    np.testing.assert_equal(read_bands("here.tif"), read_bands("there.tif"))
    assert len(copies) == 1 and not list(tmp_path.glob(".*"))


@pytest.mark.not_in_wine
def test_a_scheduler_that_stops_is_named(scene, tmp_path):
    files, _, made = scene
    with dask(tmp_path, 1) as (address, (scheduler, _)):
        log = Log()
        log.progressChanged.connect(
            lambda percent: percent > 10 and scheduler.kill(), Qt.ConnectionType.DirectConnection
        )
        with pytest.raises(QgsProcessingException, match=r"^The scheduler at .* has stopped"):
            run(
                "predict", log, MODEL=made["MODEL"], IMAGE=files["image"], DEM=files["dem"], SCHEDULER=address
            )


@pytest.mark.not_in_wine
def test_workers_convert_coordinates_as_the_project_does(unseen_class, cluster, tmp_path):
    """The mask is in another datum, and the project's transformation moves it 50 m to the east."""
    choices = QgsCoordinateTransformContext()
    systems = map(QgsCoordinateReferenceSystem, ("EPSG:23033", CRS))
    choices.addCoordinateOperation(*systems, "+proj=affine +xoff=50")
    mask = make_raster(tmp_path / "mask.tif", np.ones((1000, 10), np.uint8), crs="EPSG:23033")
    QgsProject.instance().setTransformContext(choices)
    try:
        given = {"MODEL": unseen_class[0], "CLASS_RASTERS": [unseen_class[1]], "MASK_RASTER": mask}
        estimate = first_band(run("predict", **given, SCHEDULER=cluster[0])["OUTPUT"])
    finally:
        QgsProject.instance().setTransformContext(QgsCoordinateTransformContext())
    assert np.flatnonzero(np.isfinite(estimate[500])).tolist() == list(range(5, 15))
