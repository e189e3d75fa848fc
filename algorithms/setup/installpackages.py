from typing import Any

from ...common.packages import OPTIONAL
from ...processing_provider.base import Algorithm
from ...processing_provider.client import stop_idle_workers
from ...processing_provider.parameters import Switch


class InstallPackages(Algorithm):
    """Downloads the Python packages that Forest Stock lacks, into your QGIS profile.

    It needs no administrator, uses QGIS's proxy, and leaves QGIS's own packages as they are. If an optional
    package fails, the required ones stay installed.
    """

    title = "Install packages"
    section = "Set-up"
    texts = {"INSTALLED": "What was installed"}
    inputs = [
        Switch("TORCH", "Also PyTorch", "For the LSTM methods, L² and stem growth.", default=False),
        Switch("DASK", "Also Dask", "For mapping on several machines.", default=False),
    ]

    def execute(self, arguments: dict[str, Any], feedback: Any) -> dict[str, Any]:
        from ...processing_provider.installer import install

        is_wanted = {"torch": arguments["torch"], "distributed": arguments["dask"]}
        try:
            installed = install([OPTIONAL[name] for name in OPTIONAL if is_wanted[name]], feedback)
        finally:
            stop_idle_workers()  # a worker looks for our packages when it starts
        return {"installed": " ".join(installed)}
