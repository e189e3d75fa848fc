"""Runs inside the QGIS desktop (`--code`): presses Run in each job's dialog, and notes what a user would see."""

import json
import os
import time
import traceback
from pathlib import Path

import processing
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QTextEdit
from qgis.utils import iface

FOLDER = Path(os.environ["SESSION_FOLDER"])


def wait(seconds, until=lambda: False):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not until():
        QgsApplication.processEvents()
        time.sleep(0.01)


def press_run(number, name, parameters):
    QgsProject.instance().removeAllMapLayers()
    dialog = processing.createAlgorithmDialog(f"foreststock:{name}", parameters)
    dialog.resize(900, 700)
    dialog.show()
    wait(0.3)
    dialog.grab().save(str(FOLDER / f"{number}-{name}-dialog.png"))
    finished = []
    dialog.algorithmFinished.connect(lambda ok, results: finished.append(ok))
    start = time.monotonic()
    dialog.runAlgorithm()
    wait(120, lambda: finished)
    seconds = time.monotonic() - start
    wait(0.3)
    dialog.grab().save(str(FOLDER / f"{number}-{name}-log.png"))
    log = dialog.findChild(QTextEdit, "txtLog").toPlainText()
    dialog.close()
    iface.zoomFull()
    wait(0.7)
    iface.mainWindow().grab().save(str(FOLDER / f"{number}-{name}-canvas.png"))
    model = iface.layerTreeView().layerTreeModel()
    layers = {}
    for node in QgsProject.instance().layerTreeRoot().findLayers():
        ramps = [
            item.settings().suffix() for item in model.layerLegendNodes(node) if hasattr(item, "settings")
        ]
        layers[node.name()] = {
            "renderer": node.layer().renderer() and node.layer().renderer().type(),
            "suffix": ramps,
        }
    return {"ok": finished == [True], "seconds": seconds, "layers": layers, "log": log}


def main():
    try:
        iface.mainWindow().resize(1366, 768)
        seen = [
            press_run(number, *job)
            for number, job in enumerate(json.loads((FOLDER / "jobs.json").read_text()))
        ]
    except Exception:
        seen = traceback.format_exc()
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    os._exit(0)


QTimer.singleShot(0, main)
