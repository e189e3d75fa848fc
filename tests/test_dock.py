"""The dock in the real desktop, the ready chains, and the installer."""

import numpy as np
import pytest
from helpers import first_band, make_raster, run
from interfaces import in_desktop, real_plots
from profiles import link_checkout
from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsProcessingException
from qgis.PyQt.QtNetwork import QNetworkProxy

from foreststock.common import resource_table
from foreststock.common.packages import name_of, requirements, unmet
from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import SPECTRA, Forest
from foreststock.processing_provider import installer


def test_from_the_empty_dock_to_a_map_despite_slips(data, tmp_path):
    link_checkout(tmp_path)
    assert in_desktop(tmp_path, "dock_session", real_plots(data))["start"]


def test_every_page_with_the_sample(tmp_path):
    link_checkout(tmp_path)
    in_desktop(tmp_path, "dock_session", {})
    assert (tmp_path / "fill.png").exists()


def test_every_algorithm_has_an_icon_and_help():
    provider = QgsApplication.processingRegistry().providerById("foreststock")
    provider.refreshAlgorithms()
    assert len(provider.algorithms()) == 32
    for algorithm in provider.algorithms():
        assert algorithm.shortHelpString() and not algorithm.icon().isNull()
        assert algorithm.group() == "Published workflows" or all(
            one.help() for one in algorithm.parameterDefinitions()
        )


@pytest.mark.parametrize("start", ["Landsat", "Aerial", "Stands", "Sentinel"])
def test_each_ready_chain_gives_a_map(start, tmp_path):
    import processing

    if start == "Landsat":
        pytest.importorskip("torch")
    provider = QgsApplication.processingRegistry().providerById("foreststock")
    chain = next(
        one
        for one in provider.algorithms()
        if one.group() == "Published workflows" and one.name().startswith(start)
    )
    forest = Forest(150 if start == "Stands" else 40, 2)
    files = write_forest(tmp_path, forest, plots=30 if start != "Aerial" else 12)
    bands = np.nan_to_num(forest.image(forest.grid.window), nan=0.2)
    image = make_raster(
        tmp_path / "image.tif", [bands[0] * 0.9, *bands], ["coastal", *SPECTRA], origin=(5e5, 52e5)
    )
    given = {
        "PLOTS": files["stands" if start == "Stands" else "plots"],
        "TARGET": "volume_m3_ha",
        "RADIUS": 11.28,
    }
    given.update(IMAGE=image, DEM=files["dem"], SENSOR=1, LEVEL=1)
    if start == "Aerial":
        given["POINT_CLOUDS"] = [write_scan(tmp_path / "scan.laz", forest, forest.grid.window)]
    outputs = {one.description(): one.name() for one in chain.destinationParameterDefinitions()}
    made = processing.run(chain, {**given, **dict.fromkeys(outputs.values(), "TEMPORARY_OUTPUT")})
    assert np.nanmean(first_band(made[outputs["Map"]])) == pytest.approx(
        first_band(files["truth"]).mean(), rel=0.5
    )


def test_the_environment_check_and_the_package_list():
    text = run("checkenvironment")["TEXT"]
    assert "QGIS 3" in text and "numba 0" in text and "does not load" not in text
    assert [row["name"] for row in resource_table("packages")] == list(map(name_of, requirements()))
    assert unmet(["numpy>=1.9", "scipy>=99.1", "no-such-thing>=1"]) == ["scipy", "no-such-thing"]
    assert run("installpackages")["INSTALLED"] == ""


def test_a_failed_installation_leaves_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr(installer, "packages_home", lambda: tmp_path)
    monkeypatch.setattr(
        "foreststock.algorithms.setup.installpackages.requirements", lambda: ["no-such-thing>=1"]
    )
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(QgsProcessingException, match="Nothing was installed"):
        run("installpackages")
    assert not list(tmp_path.iterdir())


def test_the_installer_takes_qgiss_proxy():
    manager = QgsNetworkAccessManager.instance()
    manager.setFallbackProxyAndExcludes(
        QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", 9, "me", "a@b"), [], []
    )
    try:
        assert installer.proxy_settings() == {"PIP_PROXY": "http://me:a%40b@127.0.0.1:9"}
    finally:
        manager.setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
