"""What can be seen to be wrong before a run, by field."""

from __future__ import annotations

import contextlib
from typing import Any

from qgis.core import QgsCoordinateTransform, QgsCsException, QgsProject, QgsWkbTypes

from ..processing_provider.call import tr
from .fields import SENSOR, TREE


def layer_of(values: dict[str, Any], name: str) -> Any:
    """None also for a file that is not in the project, which only the run opens."""
    value: Any = values.get(name)
    value = value.source.staticValue() if hasattr(value, "source") else value
    return QgsProject.instance().mapLayer(value) if isinstance(value, str) else None


def missing(values: dict[str, Any], action: str) -> dict[str, str]:
    """A message for each empty field that the action needs."""
    if action in ("fill", "growth"):
        needed = {f"{SENSOR}INPUT": tr("Choose the logger's table.")}
        if action == "growth":
            needed[f"{SENSOR}TARGET"] = tr("Choose the stem's diameter or radius.")
    else:
        needed = {"PLOTS": tr("Choose the field plots.")}
        if f"{TREE}INPUT" in values:
            needed[f"{TREE}PLOT_FIELD"] = tr("Choose the field that says which plot a tree is on.")
            needed[f"{TREE}DBH_FIELD"] = tr("Choose the diameter.")
        else:
            needed["TARGET"] = tr("Choose the volume or biomass.")
        if not {"DEM", "POINT_CLOUDS", "RASTERS"} & set(values):
            needed["IMAGE"] = tr("Choose an image, or LiDAR.")
    return {name: text for name, text in needed.items() if name not in values}


def conflicts(values: dict[str, Any]) -> dict[str, str]:
    """A message for each field that does not fit the others."""
    found = {}
    plots = layer_of(values, "PLOTS")
    if plots is not None and not plots.isSpatial() and not {"X_FIELD", "Y_FIELD", "PLOTS_CRS"} <= set(values):
        found["PLOTS"] = tr("It has no geometry. Fill in “Plots in a plain table” below.")
    is_points = plots is not None and plots.geometryType() != QgsWkbTypes.GeometryType.PolygonGeometry
    if "POINT_CLOUDS" in values and is_points and "RADIUS" not in values:
        found["RADIUS"] = tr("LiDAR needs the plots' size.")
    for name in ("PLOTS", "IMAGE", "DEM", "MASK_RASTER", "MASK_POLYGONS", "STANDS"):
        layer = layer_of(values, name)
        if layer is None or not layer.isSpatial():
            continue
        if not layer.crs().isValid() and not (name == "PLOTS" and "PLOTS_CRS" in values):
            found[name] = tr("It has no CRS. Set it in Layer Properties → Source.")
        elif name in ("IMAGE", "DEM") and _lie_apart(plots, layer):
            found[name] = tr("No plot lies on it. Check both layers' CRS.")
    return found


def _lie_apart(plots: Any, raster: Any) -> bool:
    """False where it cannot be told."""
    if plots is None or not plots.crs().isValid() or plots.extent().isEmpty():
        return False
    with contextlib.suppress(QgsCsException):
        transform = QgsCoordinateTransform(plots.crs(), raster.crs(), QgsProject.instance())
        return not transform.transformBoundingBox(plots.extent()).intersects(raster.extent())
    return False
