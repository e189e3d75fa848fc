"""Starts QGIS without a screen, with Processing and Forest Stock."""

import os
import sys
from pathlib import Path

_running = []  # keeps the application alive


def start_qgis() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from qgis.core import QgsApplication

    import foreststock

    _running.append(QgsApplication([], True))
    QgsApplication.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath()) / "python" / "plugins"))
    from processing.core.Processing import Processing

    Processing.initialize()
    foreststock.register()
