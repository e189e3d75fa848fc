"""The dock: from the layers on the canvas to a map."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateTransform, QgsProcessingUtils, QgsProject
from qgis.gui import QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ..processing_provider.call import is_temporary, tr
from ..processing_provider.interpreter import own_folder
from ..processing_provider.parameters import wkt
from . import problems, workflow
from .fields import PAGES
from .findings import Findings, load_layers
from .form import Form
from .layout import make_layout
from .runner import Results, Runner, Step
from .sample import load_sample
from .status import Status

_ACTIONS = {
    "Predictors": {"screen": "Screen predictors"},
    "Model": {"validate": "Validate", "compare": "Compare methods"},
    "Map": {"preview": "Preview the current view"},
    "Sensors": {"fill": "Fill gaps", "growth": "Explain growth"},
}


class Dock(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("Forest Stock")
        self.setObjectName("ForestStockDock")
        self._iface, canvas = iface, iface.mapCanvas()
        self.form, self.findings, self.runner = Form(self, canvas), Findings(self, canvas), Runner(self)
        self.tabs, self.status = QTabWidget(), Status(self.runner)
        self.tabs.setUsesScrollButtons(False)
        self.buttons: dict[str, QPushButton] = {}
        self._last_action, self._map_id = "", ""
        self._field_columns = {name: self._add_page(name) for name in PAGES}
        self._unbuilt = set(PAGES)
        self._reports = QMenu(self)
        self.setWidget(QWidget())
        column = QVBoxLayout(self.widget())
        column.setContentsMargins(4, 4, 4, 4)
        column.addWidget(self.tabs)
        column.addWidget(self.status)
        column.addLayout(
            self._button_row(
                sample=("Load sample project", self.load_sample), script=("Copy as Python", self._copy_script)
            )
        )
        column.addLayout(
            self._button_row(
                report=("Report", self._open_report),
                layout=("Print layout", self._open_layout),
                map=("Run", partial(self.run, "map")),
            )
        )
        self.buttons["map"].setStyleSheet("font-weight: bold")
        self.tabs.currentChanged.connect(self._build_page)
        self.form.changed.connect(self._show_problems)
        self.runner.busy.connect(self._enable_buttons)
        QgsProject.instance().cleared.connect(self._reset)
        self._reset()
        self._build_page(0)

    def _add_page(self, name: str) -> QVBoxLayout:
        """Returns the place for its fields, which are made when it is first shown."""
        area = QgsScrollArea()
        area.setWidgetResizable(True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setWidget(QWidget())
        self.tabs.addTab(area, tr(name))
        column = QVBoxLayout(area.widget())
        fields = QVBoxLayout()
        column.addLayout(fields)
        actions = _ACTIONS.get(name, {})
        column.addLayout(
            self._button_row(**{key: (label, partial(self.run, key)) for key, label in actions.items()})
        )
        for widget in self.findings.by_page.get(name, []):
            column.addWidget(widget)
        column.addStretch()
        return fields

    def _build_page(self, index: int) -> None:
        if (name := list(PAGES)[index]) in self._unbuilt:
            self._unbuilt.remove(name)
            self.form.add_groups(self._field_columns[name], PAGES[name])
            self._show_problems()

    def _button_row(self, **buttons: tuple[str, Callable[[], None]]) -> QHBoxLayout:
        row = QHBoxLayout()
        for key, (label, act) in buttons.items():
            self.buttons[key] = QPushButton(tr(label))
            self.buttons[key].clicked.connect(lambda _, act=act: act())
            row.addWidget(self.buttons[key])
        return row

    def _enable_buttons(self, is_busy: bool) -> None:
        for button in self.buttons.values():
            button.setEnabled(not is_busy)
        self.buttons["script"].setEnabled(True)
        self.buttons["report"].setEnabled(bool(self._report_paths))
        self.buttons["layout"].setEnabled(bool(self._map_id))

    def _reset(self) -> None:
        """Another project has been opened."""
        self.runner.cancel()
        self._report_paths: dict[str, str] = {}
        self._last_action = self._map_id = ""
        self.findings.clear()
        self.status.note.say("")
        self._enable_buttons(self.runner.is_busy)

    def _show_problems(self) -> dict[str, str]:
        values = self.form.values
        found = {} if self._last_action in _ACTIONS["Sensors"] else problems.conflicts(values)
        if self._last_action:
            found.update(problems.missing(values, self._last_action))
        for name, note in self.form.notes.items():
            note.say(found.get(name, ""), is_problem=True)
        return found

    def _steps(self, action: str) -> list[Step]:
        """No steps if a field has a problem, which is then shown."""
        self._last_action = action
        if found := self._show_problems():
            self._reveal(next(iter(found)))
            return []
        return workflow.steps_for(action, self.form.values, self._canvas_extent(), self._new_folder(action))

    def _reveal(self, field: str) -> None:
        for index, groups in enumerate(PAGES.values()):
            if any(field in names for names in groups.values()):
                self.tabs.setCurrentIndex(index)
        self.form.reveal(field)

    def _canvas_extent(self) -> str:
        """As Processing spells it."""
        canvas = self._iface.mapCanvas()
        box, crs = canvas.extent(), canvas.mapSettings().destinationCrs()
        crs_text = crs.authid() or f"WKT:{wkt(crs)}"
        return f"{box.xMinimum()},{box.xMaximum()},{box.yMinimum()},{box.yMaximum()} [{crs_text}]"

    def _new_folder(self, action: str) -> Path:
        home = QgsProject.instance().homePath()
        is_kept = home and action != "preview"
        default = Path(home) / "foreststock" if is_kept else QgsProcessingUtils.tempFolder()
        now = datetime.datetime.now()
        return (
            Path(self.form.values.get("FOLDER", default))
            / f"{now:%Y-%m-%d_%H%M%S}_{now.microsecond // 1000:03}"
        )

    def run(self, action: str) -> None:
        if steps := self._steps(action):
            self.runner.start(steps, partial(self._show_results, action))

    def _show_results(self, action: str, results: Results) -> None:
        title = tr("Forest Stock preview") if action == "preview" else "Forest Stock"
        layers = load_layers(self.runner.contexts, f"{title} {datetime.datetime.now():%H:%M}")
        messages = [self.findings.show(results, layers), *self.runner.feedback.warnings]
        self._report_paths = {
            Step(name, {}).algorithm.displayName(): made["REPORT"]
            for name, made in results.items()
            if "REPORT" in made
        }
        if made := results.get("mapstock") or results.get("predict"):
            estimate = layers[made["OUTPUT"]]
            self._map_id = estimate.id()
            if action == "map" and "CANVAS" not in self.form.values:
                self._zoom_to(estimate)
            if action == "map" and is_temporary(made["OUTPUT"]):
                messages.append(
                    tr(
                        "These files are temporary. To keep them, save the project or set “Save in”, and run again."
                    )
                )
        self.status.note.say("\n".join(filter(None, messages)))
        self._enable_buttons(is_busy=False)

    def _zoom_to(self, layer: Any) -> None:
        project = QgsProject.instance()
        transform = QgsCoordinateTransform(layer.crs(), project.crs(), project)
        self._iface.mapCanvas().zoomToFeatureExtent(transform.transformBoundingBox(layer.extent()))

    def load_sample(self) -> None:
        folder = own_folder() / "sample"

        def loaded(_: Any = None) -> None:
            self.form.update(load_sample(folder))
            self.run("map")

        if (folder / "synthetic_plots.gpkg").exists():
            loaded()
        elif not self.runner.is_busy:
            self.runner.start([Step("sampledata", {"OUTPUT": str(folder)})], loaded)

    def _copy_script(self) -> None:
        action = "map"
        if list(PAGES)[self.tabs.currentIndex()] == "Sensors":
            action = "growth" if self._last_action == "growth" else "fill"
        if steps := self._steps(action):
            QApplication.clipboard().setText(workflow.as_script(steps))
            self.status.note.say(tr("Copied. Paste it into the Python console's editor."))

    def _open_report(self) -> None:
        self._reports.clear()
        for title, path in self._report_paths.items():
            self._reports.addAction(title, partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path)))
        if len(self._report_paths) == 1:
            self._reports.actions()[0].trigger()
        else:
            button = self.buttons["report"]
            self._reports.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _open_layout(self) -> None:
        node = QgsProject.instance().layerTreeRoot().findLayer(self._map_id)
        if node is None:
            self.status.note.say(tr("The map is no longer in the project. Run again."), is_problem=True)
            return
        shown = [other.layer() for other in node.parent().findLayers() if other.itemVisibilityChecked()]
        self._iface.openLayoutDesigner(make_layout(node.layer(), shown, node.name()))
