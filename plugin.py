"""What QGIS calls when it loads and unloads the plugin."""

from __future__ import annotations

from qgis.core import QgsApplication

from .algorithms import ALGORITHMS
from .processing_provider.client import stop_workers
from .processing_provider.provider import PROVIDER_ID, Provider


class Plugin:
    provider: Provider  # the registry keeps only its C++ half alive

    def initProcessing(self) -> None:
        registry = QgsApplication.processingRegistry()
        if registry.providerById(PROVIDER_ID) is None:
            Plugin.provider = Provider(ALGORITHMS)
            registry.addProvider(Plugin.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(PROVIDER_ID)
        stop_workers()
