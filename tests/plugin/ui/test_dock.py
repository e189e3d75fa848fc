"""The dock in the real desktop."""

from profiles import link_checkout
from qgis.core import QgsApplication
from support.interfaces import in_desktop, real_plots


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
    assert len(provider.algorithms()) == 40
    for algorithm in provider.algorithms():
        assert algorithm.shortHelpString() and not algorithm.icon().isNull()
        assert all(one.help() for one in algorithm.parameterDefinitions())
