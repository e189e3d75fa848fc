"""A first-time user of a stock QGIS: from the ZIP, through the installer, to the sample's map.

Then the same with another Python for the worker, after choosing one that cannot serve.
"""

import subprocess
import sys
from pathlib import Path

import pyplugin_installer
import qgis.utils
from driving import FOLDER, drive, orders, shoot, wait
from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QApplication


def install(plugin, own_folder):
    plugin.actions[0].trigger()
    dialog = plugin.packages
    wait(60, dialog.isVisible)
    assert dialog.list.topLevelItemCount()
    shoot(dialog, "packages")
    dialog.install.click()
    wait(60, lambda: dialog.status.bar.value() > 0)
    dialog.status.cancel.click()
    wait(30, lambda: not dialog.runner.is_busy)
    assert not list(own_folder.glob("python3*/*"))
    dialog.install.click()
    wait(500, lambda: not dialog.runner.is_busy)
    assert dialog.is_ready and not dialog.isVisible(), dialog.status.note.text()


def choose(dialog, python):
    dialog.python.setFilePath(str(python))
    wait(10, lambda: dialog.runner.is_busy)
    wait(60, lambda: not dialog.runner.is_busy)


def choose_another_python(plugin):
    plugin.actions[1].trigger()
    dialog = plugin.packages
    wait(60, lambda: not dialog.runner.is_busy)
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", FOLDER / "bare"], check=True)
    choose(dialog, FOLDER / "bare")
    shoot(dialog, "obstacle")
    dialog.copy_command.click()
    assert "no GDAL" in dialog.summary.text() and QApplication.clipboard().text().startswith("conda create")
    choose(dialog, Path(orders()["python"]).parents[1])
    shoot(dialog, "chosen")
    assert dialog.is_ready, dialog.summary.text()
    dialog.close()


def map_the_sample(dock):
    QgsProject.instance().clear()
    dock.buttons["sample"].click()
    wait(300, lambda: not dock.runner.is_busy)
    wait(1)
    shoot(qgis.utils.iface.mainWindow(), "sample")
    assert "RMSE" in dock.status.note.text(), dock.status.note.text()
    return dock.status.note.text()


def main():
    pyplugin_installer.instance().installFromZipFile(orders()["zip"])
    plugin = qgis.utils.plugins["foreststock"]
    own_folder = sys.modules["foreststock.processing_provider.interpreter"].own_folder()
    install(plugin, own_folder)
    said = [map_the_sample(plugin.dock)]
    choose_another_python(plugin)
    said.append(map_the_sample(plugin.dock))
    import numpy
    from osgeo import gdal_array

    assert gdal_array.OpenArray(numpy.ones((2, 2))).ReadAsArray().sum() == 4
    workers = sys.modules["foreststock.processing_provider.client"]._idle
    return {
        "layers": [layer.name() for layer in QgsProject.instance().mapLayers().values()],
        "installed": [folder.name for folder in own_folder.glob("python3*/*/*")],
        "workers": [worker.process.args[0] for worker in workers],
        "said": said,
    }


drive(main)
