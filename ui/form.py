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
from ..processing_provider.parameters import Choice, Switch
from ..processing_provider.tables import Table
from .fields import FIELDS
from .problems import layer_of
from .runner import new_context
from .status import Note

_PROJECT_ENTRY = ("foreststock", "dock")


class _ContextGenerator(QgsProcessingContextGenerator):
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
        self._generator, self._widget_context = _ContextGenerator(), QgsProcessingParameterWidgetContext()
        self._widget_context.setProject(QgsProject.instance())
        self._widget_context.setMapCanvas(canvas)
        self._is_showing = False  # while we set the widgets, their signals are not the user's changes
        self.load()
        QgsProject.instance().readProject.connect(self.load)
        QgsProject.instance().cleared.connect(self.load)
        QgsProject.instance().layersWillBeRemoved.connect(self._drop_layers)

    def load(self, *_: Any) -> None:
        document = QDomDocument()
        text, _is_stored = QgsProject.instance().readEntry(*_PROJECT_ENTRY)
        document.setContent(text)
        stored = QgsXmlUtils.readVariant(document.documentElement())
        self.values = {name: value for name, value in (stored or {}).items() if name in FIELDS}
        self._show(list(self.wrappers))
        self.changed.emit()

    def _drop_layers(self, removed: list[Any]) -> None:
        """Or a list would move on to the next layer, which the user never chose."""
        _, is_stored = QgsProject.instance().readEntry(*_PROJECT_ENTRY)
        if not is_stored:  # the project is closing, and must not be written to
            self.load()
        gone = {layer.id() if isinstance(layer, QgsMapLayer) else layer for layer in removed}
        layers = {name: layer_of(self.values, name) for name in self.values}
        stale = [name for name, layer in layers.items() if layer is not None and layer.id() in gone]
        if stale:
            self.update({name: value for name, value in self.values.items() if name not in stale})

    def update(self, values: dict[str, Any]) -> None:
        self.values = dict(values)
        self._show(list(self.wrappers))
        self._save()

    def _save(self) -> None:
        document = QDomDocument()
        document.appendChild(QgsXmlUtils.writeVariant(self.values, document))
        QgsProject.instance().writeEntry(*_PROJECT_ENTRY, document.toString(-1))
        self.changed.emit()

    def _show(self, names: list[str]) -> None:
        self._is_showing = True
        for name in names:
            field, value = FIELDS[name], self.values.get(name, self._definitions[name].defaultValue())
            if isinstance(field, Choice) and isinstance(value, str):
                value = list(field.options).index(value) if value in field.options else 0
            self.wrappers[name].setParameterValue(value, self._generator.context)
        self._is_showing = False

    def _read(self, name: str, *_: Any) -> None:
        if self._is_showing:
            return
        field, value = FIELDS[name], self.wrappers[name].parameterValue()
        if isinstance(field, Choice):
            value = list(field.options)[value]
        value = value.id() if isinstance(value, QgsMapLayer) else value
        default = bool(field.default) if isinstance(field, Switch) else field.default
        is_unset = is_empty(value) or (hasattr(value, "isValid") and not value.isValid())
        if is_unset or value == default:
            if name not in self.values:
                return
            del self.values[name]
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
        wrapper.setWidgetContext(self._widget_context)
        wrapper.registerProcessingContextGenerator(self._generator)
        widget = wrapper.createWrappedWidget(self._generator.context)
        widget.setToolTip(definition.help())
        for box in [widget] if isinstance(widget, QComboBox) else widget.findChildren(QComboBox):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(6)
        if isinstance(FIELDS[name], Table):
            # Processing's buttons for iterating and for limits mean nothing here.
            for button in widget.findChildren(QToolButton):
                button.setVisible(button.text() == "…")
        widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.wrappers[name], self.notes[name] = wrapper, Note()
        cell = QVBoxLayout()
        cell.setSpacing(0)
        cell.addWidget(widget)
        cell.addWidget(self.notes[name])
        if isinstance(FIELDS[name], Switch):  # a check box has its own label
            rows.addRow(cell)
        else:
            rows.addRow(definition.description(), cell)
        wrapper.widgetValueHasChanged.connect(partial(self._read, name))
