"""Makes loaded layers show the files that a run has replaced."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext

from .layers import address_of


def reload_layers_on(outputs: Iterable[Any], context: QgsProcessingContext) -> None:
    written = {Path(value).resolve() for value in outputs if isinstance(value, str) and value}
    for layer in context.project().mapLayers().values() if context.project() else []:
        if Path(address_of(layer).get("path") or "").resolve() in written:
            layer.setDataSource(layer.source(), layer.name(), layer.providerType())
