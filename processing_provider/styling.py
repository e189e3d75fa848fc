"""Names and colours for outputs that are loaded into the project."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsContrastEnhancement,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsMarkerSymbol,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsPalLayerSettings,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsRasterShader,
    QgsSingleBandGrayRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
    QgsWkbTypes,
)
from qgis.PyQt.QtGui import QColor

from ..common.status import Status
from ..common.style import CHANGE_COLOURS, UNLIKE_BESIDE_LOSSES, LayerStyle, centred
from .call import tr

_STOCK_COLOURS = ["#fbf7cf", "#c3df8e", "#6fb763", "#25804a", "#06402b"]
_STATUS_COLOURS = {
    Status.NON_FOREST: "#d9d4cc",
    Status.UNOBSERVED: "#9a8fbf",
    Status.UNLIKE_THE_PLOTS: "#e0a370",
}
_OUTLINE = {"style": "no", "outline_color": "60,60,60,130", "outline_width": "0.15"}
_MARKER = {"color": "#e8590c", "outline_color": "white", "outline_width": "0.4", "size": "2.6"}
_LABEL_POINTS, _LABEL_GAP = 8, 1.5  # the gap is in millimetres
_STRETCH_SAMPLE = 100_000  # cells
_STRETCH = QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum

# QGIS keeps only the C++ half of a post-processor alive.
_waiting: list[_Styler] = []


def style_on_load(destination: str, style: LayerStyle, context: QgsProcessingContext) -> None:
    if not context.willLoadLayerOnCompletion(destination):
        return
    details = context.layerToLoadOnCompletionDetails(destination)
    details.name = style.title  # QGIS still prefers a file name that the user chose
    if style.is_on_top:
        details.layerSortKey = 1  # heeded from QGIS 3.32
    if style.ramp or style.colours or style.is_grey or style.is_outlined or style.label_field:
        _waiting.append(_Styler(style))
        details.setPostProcessor(_waiting[-1])


def make_hollow(layer: QgsVectorLayer) -> None:
    """If it has polygons, so that they do not hide the map."""
    if layer.geometryType() == QgsWkbTypes.GeometryType.PolygonGeometry:
        layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(_OUTLINE)))


def _mark_and_label(layer: QgsVectorLayer, field: str) -> None:
    if not layer.isSpatial() or field not in layer.fields().names():
        return
    layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(_MARKER)))
    halo, text, labels = QgsTextBufferSettings(), QgsTextFormat(), QgsPalLayerSettings()
    halo.setEnabled(True)
    text.setBuffer(halo)
    text.setSize(_LABEL_POINTS)
    labels.setFormat(text)
    labels.fieldName, labels.dist = field, _LABEL_GAP
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: LayerStyle) -> None:
        super().__init__()
        self.style = style

    def postProcessLayer(self, layer: Any, context: QgsProcessingContext, feedback: Any) -> None:
        if self.style.is_outlined:
            make_hollow(layer)
        elif self.style.label_field:
            _mark_and_label(layer, self.style.label_field)
        elif self.style.ramp:
            layer.setRenderer(_ramp_renderer(layer, *self.style.ramp, self.style))
        elif self.style.colours:
            layer.setRenderer(_colour_renderer(layer, self.style.colours))
        else:
            layer.setRenderer(QgsSingleBandGrayRenderer(layer.dataProvider(), self.style.band))
            layer.setContrastEnhancement(
                _STRETCH, QgsRasterMinMaxOrigin.Limits.CumulativeCut, sampleSize=_STRETCH_SAMPLE
            )
        if self.style.status_band and context.project():
            node = context.project().layerTreeRoot().findLayer(layer.id())
            status = context.project().addMapLayer(
                _status_layer(layer, self.style.status_band, self.style.is_signed), node is None
            )
            if node is not None:
                node.parent().insertLayer(node.parent().children().index(node) + 1, status)
        layer.triggerRepaint()
        if self in _waiting:
            _waiting.remove(self)


def _ramp_renderer(layer: QgsRasterLayer, low: float, high: float, style: LayerStyle) -> Any:
    if style.is_signed:
        low, high = centred(low, high)
    first, *middle, last = map(QColor, CHANGE_COLOURS if style.is_signed else _STOCK_COLOURS)
    stops = [QgsGradientStop((index + 1) / (len(middle) + 1), colour) for index, colour in enumerate(middle)]
    colours = QgsColorRampShader(low, high, QgsGradientColorRamp(first, last, False, stops))
    colours.classifyColorRamp()
    legend = QgsColorRampLegendNodeSettings()
    legend.setSuffix(f" {style.unit}".rstrip())
    colours.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(colours)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    renderer.setShader(shader)
    return renderer


def _colour_renderer(layer: QgsRasterLayer, colours: list[tuple[int, float, float]]) -> Any:
    renderer = QgsMultiBandColorRenderer(layer.dataProvider(), *(band for band, _, _ in colours))
    for name, (band, low, high) in zip(("Red", "Green", "Blue"), colours):
        stretch = QgsContrastEnhancement(layer.dataProvider().dataType(band))
        stretch.setMinimumValue(low)
        stretch.setMaximumValue(high)
        stretch.setContrastEnhancementAlgorithm(_STRETCH)
        getattr(renderer, f"set{name}ContrastEnhancement")(stretch)
    return renderer


def _status_layer(estimate: QgsRasterLayer, band: int, is_signed: bool) -> QgsRasterLayer:
    """Shows why the estimate's blank cells are blank."""
    layer = QgsRasterLayer(estimate.source(), tr("Not mapped"))
    highest = layer.dataProvider().bandStatistics(band).maximumValue  # stored in the file
    colours = _STATUS_COLOURS | ({Status.UNLIKE_THE_PLOTS: UNLIKE_BESIDE_LOSSES} if is_signed else {})
    classes = [
        QgsPalettedRasterRenderer.Class(status, QColor(colour), tr(status.label))
        for status, colour in colours.items()
        if status <= max(highest, Status.UNOBSERVED)
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), band, classes))
    return layer
