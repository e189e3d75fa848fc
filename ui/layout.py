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


def make_layout(estimate: QgsRasterLayer, layers: list[Any], title: str) -> QgsPrintLayout:
    """On A4 in landscape. It joins the project's layouts."""
    project = QgsProject.instance()
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    taken = {other.name() for other in project.layoutManager().layouts()}
    layout.setName(
        next(
            name
            for count in range(len(taken) + 1)
            if (name := title + f" ({count + 1})" * bool(count)) not in taken
        )
    )
    kinds = QgsLayoutItemMap, QgsLayoutItemLegend, QgsLayoutItemScaleBar, QgsLayoutItemLabel
    picture, legend, bar, heading = items = [kind(layout) for kind in kinds]
    for item, place in zip(
        items, [(10, 24, 208, 176), (222, 22, 68, 120), (223, 186, 64, 14), (10, 9, 277, 12)]
    ):
        layout.addLayoutItem(item)
        item.attemptSetSceneRect(QRectF(*place))
    picture.setCrs(estimate.crs())
    picture.setLayers(layers)
    picture.setKeepLayerSet(True)
    picture.setFrameEnabled(True)
    picture.zoomToExtent(estimate.extent())
    heading.setText(title.replace("[%", "[ %"))  # or QGIS would evaluate it
    if hasattr(heading, "setTextFormat"):  # from QGIS 3.24
        lettering = QgsTextFormat()
        lettering.setSize(18)
        heading.setTextFormat(lettering)
    legend.setAutoUpdateModel(False)
    entries = legend.model().rootGroup()
    entries.clear()
    for layer in layers:
        node = entries.addLayer(layer)
        if isinstance(layer, QgsRasterLayer):  # without the line that names the band
            nodes = legend.model().layerLegendNodes(node)
            kept = [index for index, one in enumerate(nodes) if type(one).__name__ != "QgsSimpleLegendNode"]
            if layer.id() == estimate.id():
                QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, kept[0], QSizeF(7, 40))
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, kept)
            legend.model().refreshLayerLegend(node)
    bar.setLinkedMap(picture)
    bar.applyDefaultSize(bar.guessUnits())
    bar.setNumberOfSegmentsLeft(0)
    project.layoutManager().addLayout(layout)
    return layout
