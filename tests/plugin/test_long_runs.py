"""Resuming, and a real Dask scheduler with two workers on loopback."""

import json
import time

import numpy as np
import psutil
import pytest
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import Qt
from support.files import make_raster, point, read_bands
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
        tile = next(tmp_path.rglob("*.npy"))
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


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")

    def start(kind, *options, **pipes):
        words = ["-m", f"distributed.cli.dask_{kind}", "--host", "127.0.0.1", "--no-dashboard", *options]
        words += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "at.json"]
        return workers_python().start(words, {"PYTHONPATH": str(folder / "site")}, cwd=folder, **pipes)

    (folder / "site").mkdir()
    (folder / "site/foreststock").symlink_to(ROOT)
    logs, processes = [folder / f"{number}.log" for number in range(3)], []
    try:
        for log, kind in zip(logs, ["scheduler", "worker", "worker"]):
            options = ["--port", "0"] if kind == "scheduler" else ["--nthreads", "1", "--no-nanny"]
            with log.open("w") as file:
                processes.append(start(kind, *options, stderr=file))
        while not all("Registered to" in log.read_text() for log in logs[1:]):
            assert all(process.poll() is None for process in processes), [log.read_text() for log in logs]
            time.sleep(0.1)
        yield json.loads((folder / "at.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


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
