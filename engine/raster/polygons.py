"""A polygon layer, burnt onto grids."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from ...common.errors import InputError
from .. import geo
from ..geo import gdal, memory_dataset, ogr, shapes
from ..tables.table import Table
from .grid import Grid, Window


def label_raster(grid: Grid) -> Any:
    """A GDAL raster in memory, with one band of whole numbers."""
    raster = gdal.GetDriverByName("MEM").Create("", grid.width, grid.height, 1, gdal.GDT_Int32)
    raster.SetGeoTransform(grid.transform)
    return raster


class Polygons:
    """A layer's polygons in a given CRS, in the order of its rows."""

    def __init__(self, table: Table, crs: str) -> None:
        geometries = table.geometries()
        if not any(geometry and geometry.GetDimension() == 2 for geometry in geometries):
            raise InputError(f"“{table.name}” has no polygons. Choose a polygon layer that is not empty.")
        own_crs = table.required_crs()
        self.geometries = [
            shapes.reprojected(shapes.repaired(geometry or shapes.polygon_of([])), own_crs, crs)
            for geometry in geometries
        ]
        envelopes = [[np.nan] * 4 if shape.IsEmpty() else shape.GetEnvelope() for shape in self.geometries]
        west, east, south, north = np.array(envelopes).T  # in OGR's order
        self._boxes = np.array([west, south, east, north])
        self._lock = threading.Lock()

    @property
    def bounds(self) -> geo.Bounds:
        return geo.bounds_of(self._boxes.T)

    def near(self, bounds: geo.Bounds) -> list[int]:
        """The rows whose bounding boxes touch the bounds."""
        west, south, east, north = bounds
        wests, souths, easts, norths = self._boxes
        touching = (wests <= east) & (easts >= west) & (souths <= north) & (norths >= south)
        return np.flatnonzero(touching).tolist()

    def holding(self, x: float, y: float) -> list[int]:
        point = ogr.Geometry(ogr.wkbPoint)
        point.AddPoint_2D(x, y)
        return [row for row in self.near((x, y, x, y)) if self.geometries[row].Intersects(point)]

    def burn(self, grid: Grid, window: Window) -> np.ndarray:
        """The row of the polygon at each cell's centre, or -1. Of overlapping polygons, the last counts."""
        with self._lock:  # GDAL's in-memory layers are not promised to be thread-safe
            canvas = label_raster(grid.part(window))
            store = memory_dataset()
            reference = geo.spatial_reference(grid.crs)
            canvas.SetSpatialRef(reference)
            layer = store.CreateLayer("polygons", reference)
            layer.CreateField(ogr.FieldDefn("number", ogr.OFTInteger))
            for row in self.near(grid.bounds_of(window)):
                feature = ogr.Feature(layer.GetLayerDefn())
                feature.SetGeometry(self.geometries[row])
                feature.SetField(0, row + 1)
                layer.CreateFeature(feature)
            gdal.RasterizeLayer(canvas, [1], layer, options=["ATTRIBUTE=number"])
            return canvas.ReadAsArray() - 1
