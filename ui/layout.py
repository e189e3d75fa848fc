"""A print layout of a map, with a title, a legend and a scale bar."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, QSizeF

# Left, top, width and height on the page, in millimetres.
_TITLE_BOX = QRectF(10, 9, 277, 12)
_MAP_BOX = QRectF(10, 24, 208, 176)
_LEGEND_BOX = QRectF(222, 22, 68, 120)
_SCALE_BAR_BOX = QRectF(223, 186, 64, 14)
_RAMP_SIZE = QSizeF(7, 40)
_TITLE_POINTS = 18


def make_layout(estimate: QgsRasterLayer, layers: list[Any], title: str) -> QgsPrintLayout:
    """On A4 in landscape. It joins the project's layouts."""
    project = QgsProject.instance()
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName(_unused_name(title, {other.name() for other in project.layoutManager().layouts()}))
    map_item = _place(QgsLayoutItemMap(layout), _MAP_BOX)
    legend = _place(QgsLayoutItemLegend(layout), _LEGEND_BOX)
    scale_bar = _place(QgsLayoutItemScaleBar(layout), _SCALE_BAR_BOX)
    heading = _place(QgsLayoutItemLabel(layout), _TITLE_BOX)
    map_item.setCrs(estimate.crs())
    map_item.setLayers(layers)
    map_item.setKeepLayerSet(True)
    map_item.setFrameEnabled(True)
    map_item.zoomToExtent(estimate.extent())
    heading.setText(title.replace("[%", "[ %"))  # or QGIS would evaluate it
    if hasattr(heading, "setTextFormat"):  # from QGIS 3.24
        text_format = QgsTextFormat()
        text_format.setSize(_TITLE_POINTS)
        heading.setTextFormat(text_format)
    _fill_legend(legend, estimate, layers)
    scale_bar.setLinkedMap(map_item)
    scale_bar.applyDefaultSize(scale_bar.guessUnits())
    scale_bar.setNumberOfSegmentsLeft(0)
    project.layoutManager().addLayout(layout)
    return layout


def _unused_name(title: str, taken: set[str]) -> str:
    name, number = title, 1
    while name in taken:
        number += 1
        name = f"{title} ({number})"
    return name


def _place(item: Any, box: QRectF) -> Any:
    item.layout().addLayoutItem(item)
    item.attemptSetSceneRect(box)
    return item


def _fill_legend(legend: QgsLayoutItemLegend, estimate: QgsRasterLayer, layers: list[Any]) -> None:
    legend.setAutoUpdateModel(False)
    entries = legend.model().rootGroup()
    entries.clear()
    for layer in layers:
        node = entries.addLayer(layer)
        if isinstance(layer, QgsRasterLayer):  # without the line that names the band
            nodes = legend.model().layerLegendNodes(node)
            kept = [index for index, one in enumerate(nodes) if type(one).__name__ != "QgsSimpleLegendNode"]
            if layer.id() == estimate.id():
                QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, kept[0], _RAMP_SIZE)
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, kept)
            legend.model().refreshLayerLegend(node)
