"""A user's way through the dock, from empty to a styled map, with the slips that users make."""

import time

import processing
import qgis.utils
from driving import FOLDER, drive, orders, shoot, stalls, timed, wait
from processing.core.ProcessingResults import resultsList
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QComboBox
from qgis.utils import iface

PROJECT = QgsProject.instance()


def open_dock():
    plugin = qgis.utils.plugins["foreststock"]
    timed(plugin.actions[0].trigger)
    wait(0.2)
    return plugin.dock


def choose(dock, name, choice):
    widget = dock.form.wrappers[name].wrappedWidget()
    box = widget if isinstance(widget, QComboBox) else widget.findChild(QComboBox)
    box.setCurrentIndex(box.findText(choice, Qt.MatchFlag.MatchStartsWith))
    box.activated.emit(box.currentIndex())


def press(dock, button, is_awaited=True):
    timed(dock.buttons[button].click)
    wait(200, lambda: not (is_awaited and dock.runner.is_busy))
    return dock.status.note.text()


def show_page(dock, number):
    timed(lambda: dock.tabs.setCurrentIndex(number))


def results():
    return {node.name(): node.layer() for node in PROJECT.layerTreeRoot().findGroups()[0].findLayers()}


def map_real_plots(dock):
    press(dock, "map")
    assert "Choose the field plots" in dock.form.notes["PLOTS"].text() and not dock.runner.is_busy
    shoot(iface.mainWindow(), "empty")
    for name, choice in [("PLOTS", "plots"), ("TARGET", "agb02_t_ha"), ("IMAGE", "image")]:
        choose(dock, name, choice)
    assert not any(note.text() for note in dock.form.notes.values()), dock.form.values

    press(dock, "map", is_awaited=False)
    wait(100, lambda: dock.status.bar.value() >= 10)
    dock.status.cancel.click()
    wait(10, lambda: not dock.runner.is_busy)
    assert dock.status.note.text() == "Cancelled." and not PROJECT.layerTreeRoot().findGroups()

    press(dock, "map", is_awaited=False)
    PROJECT.write(str(FOLDER / "project.qgz"))
    PROJECT.removeMapLayer(PROJECT.mapLayersByName("image")[0])
    wait(200, lambda: not dock.runner.is_busy)
    assert "RMSE" in dock.status.note.text(), dock.status.note.text()
    assert results()["agb02_t_ha (t/ha)"].renderer().type() == "singlebandpseudocolor"
    press(dock, "map")
    assert "Choose an image" in dock.form.notes["IMAGE"].text()

    show_page(dock, 2)
    scatter = dock.findings.scatter
    wait(0.2)
    outlier = max(scatter.points, key=lambda point: point[1])
    QTest.mouseClick(scatter, Qt.MouseButton.LeftButton, pos=scatter.place(*outlier).toPoint())
    assert [plot["observed"] for plot in results()["plots: validated"].selectedFeatures()] == [outlier[1]]
    shoot(iface.mainWindow(), "bartlett")

    PROJECT.clear()
    assert not dock.form.values
    PROJECT.read(str(FOLDER / "project.qgz"))
    wait(0.3)
    assert set(dock.form.values) == {"PLOTS", "TARGET", "IMAGE"}, dock.form.values
    assert dock.form.wrappers["TARGET"].parameterValue() == "agb02_t_ha"


def tour_the_sample(dock):
    PROJECT.clear()
    assert "Total" in press(dock, "sample"), dock.status.note.text()
    assert {"volume_m3_ha (m³/ha)", "Not mapped"} < set(results())
    assert not resultsList.getResults()
    wait(1)
    show_page(dock, 0)
    iface.messageBar().clearWidgets()
    shoot(iface.mainWindow(), "data")
    press(dock, "layout")
    assert len(PROJECT.layoutManager().layouts()) == 1
    iface.openLayoutDesigners()[0].close()
    dock.form.update({**dock.form.values, "METHOD": "linear"})
    for page, button, words in [
        (1, "screen", "pass"),
        (2, "compare", ""),
        (3, "preview", "RMSE"),
        (4, "fill", "filled"),
    ]:
        show_page(dock, page)
        assert words in press(dock, button) and not dock.runner.feedback.errors, dock.status.note.text()
        shoot(dock, button)

    show_page(dock, 0)
    trees = QgsVectorLayer(str(next(FOLDER.rglob("synthetic_trees.csv"))), "trees")
    listed = {
        "INPUT": PROJECT.addMapLayer(trees).id(),
        "PLOT_FIELD": "plot_id",
        "DBH_FIELD": "dbh_cm",
        "PLOT_AREA": 400,
    }
    listed.update(HEIGHT_FIELD="height_m", VOLUME_EQUATION="form_factor")
    dock.form.update({**dock.form.values, **{f"TREE_{name}": value for name, value in listed.items()}})
    for box in dock.findChildren(QgsCollapsibleGroupBoxBasic):
        box.setCollapsed(False)
    shoot(dock.tabs.currentWidget().widget(), "unfolded")
    assert "RMSE" in press(dock, "map"), dock.status.note.text()
    press(dock, "script")
    script = {}
    exec(QApplication.clipboard().text(), script)
    assert script["standtotals"]["TOTAL"] == dock.runner.results["standtotals"]["TOTAL"]


def main():
    given = orders()
    if given.get("theme"):
        QgsApplication.setUITheme(given["theme"])
    if "plots" in given:
        rasters = [QgsRasterLayer(given["image"], name) for name in ("image", "another")]
        PROJECT.addMapLayers([QgsVectorLayer(given["plots"], "plots", "delimitedtext"), *rasters])
    wait(1)
    stalls.clear()
    dock = open_dock()
    if "plots" in given:
        map_real_plots(dock)
        press(dock, "map", is_awaited=False)
        wait(0.5)
    else:
        tour_the_sample(dock)
    qgis.utils.unloadPlugin("foreststock")
    wait(0.5)
    start = time.monotonic()
    assert qgis.utils.loadPlugin("foreststock") and qgis.utils.startPlugin("foreststock")
    started = time.monotonic() - start
    longest = sorted(stalls)[::-1][:8]
    assert "PLOTS" in open_dock().form.values and processing.run("foreststock:checkenvironment", {})["TEXT"]
    return {"start": started, "stalls": longest}


drive(main)
