from typing import Any

from ...common.packages import OPTIONAL, requirements
from ...processing_provider.base import Algorithm
from ...processing_provider.client import stop_idle_workers
from ...processing_provider.parameters import Switch


class InstallPackages(Algorithm):
    """Downloads the Python packages that Forest Stock lacks, into your QGIS profile.

    It needs no administrator, uses QGIS's proxy, and leaves QGIS's own packages as they are.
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

        extras = [OPTIONAL["torch"]] * arguments["torch"] + [OPTIONAL["distributed"]] * arguments["dask"]
        installed = install([*requirements(), *extras], feedback)
        stop_idle_workers()
        return {"installed": " ".join(installed)}
