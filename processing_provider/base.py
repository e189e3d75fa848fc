"""The base algorithm: turns declared parameters into a job for the worker, and its result into outputs."""

from __future__ import annotations

import html
import sys
import time
from collections.abc import Sequence
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..common import RESOURCES
from ..common.errors import Cancelled, InputError
from .call import Call, is_in_model, tr
from .client import run_job
from .operations import ProjectOperations
from .outputs import Output, with_report_name
from .parameters import Group, Parameter, check_all, flatten, read_all
from .reloading import reload_layers_on
from .styling import style_on_load

ICON = str(RESOURCES / "icons" / "foreststock.svg")
REPORT = "REPORT"
REPORT_NAME = "report_name"  # in a step's configuration: what starts the names of its report's files


def _is_output(item: Parameter | Group) -> bool:
    return isinstance(next(flatten([item])), Output)


class Declared:
    """What algorithms and chains share: parameters that are declared in `inputs`, an icon, and reports."""

    inputs: Sequence[Parameter | Group]

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def add_definition(self: Any, definition: QgsProcessingParameterDefinition, declared: Parameter) -> None:
        # QGIS's batch dialog fails on outputs that are declared as HTML, so `list_report` shows ours.
        is_report = declared.name == REPORT
        self.addParameter(definition, createOutput=not is_report)
        if is_report:
            self.addOutput(QgsProcessingOutputFile(definition.name(), definition.description()))

    def validateInputCrs(self, parameters: dict[str, Any], context: QgsProcessingContext) -> bool:
        return True  # layers may be in any CRS

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        try:
            check_all(self.inputs, Call(self, parameters, context))
        except InputError as error:
            return False, str(error)
        return True, ""

    def list_report(self, title: str, path: str, feedback: QgsProcessingFeedback) -> None:
        viewer = sys.modules.get("processing.core.ProcessingResults")
        if viewer and not hasattr(feedback, "offers_reports"):
            viewer.resultsList.addResult(self.icon(), title, time.localtime(), path)


class Algorithm(Declared, QgsProcessingAlgorithm):
    """A subclass declares `inputs` and these attributes, and its docstring is its help.

    Its name is its class's in lower case, which is also the name of its job in `engine.jobs`.
    """

    title: ClassVar[str]
    section: ClassVar[str]
    first: ClassVar[tuple[str, ...]] = ()  # parameters that head the dialog
    figures: ClassVar[dict[str, str]] = {}  # the labels of outputs that are numbers, by name
    texts: ClassVar[dict[str, str]] = {}  # and of those that are text
    layer_lists: ClassVar[dict[str, str]] = {}  # and of those that are several layers

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return tr(self.title)

    def group(self) -> str:
        return tr(self.section)

    def groupId(self) -> str:
        """The name of the folder that declares it."""
        *_, folder, _ = type(self).__module__.split(".")
        return folder

    def help_paragraphs(self) -> list[str]:
        return [tr(" ".join(text.split())) for text in (type(self).__doc__ or "").split("\n\n")]

    def shortDescription(self) -> str:
        return self.help_paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(html.escape(text, quote=False) for text in self.help_paragraphs())

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        self._report_name = (configuration or {}).get(REPORT_NAME, self.name())
        places = {name: place for place, name in enumerate(self.first)}
        for parameter in sorted(flatten(self.inputs), key=lambda item: places.get(item.name, len(places))):
            self.add_definition(parameter.definition(), parameter)
        for name, label in self.figures.items():
            self.addOutput(QgsProcessingOutputNumber(name, tr(label)))
        for name, label in self.texts.items():
            self.addOutput(QgsProcessingOutputString(name, tr(label)))
        for name, label in self.layer_lists.items():
            self.addOutput(QgsProcessingOutputMultipleLayers(name, tr(label)))

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Layers are looked at here, in the main thread; copying their features waits for the background."""
        self._call = Call(self, parameters, context)
        self._operations = ProjectOperations(context)
        self._styles: dict[str, Any] = {}
        self._problem = ""
        try:
            check_all(self.inputs, self._call)
            self._arguments = read_all([item for item in self.inputs if not _is_output(item)], self._call)
        except InputError as error:
            self._problem = str(error)  # raised here, scripts would only see "There were errors"
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        call = self._call
        call.context = context
        try:
            if self._problem:
                raise InputError(self._problem)
            # QGIS forgets which layers to load if outputs are resolved any earlier.
            destinations = read_all([item for item in self.inputs if _is_output(item)], call)
            self._arguments.update(
                {key: with_report_name(value, self._report_name) for key, value in destinations.items()}
            )
            for export in call.exports:
                export(feedback)
            result = self.execute(self._arguments, feedback)
            self._styles = result.pop("styles", {})
            for name in result.pop("unwritten", []):
                call.withdraw(name.upper())
            outputs = {name.upper(): value for name, value in result.items()}
            outputs.update({name: deliver() for name, deliver in call.deliveries.items()})
        except InputError as error:
            raise QgsProcessingException(str(error)) from None
        except Cancelled:
            raise QgsProcessingException(tr("Cancelled. Earlier outputs are untouched.")) from None
        finally:
            call.close()
        self._outputs = outputs
        return outputs

    def execute(self, arguments: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        return run_job(self.name(), arguments, feedback, self._operations)

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        reload_layers_on(self._outputs.values(), context)
        for name, style in self._styles.items():
            if name.upper() in self._outputs:
                style_on_load(self._outputs[name.upper()], style, context)
        if REPORT in self._outputs and not is_in_model(context):
            self.list_report(self.displayName(), self._outputs[REPORT], feedback)
        return {}
