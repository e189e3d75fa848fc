"""The dock in the real desktop, the ready chains, and the installer."""

import numpy as np
import pytest
from profiles import link_checkout
from qgis.core import QgsApplication
from support.files import first_band, make_raster
from support.interfaces import in_desktop, real_plots
from support.worker import need_torch

from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import SPECTRA, Forest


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
    assert len(provider.algorithms()) == 33
    for algorithm in provider.algorithms():
        assert algorithm.shortHelpString() and not algorithm.icon().isNull()
        assert algorithm.group() == "Published workflows" or all(
            one.help() or (one.isDestination() and algorithm.group() == "Stand inventory")
            for one in algorithm.parameterDefinitions()
        )


@pytest.mark.parametrize("start", ["Landsat", "Aerial", "Stands", "Sentinel"])
def test_each_ready_chain_gives_a_map(start, tmp_path):
    import processing

    if start == "Landsat":
        need_torch()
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
