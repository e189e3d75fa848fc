"""The parameter for point cloud layers."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsPointCloudLayer,
    QgsProcessing,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingUtils,
)

from ..common.errors import InputError
from .call import Call, as_list
from .layers import resolve
from .parameters import Parameter, wkt


class CloudLayers(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMultipleLayers(self.name, "", QgsProcessing.SourceType.TypePointCloud)

    def _layers(self, call: Call) -> list[Any]:
        hint = QgsProcessingUtils.LayerHint.PointCloud
        return [resolve(item, call, hint) for item in as_list(call.values[self.name])]

    def accepts(self, call: Call) -> bool:
        return all(isinstance(layer, (str, QgsPointCloudLayer)) for layer in self._layers(call))

    def read(self, call: Call) -> list[tuple[str, str]]:
        layers = self._layers(call)
        for layer in layers:
            if hasattr(layer, "subsetString") and layer.subsetString():
                raise InputError(
                    f"“{layer.name()}” has a filter. Clear it, or export the filtered points as LAZ."
                )
        return [
            (layer, "") if isinstance(layer, str) else (layer.source(), wkt(layer.crs())) for layer in layers
        ]
