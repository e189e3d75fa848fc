"""Adds up a map over polygons, by the exact ground area that each shares with each cell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from .. import geo
from ..geo import shapes
from ..geo.region import Region
from ..raster.coverage import coverage
from ..raster.grid import Grid, Window
from ..raster.polygons import part_boxes
from ..raster.sparse import corner_cells, tiles_by_place
from ..runtime import feedback
from ..runtime.threads import in_threads
from .forest import FOREST, GROUND, SUMS, ForestMap, hectares

_TILE = (512, 256)
_PATCHES = 64  # across ground beyond the map, each with its own scale

Pieces = list[tuple[int, Any]]  # polygons that do not overlap, each with the number of its zone


def sums_of_forest(forest: ForestMap) -> np.ndarray:
    """Over all the forest that the map was made for, shaped (1, sum)."""
    grid = forest.grid
    frame = _frame(grid, grid.window)
    pieces = [(0, frame)]
    for region in [forest.mask, *forest.limits]:
        pieces = _clipped(pieces, region)
    polygons = [piece for _, piece in pieces]
    sums = _add_up(forest, polygons, grid.window, forest.occupied(), is_stand=False).sum(
        axis=0, keepdims=True
    )
    sums[0, GROUND] = _ground_hectares(frame, grid.crs)
    return sums


def sums_of_stands(forest: ForestMap, stands: Sequence[Any]) -> np.ndarray:
    """Shaped (stand, sum). What the map does not reach is unobserved forest, unless a mask says otherwise."""
    ground = list(enumerate(stands))
    mapped = masked = _clipped(ground, forest.mask)
    for region in forest.limits:
        mapped = _clipped(mapped, region)
    distinct = {id(piece): piece for _, piece in [*ground, *masked, *mapped]}
    found = dict(zip(distinct, _add_up_stands(forest, list(distinct.values()))))

    def by_stand(pieces: Pieces) -> np.ndarray:
        sums = np.zeros((len(stands), len(SUMS)))
        for stand, piece in pieces:
            sums[stand] += found[id(piece)]
        return sums

    sums = by_stand(mapped)
    sums[:, GROUND] = by_stand(ground)[:, GROUND]
    sums[:, FOREST] = by_stand(masked)[:, FOREST]
    return sums


def _clipped(pieces: Pieces, region: Region | None) -> Pieces:
    if not region:
        return pieces
    clipped = []
    for zone, polygon in pieces:
        clipped += [(zone, piece) for piece in region.clip(polygon)]
        feedback.check_cancelled()
    return clipped


def _add_up_stands(forest: ForestMap, polygons: Sequence[Any]) -> np.ndarray:
    grid, reach = forest.grid, forest.grid.window
    boxes = np.array([shapes.envelope(polygon) for polygon in polygons])
    if forest.cover:
        reach = grid.window_over(geo.bounds_of(np.vstack([grid.bounds, boxes])))
    totals = _add_up(forest, polygons, reach, [reach], is_stand=True)
    corners, frame = corner_cells(grid, boxes) - reach.origin, _frame(grid, reach)
    for index in np.flatnonzero(((corners < 0) | (corners > reach[2:])).any(axis=(1, 2))).tolist():
        totals[index, [GROUND, FOREST]] += _ground_hectares(polygons[index].Difference(frame), grid.crs)
    return totals


def _add_up(
    forest: ForestMap, polygons: Sequence[Any], reach: Window, occupied: list[Window], is_stand: bool
) -> np.ndarray:
    """Shaped (polygon, sum), over the occupied cells of `reach`."""
    grid = forest.grid
    paths = [grid.to_cells(shapes.outline(polygon)) for polygon in polygons]
    tiles = tiles_by_place(reach, occupied, *_TILE)
    near = defaultdict(list)
    for index, polygon in enumerate(polygons):
        boxes = part_boxes(polygon)
        parts = (
            [grid.window_over(box) for box in boxes]
            if len(boxes) > 1
            else [Window.around(geo.bounds_of(paths[index]))]
        )
        for place, window in tiles_by_place(reach, parts, *_TILE).items():
            if place in tiles and (window := window.overlap(tiles[place])).size:
                near[place].append((index, window))

    def add_tile(members: list[tuple[int, Window]]) -> list[tuple[int, np.ndarray]]:
        cells = forest.cells(reduce(Window.joined, [window for _, window in members]), is_stand)
        return [(index, cells.sums(paths[index], window)) for index, window in members]

    totals = np.zeros((len(polygons), len(SUMS)))
    for sums in in_threads(add_tile, [near[place] for place in sorted(near)]):
        for index, values in sums:
            totals[index] += values
    return totals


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
