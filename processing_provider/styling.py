"""Names and colours for outputs that are loaded into the project."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ..common.inputs import NON_FOREST, UNOBSERVED, Look
from .call import tr

_STOCK_COLOURS = ["#fbf7cf", "#c3df8e", "#6fb763", "#25804a", "#06402b"]

# QGIS keeps only the C++ half of a post-processor alive.
_waiting: list[_Dresser] = []


def dress_on_load(destination: str, look: Look, context: QgsProcessingContext) -> None:
    if not context.willLoadLayerOnCompletion(destination):
        return
    details = context.layerToLoadOnCompletionDetails(destination)
    details.name = look.title  # QGIS still prefers a file name that the user chose
    if look.ramp:
        _waiting.append(_Dresser(look))
        details.setPostProcessor(_waiting[-1])


class _Dresser(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look

    def postProcessLayer(self, layer: QgsRasterLayer, context: QgsProcessingContext, feedback: Any) -> None:
        if self.look.ramp:
            layer.setRenderer(_ramp_renderer(layer, *self.look.ramp, self.look.unit))
        if self.look.status_band and context.project():
            context.project().addMapLayer(_status_layer(layer, self.look.status_band))
        layer.triggerRepaint()
        if self in _waiting:
            _waiting.remove(self)


def _ramp_renderer(layer: QgsRasterLayer, low: float, high: float, unit: str) -> Any:
    first, *middle, last = map(QColor, _STOCK_COLOURS)
    stops = [QgsGradientStop((index + 1) / (len(middle) + 1), colour) for index, colour in enumerate(middle)]
    colours = QgsColorRampShader(low, high, QgsGradientColorRamp(first, last, False, stops))
    colours.classifyColorRamp()
    legend = QgsColorRampLegendNodeSettings()
    legend.setSuffix(f" {unit}".rstrip())
    colours.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    renderer.setShader(shader)
    return renderer


def _status_layer(estimate: QgsRasterLayer, band: int) -> QgsRasterLayer:
    """Shows why the estimate's blank cells are blank."""
    layer = QgsRasterLayer(estimate.source(), tr("Not mapped"))
    classes = [
        QgsPalettedRasterRenderer.Class(NON_FOREST, QColor("#d9d4cc"), tr("Non-forest")),
        QgsPalettedRasterRenderer.Class(UNOBSERVED, QColor("#9a8fbf"), tr("Unobserved")),
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), band, classes))
    return layer
