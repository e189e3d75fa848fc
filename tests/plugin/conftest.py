"""The tests below this folder run in a real QGIS, with an empty profile."""

import gc

import pytest
from headless import start_qgis
from qgis.core import QgsApplication, QgsProject


@pytest.fixture(scope="session", autouse=True)
def qgis(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QGIS_CUSTOM_CONFIG_PATH", str(tmp_path_factory.mktemp("profile")))
        patch.setenv("QT_QPA_PLATFORM", "offscreen")
        start_qgis()
        yield
    QgsProject.instance().clear()
    gc.collect()  # a layer that is freed after QGIS has exited crashes the process
    QgsApplication.exitQgis()
