"""Maps the synthetic forest in QGIS without a screen: python scripts/demo.py [FOLDER]."""

import sys
from pathlib import Path

from headless import start_qgis
from qgis.core import QgsLayoutExporter, QgsProcessingFeedback, QgsProject, QgsReferencedRectangle

from foreststock.common import ROOT


class Printer(QgsProcessingFeedback):
    def pushInfo(self, text: str) -> None:
        if not text.startswith("Results"):
            print(text)

    pushWarning = pushInfo


def main(folder: Path) -> None:
    start_qgis()
    import processing

    from foreststock.ui.findings import load_layers
    from foreststock.ui.layout import make_layout
    from foreststock.ui.runner import new_context
    from foreststock.ui.sample import load_sample
    from foreststock.ui.workflow import steps_for

    project, context = QgsProject.instance(), new_context()
    processing.run("foreststock:sampledata", {"OUTPUT": str(folder)})
    step = steps_for("map", load_sample(folder), "", folder)[0]
    made = processing.run(step.algorithm, step.parameters, lambda *_: None, Printer(), context)
    estimate = load_layers([context], "Forest Stock")[made["OUTPUT"]]
    project.setCrs(estimate.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(estimate.extent(), estimate.crs()))
    title = "Stock volume of a synthetic forest (not a real place)"
    layout = make_layout(estimate, project.layerTreeRoot().checkedLayers(), title)
    picture = QgsLayoutExporter(layout).renderPageToImage(0, dpi=110)
    if not (picture.save(str(folder / "map.png")) and project.write(str(folder / "demo.qgz"))):
        sys.exit(f"Could not write in {folder}")
    project.clear()
    print(f"In {folder}: map.tif, map.png, report.html and demo.qgz")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build" / "demo")
