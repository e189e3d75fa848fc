"""The state of one run of an algorithm."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from qgis.core import NULL, QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingUtils, QgsProperty
from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    return QCoreApplication.translate("ForestStock", text)


def is_empty(value: Any) -> bool:
    if isinstance(value, (str, list, tuple, dict)):
        return not value
    return value is None or (isinstance(value, type(NULL)) and value == NULL)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def is_in_model(context: QgsProcessingContext) -> bool:
    return context.expressionContext().hasVariable("model_name")


class Call:
    """The parameters' values, and the work that they leave for before and after the job."""

    def __init__(
        self, algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> None:
        self.algorithm = algorithm
        self.context = context
        self.values = {name: self.plain(value) for name, value in parameters.items()}
        self.exports: list[Callable[[Any], None]] = []  # run before the job
        self.deliveries: dict[str, Callable[[], str]] = {}  # run after it; each gives an output's value
        self.sources: list[dict[str, Any]] = []  # the decoded address of each vector input
        self.has_table_input = False  # where INPUT may be a raster too
        self.tables: list[
            tuple[str, str]
        ] = []  # the store and table of each output; no table for a whole file
        self._scratch: str | None = None

    def plain(self, value: Any) -> Any:
        """The value with expressions evaluated and paths as text."""
        if isinstance(value, QgsProperty):
            evaluated, _ = value.value(self.context.expressionContext())
            return evaluated
        if isinstance(value, (list, tuple)):
            return [self.plain(item) for item in value]
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def convert(self, method: str, name: str) -> Any:
        """A parameter through one of QGIS's `parameterAs…` methods."""
        return getattr(self.algorithm, f"parameterAs{method}")(self.values, name, self.context)

    def scratch_file(self, name: str) -> str:
        self._scratch = self._scratch or tempfile.mkdtemp(prefix="foreststock-")
        return str(Path(tempfile.mkdtemp(dir=self._scratch)) / name)

    def withdraw(self, name: str) -> None:
        """For an output that the job had nothing to write to."""
        path, loading = self.deliveries.pop(name)(), self.context.layersToLoadOnCompletion()
        loading.pop(path, None)
        self.context.setLayersToLoadOnCompletion(loading)

    def close(self) -> None:
        self.exports.clear()
        self.deliveries.clear()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)


def is_temporary(path: str, flavour: type[PurePath] = PurePath) -> bool:
    """Whether QGIS will delete it. Qt spells Windows's paths with slashes, and Python with backslashes."""
    return flavour(path).is_relative_to(QgsProcessingUtils.tempFolder())
