"""Adds up a map over polygons, by the exact ground area that each shares with each cell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import geo
from ..geo import shapes
from ..geo.region import Region
from ..raster.coverage import coverage
from ..raster.grid import Grid, Window
from ..raster.polygons import Polygons
from ..runtime import feedback
from ..runtime.threads import in_threads
from .forest import FOREST, GROUND, SUMS, ForestMap, hectares

_TILE = (512, 256)
_PATCHES = 64  # across ground beyond the map, each with its own scale

Pieces = list[tuple[int, Any]]  # polygons that do not overlap, each with the number of its zone


def sums_of_forest(forest: ForestMap) -> np.ndarray:
    """Over all the forest that the map was made for, shaped (1, sum)."""
    return _sums(forest, [_frame(forest.grid, forest.grid.window)], forest.grid.window, is_stand=False)


def sums_of_stands(forest: ForestMap, stands: Sequence[Any]) -> np.ndarray:
    """Shaped (stand, sum). What the map does not reach is unobserved forest, unless a mask says otherwise."""
    grid = forest.grid
    reach = grid.window
    if forest.cover:
        reach = grid.window_over(geo.bounds_of(np.array([grid.bounds, *map(shapes.envelope, stands)])))
    return _sums(forest, stands, reach, is_stand=True)


def _sums(forest: ForestMap, zones: Sequence[Any], reach: Window, is_stand: bool) -> np.ndarray:
    ground = list(enumerate(zones))
    mapped = masked = _clipped(ground, forest.mask)
    for region in forest.limits:
        mapped = _clipped(mapped, region)
    distinct = {id(piece): piece for _, piece in [*ground, *masked, *mapped]}
    found = dict(zip(distinct, _add_up(forest, list(distinct.values()), reach, is_stand)))

    def by_zone(pieces: Pieces) -> np.ndarray:
        sums = np.zeros((len(zones), len(SUMS)))
        for zone, piece in pieces:
            sums[zone] += found[id(piece)]
        return sums

    sums = by_zone(mapped)
    sums[:, GROUND] = by_zone(ground)[:, GROUND]
    if is_stand:
        sums[:, FOREST] = by_zone(masked)[:, FOREST]
    return sums


def _clipped(pieces: Pieces, region: Region | None) -> Pieces:
    if not region:
        return pieces
    clipped = []
    for zone, polygon in pieces:
        clipped += [(zone, piece) for piece in region.clip(polygon)]
        feedback.check_cancelled()
    return clipped


def _add_up(forest: ForestMap, polygons: Sequence[Any], reach: Window, is_stand: bool) -> np.ndarray:
    """Shaped (polygon, sum). Beyond the cells of `reach`, all is unobserved forest."""
    grid = forest.grid
    paths = [grid.to_cells(shapes.outline(polygon)) for polygon in polygons]
    windows = [Window.around(geo.bounds_of(path)) for path in paths]
    near = defaultdict(list)
    for index, window in enumerate(windows):
        for tile in _tiles_under(window.overlap(reach)):
            near[tile.overlap(reach)].append(index)

    def add_tile(tile: Window) -> list[tuple[int, np.ndarray]]:
        cells = forest.cells(tile, is_stand)
        return [(index, cells.sums(paths[index], windows[index].overlap(tile))) for index in near[tile]]

    totals = np.zeros((len(polygons), len(SUMS)))
    for sums in in_threads(add_tile, sorted(near, key=lambda tile: (tile.row, tile.col))):
        for index, values in sums:
            totals[index] += values
    frame = _frame(grid, reach)
    for index, window in enumerate(windows):
        if is_stand and window.size and window.overlap(reach) != window:
            totals[index, [GROUND, FOREST]] += _ground_hectares(polygons[index].Difference(frame), grid.crs)
    return totals


def _tiles_under(window: Window) -> list[Window]:
    if not window.size:
        return []
    width, height = _TILE
    return [
        Window(col, row, width, height)
        for row in range(window.row // height * height, window.row + window.height, height)
        for col in range(window.col // width * width, window.col + window.width, width)
    ]


def _frame(grid: Grid, window: Window) -> Any:
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * window[2:] + window.origin
    return shapes.polygon_of([[grid.to_world(corners)]])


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
        for other in polygons.near(shapes.envelope(geometry)):
            if (areas[other], other) < (areas[row], row) and shapes.shared_area(
                geometry, geometries[other]
            ) > 1e-9 * areas[row]:
                remains[row] = remains.get(row, geometry).Difference(geometries[other])
        feedback.progress(row / len(geometries))
    return remains
