"""A polygon layer, burnt onto grids."""

from __future__ import annotations

import threading
from functools import cached_property
from typing import Any

import numpy as np

from ...common.errors import InputError
from .. import geo
from ..geo import gdal, memory_dataset, ogr, shapes
from ..geo.polygon_array import PolygonArray
from ..tables.table import Table
from .coverage import coverage
from .grid import Grid, Window
from .sparse import can_be_sparse, windows_over

_ON_CORNER = 1e-6  # of a cell; our own choice


def label_raster(grid: Grid) -> Any:
    """A GDAL raster in memory, with one band of whole numbers."""
    raster = gdal.GetDriverByName("MEM").Create("", grid.width, grid.height, 1, gdal.GDT_Int32)
    raster.SetGeoTransform(grid.transform)
    return raster


class Polygons:
    """A layer's polygons in a given CRS, in the order of its rows."""

    def __init__(self, table: Table, crs: str) -> None:
        self.array = PolygonArray.repaired([] if table.wkb is None else table.wkb.tolist())
        if not len(self.array.points):
            raise InputError(f"“{table.name}” has no polygons. Choose a polygon layer that is not empty.")
        if not geo.same_crs(table.required_crs(), crs):
            self.array = self.array.moved(lambda points: geo.transform(points, table.crs, crs))
        self.boxes = np.asfortranarray(self.array.boxes)
        self._paths: list[np.ndarray] = []
        self._lock = threading.Lock()

    @cached_property
    def geometries(self) -> list[Any]:
        """As OGR's. For many polygons, `array` is far quicker."""
        return [self.array.geometry(row) for row in range(len(self.array))]

    @property
    def bounds(self) -> geo.Bounds:
        return geo.bounds_of(self.boxes)

    def near(self, bounds: geo.Bounds) -> list[int]:
        """The rows whose bounding boxes touch the bounds."""
        west, south, east, north = bounds
        wests, souths, easts, norths = self.boxes.T
        touching = (wests <= east) & (easts >= west) & (souths <= north) & (norths >= south)
        return np.flatnonzero(touching).tolist()

    def holding(self, x: float, y: float) -> list[int]:
        point = ogr.Geometry(ogr.wkbPoint)
        point.AddPoint_2D(x, y)
        return [row for row in self.near((x, y, x, y)) if self.geometries[row].Intersects(point)]

    def paths(self) -> list[np.ndarray]:
        """Each row's `shapes.outline`. Unlike the geometries, threads can share these."""
        with self._lock:
            if not self._paths:
                self._paths = [shapes.outline_of(self.array.parts(row)) for row in range(len(self.array))]
            return self._paths

    def occupied(self, grid: Grid) -> list[Window]:
        if not can_be_sparse(grid.window):
            return [grid.window]
        return windows_over(grid, self.array.part_boxes)

    def shares(self, grid: Grid, window: Window) -> np.ndarray:
        """How much of each cell the polygons cover. It is too high where they overlap in a part of a cell."""
        shares, paths = np.zeros((1, *window.shape)), self.paths()
        for row in self.near(grid.bounds_of(window)):
            path = grid.to_cells(paths[row])
            part = Window.around(geo.bounds_of(path)).overlap(window)
            if part.size:
                shares[part.within(window)] += coverage(path, *part)
        return np.minimum(shares[0], 1)

    def cuts_cells(self, grid: Grid) -> bool:
        """Whether any border leaves the lines between the cells."""
        cells = grid.to_cells(self.array.points)
        corners = cells.round()
        is_slanting = np.count_nonzero(np.diff(corners, axis=0), axis=1) == 2
        is_slanting[self.array.ring_starts[1:-1] - 1] = False  # from one ring to the next
        return bool((np.abs(cells - corners) > _ON_CORNER).any() or is_slanting.any())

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
