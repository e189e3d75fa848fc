"""Makes loaded layers show the files that a run has replaced."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProject
from qgis.PyQt.QtCore import QThread

from .layers import address_of


def reload_layers_on(outputs: Iterable[Any], context: QgsProcessingContext) -> None:
    """Those of the project, and those that earlier steps with this context have opened."""
    written = {
        Path(value.partition("|")[0]).resolve() for value in outputs if isinstance(value, str) and value
    }
    stores = [context.project() or QgsProject.instance(), context.temporaryLayerStore()]
    layers = [
        layer
        for store in stores
        for layer in store.mapLayers().values()
        if layer.thread() == QThread.currentThread() and not layer.isEditable()
        if (path := address_of(layer).get("path")) and Path(path).resolve() in written
    ]
    for layer in layers:  # all of them first: layers on one file share an open handle
        layer.reload()
    for layer in layers:  # reloading alone keeps the old CRS, fields and bands
        layer.setDataSource(layer.source(), layer.name(), layer.providerType())
