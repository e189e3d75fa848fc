"""Processing's own widgets for the dock's fields, whose values are kept in the project."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProject,
    QgsXmlUtils,
)
from qgis.gui import (
    QgsCollapsibleGroupBoxBasic,
    QgsGui,
    QgsProcessingContextGenerator,
    QgsProcessingGui,
    QgsProcessingParameterWidgetContext,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget
from qgis.PyQt.QtXml import QDomDocument

from ..processing_provider.call import is_empty, tr
from ..processing_provider.layers import Table
from ..processing_provider.parameters import Choice, Switch
from .fields import FIELDS
from .problems import layer_of
from .runner import new_context
from .status import Note

_ENTRY = ("foreststock", "dock")


class _Contexts(QgsProcessingContextGenerator):
    def __init__(self) -> None:
        super().__init__()
        self.context = new_context()

    def processingContext(self) -> QgsProcessingContext:
        return self.context


class Form(QObject):
    """`values` holds what differs from the defaults, with options by name. Widgets are made when first needed."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject, canvas: Any) -> None:
        super().__init__(parent)
        self.values: dict[str, Any] = {}
        self.wrappers: dict[str, Any] = {}
        self.notes: dict[str, Note] = {}
        self._definitions = {name: field.definition() for name, field in FIELDS.items()}
        self._contexts, self._surroundings = _Contexts(), QgsProcessingParameterWidgetContext()
        self._surroundings.setProject(QgsProject.instance())
        self._surroundings.setMapCanvas(canvas)
        self._is_showing = False
        self.load()
        QgsProject.instance().readProject.connect(self.load)
        QgsProject.instance().cleared.connect(self.load)
        QgsProject.instance().layersWillBeRemoved.connect(self._drop_layers)

    def load(self, *_: Any) -> None:
        document = QDomDocument()
        document.setContent(QgsProject.instance().readEntry(*_ENTRY)[0])
        stored = QgsXmlUtils.readVariant(document.documentElement())
        self.values = {name: value for name, value in (stored or {}).items() if name in FIELDS}
        self._show(list(self.wrappers))
        self.changed.emit()

    def _drop_layers(self, removed: list[Any]) -> None:
        """Or a list would move on to the next layer, which the user never chose."""
        if not QgsProject.instance().readEntry(*_ENTRY)[
            1
        ]:  # the project is closing, and must not be written to
            self.load()
        gone = {layer.id() if isinstance(layer, QgsMapLayer) else layer for layer in removed}
        if stale := [
            name for name in self.values if getattr(layer_of(self.values, name), "id", str)() in gone
        ]:
            self.update({name: value for name, value in self.values.items() if name not in stale})

    def update(self, values: dict[str, Any]) -> None:
        self.values = dict(values)
        self._show(list(self.wrappers))
        self._save()

    def _save(self) -> None:
        document = QDomDocument()
        document.appendChild(QgsXmlUtils.writeVariant(self.values, document))
        QgsProject.instance().writeEntry(*_ENTRY, document.toString(-1))
        self.changed.emit()

    def _show(self, names: list[str]) -> None:
        self._is_showing = True
        for name in names:
            field, value = FIELDS[name], self.values.get(name, self._definitions[name].defaultValue())
            if isinstance(field, Choice) and isinstance(value, str):
                value = list(field.options).index(value) if value in field.options else 0
            self.wrappers[name].setParameterValue(value, self._contexts.context)
        self._is_showing = False

    def _read(self, name: str, *_: Any) -> None:
        if self._is_showing:
            return
        field, value = FIELDS[name], self.wrappers[name].parameterValue()
        if isinstance(field, Choice):
            value = list(field.options)[value]
        value = value.id() if isinstance(value, QgsMapLayer) else value
        is_usual = is_empty(value) or value == (
            bool(field.default) if isinstance(field, Switch) else field.default
        )
        if is_usual or (hasattr(value, "isValid") and not value.isValid()):
            if self.values.pop(name, None) is None:
                return
        else:
            self.values[name] = value
        self._save()

    def reveal(self, name: str) -> None:
        box = self.notes[name].parent()
        if isinstance(box, QgsCollapsibleGroupBoxBasic):
            box.setCollapsed(False)

    def add_groups(self, column: QVBoxLayout, groups: dict[str, list[str]]) -> None:
        for title, names in groups.items():
            box = QgsCollapsibleGroupBoxBasic(tr(title)) if title else QWidget()
            rows = QFormLayout(box)
            rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
            rows.setVerticalSpacing(3)
            if not title:
                rows.setContentsMargins(0, 0, 0, 0)
            for name in names:
                self._add_row(rows, name)
            column.addWidget(box)
            if title:
                box.setCollapsed(not set(names) & set(self.values))
        added = [name for names in groups.values() for name in names]
        self._is_showing = True
        for name in added:
            self.wrappers[name].postInitialize(list(self.wrappers.values()))
        self._show(added)

    def _add_row(self, rows: QFormLayout, name: str) -> None:
        definition: QgsProcessingParameterDefinition = self._definitions[name]
        registry = QgsGui.processingGuiRegistry()
        wrapper = registry.createParameterWidgetWrapper(definition, QgsProcessingGui.WidgetType.Standard)
        wrapper.setParent(self)
        wrapper.setWidgetContext(self._surroundings)
        wrapper.registerProcessingContextGenerator(self._contexts)
        widget = wrapper.createWrappedWidget(self._contexts.context)
        widget.setToolTip(definition.help())
        for box in [widget] if isinstance(widget, QComboBox) else widget.findChildren(QComboBox):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(6)
        if isinstance(
            FIELDS[name], Table
        ):  # Processing's buttons for iterating and for limits mean nothing here
            for button in widget.findChildren(QToolButton):
                button.setVisible(button.text() == "…")
        widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.wrappers[name], self.notes[name] = wrapper, Note()
        cell = QVBoxLayout()
        cell.setSpacing(0)
        cell.addWidget(widget)
        cell.addWidget(self.notes[name])
        rows.addRow(cell) if isinstance(FIELDS[name], Switch) else rows.addRow(definition.description(), cell)
        wrapper.widgetValueHasChanged.connect(partial(self._read, name))
