"""Maps the synthetic forest in QGIS without a screen: python scripts/demo.py [FOLDER]."""

import sys
from pathlib import Path

from headless import start_qgis
from qgis.core import (
    QgsFillSymbol,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutSize,
    QgsMapLayerLegendUtils,
    QgsMarkerSymbol,
    QgsPrintLayout,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

from foreststock.common import ROOT
from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import FOREST, Forest


class Printer(QgsProcessingFeedback):
    def pushInfo(self, text):
        if not text.startswith("Results"):
            print(text)

    pushWarning = pushInfo


def make_map(folder, project):
    import processing

    files = write_forest(folder, Forest())
    sources = {
        name: QgsRasterLayer(files[name], f"Synthetic {name}") for name in ("dem", "landcover", "image")
    }
    for layer in sources.values():
        project.addMapLayer(layer)
        project.layerTreeRoot().findLayer(layer).setItemVisibilityChecked(False)
    plots = QgsVectorLayer(files["plots"], "Synthetic plots")
    parameters = {
        "PLOTS": plots,
        "TARGET": "volume_m3_ha",
        "RADIUS_FIELD": "radius_m",
        "IMAGE": sources["image"],
        "DEM": sources["dem"],
        "MASK_RASTER": sources["landcover"],
        "MASK_CLASSES": [FOREST],
        "OUTPUT": str(folder / "synthetic_volume.tif"),
        "MODEL": str(folder / "synthetic_volume.fsmodel"),
        "REPORT": str(folder / "report.html"),
    }
    processing.runAndLoadResults("foreststock:mapstock", parameters, feedback=Printer())
    stands = QgsVectorLayer(files["stands"], "Synthetic stands")
    outline = {"style": "no", "outline_color": "60,60,60,110", "outline_width": "0.1"}
    stands.renderer().setSymbol(QgsFillSymbol.createSimple(outline))
    plots.renderer().setSymbol(QgsMarkerSymbol.createSimple({"color": "white", "size": "1.3"}))
    for layer in (stands, plots):
        project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, False))
    return sources["image"]


def draw(project, extent, path):
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName("Synthetic forest")
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(235, 180))
    picture, legend, bar, title = (
        kind(layout)
        for kind in (QgsLayoutItemMap, QgsLayoutItemLegend, QgsLayoutItemScaleBar, QgsLayoutItemLabel)
    )
    places = {
        picture: (6, 6, 168, 168),
        title: (180, 7, 52, 12),
        legend: (178, 18, 54, 100),
        bar: (179, 160, 50, 12),
    }
    for item, place in places.items():
        layout.addLayoutItem(item)
        item.attemptSetSceneRect(QRectF(*place))
    picture.setCrs(project.crs())
    picture.zoomToExtent(extent)
    title.setText("Stock volume of a synthetic forest (not a real place)")
    legend.setAutoUpdateModel(False)
    for node in legend.model().rootGroup().findLayers():
        if not node.isVisible():
            legend.model().rootGroup().removeChildNode(node)
        elif isinstance(node.layer(), QgsRasterLayer):  # without the line that names the band
            entries = range(1, len(legend.model().layerLegendNodes(node)))
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(entries))
            legend.model().refreshLayerLegend(node)
    bar.setLinkedMap(picture)
    bar.setUnitsPerSegment(500)
    bar.setNumberOfSegments(2)
    bar.setUnitLabel("m")
    settings = QgsLayoutExporter.ImageExportSettings()
    settings.dpi = 130
    if QgsLayoutExporter(layout).exportToImage(str(path), settings):
        sys.exit(f"Could not write {path}")
    project.layoutManager().addLayout(layout)


def main(folder):
    start_qgis()
    project = QgsProject.instance()
    image = make_map(folder, project)
    project.setCrs(image.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(image.extent(), image.crs()))
    draw(project, image.extent(), folder / "map.png")
    if not project.write(str(folder / "demo.qgz")):
        sys.exit(project.error())
    project.clear()
    print(f"In {folder}: synthetic_volume.tif, map.png, report.html and demo.qgz")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build" / "demo")
