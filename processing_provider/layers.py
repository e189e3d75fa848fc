"""Finds the layer that a parameter's value means."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
)

from .call import Call


def resolve(value: Any, call: Call, hint: Any, suffixes: tuple[str, ...] | str = "") -> Any:
    """A layer; or the path itself, for a file that the engine can read and QGIS has not loaded."""
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = call.plain(value.source)
    elif isinstance(value, QgsProcessingOutputLayerDefinition):
        value = call.plain(value.sink)
    if isinstance(value, QgsMapLayer):
        return value if value.isValid() else None
    if not isinstance(value, str):
        return None
    is_readable = value.lower().endswith(suffixes) and Path(value).is_file()
    layer = QgsProcessingUtils.mapLayerFromString(value, call.context, not is_readable, hint)
    return value if layer is None and is_readable else layer


def address_of(layer: QgsMapLayer) -> dict[str, Any]:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
