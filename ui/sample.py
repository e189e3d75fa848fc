"""Adds the sample data to the project."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer

from ..common.inputs import SAMPLE_PLOT_RADIUS
from ..processing_provider.call import tr
from .fields import SENSOR
from .findings import add_layer

_FILES = {
    "DEM": "dem.tif",
    "MASK_RASTER": "landcover.tif",
    "IMAGE": "image.tif",
    f"{SENSOR}INPUT": "sensors.csv",
    "STANDS": "stands.gpkg",
    "PLOTS": "plots.gpkg",
}


def load_sample(folder: Path) -> dict[str, Any]:
    """Returns the dock's values for it."""
    group = QgsProject.instance().layerTreeRoot().insertGroup(0, tr("Synthetic forest (not a real place)"))
    values = {"TARGET": "volume_m3_ha", "RADIUS": SAMPLE_PLOT_RADIUS, "MASK_CLASSES": "1", "DESIGN": "random"}
    for name, file in _FILES.items():
        kind = QgsRasterLayer if file.endswith(".tif") else QgsVectorLayer
        layer = kind(str(folder / f"synthetic_{file}"), f"synthetic_{Path(file).stem}")
        add_layer(layer, group)
        values[name] = layer.id()
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)
    return {**values, f"{SENSOR}TARGET": "stem_mm"}
