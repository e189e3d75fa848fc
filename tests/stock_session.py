"""A first-time user of a stock QGIS: from the ZIP, through the installer, to the sample's map."""

import sys

import pyplugin_installer
import qgis.utils
from driving import drive, orders, shoot, wait
from qgis.core import QgsProject


def main():
    pyplugin_installer.instance().installFromZipFile(orders()["zip"])
    plugin = qgis.utils.plugins["foreststock"]
    plugin.actions[0].trigger()
    dialog = plugin.packages
    assert dialog.isVisible() and dialog.list.topLevelItemCount() and plugin.dock is None
    shoot(dialog, "packages")
    home = sys.modules["foreststock.processing_provider.interpreter"].packages_home()
    dialog.install.click()
    wait(60, lambda: dialog.status.bar.value() > 0)
    dialog.status.cancel.click()
    wait(10, lambda: not dialog.runner.is_busy)
    assert not list(home.iterdir())
    dialog.install.click()
    wait(500, lambda: not dialog.runner.is_busy)
    assert plugin.dock, dialog.status.note.text()
    plugin.dock.buttons["sample"].click()
    wait(300, lambda: not plugin.dock.runner.is_busy)
    wait(1)
    shoot(qgis.utils.iface.mainWindow(), "sample")
    import numpy
    from osgeo import gdal_array

    assert gdal_array.OpenArray(numpy.ones((2, 2))).ReadAsArray().sum() == 4
    return {
        "layers": [layer.name() for layer in QgsProject.instance().mapLayers().values()],
        "installed": [folder.name for folder in home.glob("*/*")],
        "said": plugin.dock.status.note.text(),
    }


drive(main)
