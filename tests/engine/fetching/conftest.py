import numpy as np
import pytest
from support.files import CRS, NORTH, WEST
from support.stac_items import PLANETARY, Holdings

from foreststock.common.fetch_inputs import Connection, FetchArea, FetchDates, FetchOutputs, SceneChoice
from foreststock.common.inputs import Extent
from foreststock.engine.fetching import remote, web
from foreststock.engine.jobs.fetchimagery import fetchimagery
from foreststock.engine.runtime import feedback


class Heard(feedback.Listener):
    def __init__(self):
        super().__init__()
        self.text = ""

    def send(self, kind, content):
        self.text += f"{content}\n"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch, recorded_catalogues):
    monkeypatch.setattr(web, "_FIRST_WAIT", 0.002)
    monkeypatch.setitem(remote._PATIENT, "GDAL_HTTP_RETRY_DELAY", "0.002")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def holdings(tmp_path):
    return Holdings(tmp_path / "files", PLANETARY)


@pytest.fixture
def heard():
    return Heard()


@pytest.fixture
def fetch(tmp_path, heard):
    """Of a square of 10 m cells in the default rasters' corner. The result also has the outputs' paths."""

    def run(
        server,
        cells=24,
        *,
        area=None,
        dates=("2024-01-01", "2024-12-31"),
        outputs=(),
        connection=(),
        **choice,
    ):
        paths = {name: str(tmp_path / f"{name}.tif") for name in ("image", "looks", *outputs)}
        bounds = np.array([WEST, NORTH - 10 * cells, WEST + 10 * cells, NORTH]).tolist()
        settings = {"catalogue": server.address, "downloads": str(tmp_path / "downloads"), **dict(connection)}
        with feedback.listening(heard):
            result = fetchimagery(
                area or FetchArea(extent=Extent(tuple(bounds), CRS)),
                FetchDates(*dates),
                SceneChoice(**choice),
                Connection(**settings),
                FetchOutputs(**paths),
            )
        return {**result, **paths}

    return run
