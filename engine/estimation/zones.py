"""Adds up a map over polygons, by the exact ground area that each shares with each cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.status import STATUS_BAND, Status
from ...common.units import HECTARE
from .. import geo
from ..geo import shapes
from ..raster.area import Area
from ..raster.coverage import coverage
from ..raster.grid import Grid, Window
from ..raster.lattice import interpolated
from ..raster.polygons import Polygons
from ..raster.reader import Raster
from ..runtime import feedback
from ..runtime.threads import in_threads

# The columns of sums: hectares in all, of forest, of forest with a value; and value × hectares.
GROUND, FOREST, OBSERVED, AMOUNT = range(4)
_TILE = (512, 256)
_PATCHES = 64  # across ground beyond the map, each with its own scale


class ForestMap:
    def __init__(self, raster: Raster, area: Area) -> None:
        self.raster, self.grid, self._area = raster, raster.grid, area
        self._bands = [raster.bands[0], *(band for band in raster.bands[1:] if band.name == STATUS_BAND)]

    @property
    def has_mask(self) -> bool:
        return self._area.has_mask or len(self._bands) > 1

    def _layers(self, window: Window, is_stand: bool) -> np.ndarray:
        """Each cell's part of the four sums. Where no mask says, ground in a stand is forest and other is not."""
        values, *status = self.raster.read(window, self._bands)
        forest = self._area.forest(self.grid, window)
        if status:
            forest = np.where((status[0] == Status.NON_FOREST) & ~np.isnan(forest), 0, forest)
            if not self._area.has_mask:
                forest[np.isnan(status[0])] = np.nan
        is_forest = np.nan_to_num(forest, nan=is_stand) == 1
        is_observed = is_forest & ~np.isnan(values)
        parts = [np.ones(window.shape), is_forest, is_observed, np.where(is_observed, values, 0)]
        return np.stack(parts) * hectares(self.grid, window)

    def whole(self) -> np.ndarray:
        tiles = self.grid.window.tiles(*_TILE)
        return np.sum(
            list(in_threads(lambda tile: self._layers(tile, False).sum(axis=(1, 2)), tiles)), axis=0
        )

    def within(self, polygons: Sequence[Any]) -> np.ndarray:
        """Shaped (polygon, sum). What lies beyond the map is unobserved forest."""
        paths = [self.grid.to_cells(shapes.outline(polygon)) for polygon in polygons]
        windows = [Window.around(geo.bounds_of(path)) for path in paths]
        starts = np.array(windows)[:, :2]
        ends = starts + np.array(windows)[:, 2:]

        def add_tile(tile: Window) -> list[tuple[int, np.ndarray]]:
            near = np.flatnonzero(((ends > tile[:2]) & (starts < np.add(tile[:2], tile[2:]))).all(axis=1))
            if not len(near):
                return []
            layers, sums = self._layers(tile, True), []
            for index in near.tolist():
                part = windows[index].overlap(tile)
                sums.append(
                    (index, np.einsum("lij,ij->l", layers[part.within(tile)], coverage(paths[index], *part)))
                )
            return sums

        totals = np.zeros((len(polygons), 4))
        for sums in in_threads(add_tile, self.grid.window.tiles(*_TILE)):
            for index, values in sums:
                totals[index] += values
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * self.grid.window[2:]
        frame = shapes.polygon_of([[self.grid.to_world(corners)]])
        for index, window in enumerate(windows):
            if window.size and window.overlap(self.grid.window) != window:
                totals[index, [GROUND, FOREST]] += _ground_hectares(
                    polygons[index].Difference(frame), self.grid.crs
                )
        return totals

    def is_forest_at(self, points: np.ndarray, crs: str) -> np.ndarray:
        cells = np.floor(self.grid.to_cells(geo.transform(points, crs, self.grid.crs)))
        is_inside = ((cells >= 0) & (cells < self.grid.window[2:])).all(axis=1)
        is_forest = is_inside.copy()
        for index in np.flatnonzero(is_inside & self.has_mask):
            is_forest[index] = (
                self._layers(Window(int(cells[index, 0]), int(cells[index, 1]), 1, 1), True)[FOREST, 0, 0] > 0
            )
            feedback.check_cancelled()
        return is_forest


def hectares(grid: Grid, window: Window) -> np.ndarray:
    def exact(cells: np.ndarray) -> np.ndarray:
        scales = geo.spanned(geo.ground_axes(grid.to_world(cells + 0.5).reshape(-1, 2), grid.crs))
        return np.nan_to_num(scales).reshape(*cells.shape[:2], 1) * abs(np.linalg.det(grid.axes)) / HECTARE

    return interpolated(exact, window)[..., 0]


def _ground_hectares(polygon: Any, crs: str) -> float:
    path = shapes.outline(polygon)
    west, south, east, north = geo.bounds_of(path)
    if not (west < east and south < north):
        return 0.0
    grid = Grid(
        crs, (west, (east - west) / _PATCHES, 0, north, 0, (south - north) / _PATCHES), _PATCHES, _PATCHES
    )
    return float((coverage(grid.to_cells(path), *grid.window) * hectares(grid, grid.window)).sum())


def without_overlaps(polygons: Polygons) -> dict[int, Any]:
    """What is left of the polygons that overlap others. Shared ground goes to the smallest, or else the first."""
    geometries = polygons.geometries
    areas = [geometry.GetArea() for geometry in geometries]
    remains: dict[int, Any] = {}
    for row, geometry in enumerate(geometries):
        west, east, south, north = geometry.GetEnvelope()
        for other in polygons.near((west, south, east, north)):
            if (areas[other], other) < (areas[row], row) and shapes.shared_area(
                geometry, geometries[other]
            ) > 1e-9 * areas[row]:
                remains[row] = remains.get(row, geometry).Difference(geometries[other])
        feedback.progress(row / len(geometries))
    return remains
