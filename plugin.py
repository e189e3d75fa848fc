"""What QGIS calls when it loads and unloads the plugin."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .algorithms import ALGORITHMS
from .processing_provider.base import ICON
from .processing_provider.call import tr
from .processing_provider.client import stop_workers
from .processing_provider.provider import PROVIDER_ID, Provider

_MENU = "&Forest Stock"


class Plugin:
    """Its windows are imported and made when first asked for, so that QGIS starts no slower."""

    provider: Provider  # the registry keeps only its C++ half alive

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.actions: list[QAction] = []
        self.dock: Any = None
        self.packages: Any = None

    def initProcessing(self) -> None:
        registry = QgsApplication.processingRegistry()
        if registry.providerById(PROVIDER_ID) is None:
            Plugin.provider = Provider(ALGORITHMS)
            registry.addProvider(Plugin.provider)
            Plugin.provider.add_chains()

    def initGui(self) -> None:
        self.initProcessing()
        dock_action = self._add_to_menu(QIcon(ICON), "Forest Stock", self.show_dock)
        self._add_to_menu(QIcon(), tr("Packages…"), self.show_packages)
        self.iface.addToolBarIcon(dock_action)

    def _add_to_menu(self, icon: QIcon, label: str, slot: Callable[[], None]) -> QAction:
        action = QAction(icon, label, self.iface.mainWindow())
        action.triggered.connect(slot)
        self.iface.addPluginToMenu(_MENU, action)
        self.actions.append(action)
        return action

    def show_dock(self) -> None:
        if self.dock is None:
            from .ui.dock import Dock

            self.dock = Dock(self.iface)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.setUserVisible(True)
        self._packages_dialog().show_if_needed()

    def show_packages(self) -> None:
        self._packages_dialog().show()
        self.packages.check()

    def _packages_dialog(self) -> Any:
        from .ui.packages import PackagesDialog

        self.packages = self.packages or PackagesDialog(self.iface.mainWindow(), self.show_dock)
        return self.packages

    def unload(self) -> None:
        for window in filter(None, [self.dock, self.packages]):
            window.runner.stop()
            window.close()
            window.deleteLater()
        for action in self.actions:
            self.iface.removePluginMenu(_MENU, action)
            self.iface.removeToolBarIcon(action)
            action.deleteLater()
        QgsApplication.processingRegistry().removeProvider(PROVIDER_ID)
        stop_workers()
