"""Presses Run in each job's dialog, and notes what a user would see."""

import time

import processing
from driving import drive, orders, shoot, wait
from processing.core.ProcessingResults import resultsList
from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QTextEdit
from qgis.utils import iface


def press_run(number, name, parameters):
    QgsProject.instance().removeAllMapLayers()
    dialog = processing.createAlgorithmDialog(f"foreststock:{name}", parameters)
    dialog.resize(900, 700)
    dialog.show()
    shoot(dialog, f"{number}-{name}-dialog")
    finished = []
    dialog.algorithmFinished.connect(lambda ok, results: finished.append(ok))
    start = time.monotonic()
    dialog.runAlgorithm()
    wait(120, lambda: finished)
    seconds = time.monotonic() - start
    shoot(dialog, f"{number}-{name}-log")
    log = dialog.findChild(QTextEdit, "txtLog").toPlainText()
    dialog.close()
    iface.zoomFull()
    shoot(iface.mainWindow(), f"{number}-{name}-canvas")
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
    reports = [result.name for result in resultsList.getResults()]
    return {"ok": finished == [True], "seconds": seconds, "layers": layers, "log": log, "reports": reports}


drive(lambda: [press_run(number, *job) for number, job in enumerate(orders())])
