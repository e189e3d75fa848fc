"""Terrain and canopy height on the cloud's own grid.

The canopy is pit-free (Khosravipour, Skidmore, Isenburg, Wang and Hussin 2014): the highest of several TINs, each of
the returns above some height and without its long triangles. The constants are our own.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..raster.grid import Grid, Window
from ..raster.sparse import whole_tiles
from ..runtime.kernels import kernel
from ..runtime.threads import in_shared_threads
from .cloud import Cloud
from .points import GROUND, XY_TICKS, Points
from .scanned import MAX_GAP, close_gaps
from .store import BUCKET, OUTWARDS
from .terrain import lowest_per_cell, terrain_tin
from .tin import (
    FRAME_VERTICES,
    TRIANGLES,
    VERTICES,
    Tin,
    X,
    Y,
    empty_tin,
    height_in,
    heights_at,
    insert,
    signed_area,
    walking_order,
)

_MAX_EDGE_METRES, _MAX_EDGE_CELLS = 1.5, 1.5  # of a triangle that may span a pit: whichever is longer
_LAYER_FLOORS = [*range(60, 4, -5), 2, 0]  # metres, from the top down
_EDGE_TOLERANCE = 1e-7  # of a cell: a point on an edge belongs to the cell after it, whatever the rounding
_PIECE_POINTS, _MAX_PIECE_METRES, _MAX_PIECE_CELLS = 1e6, 400, 256


def cell_step(cloud: Cloud, grid: Grid) -> float:
    """A cell's side in the metres of the points, for a grid from `Cloud.grid`."""
    _, width, *_ = grid.transform
    return width * cloud.unit


def in_pieces(
    cloud: Cloud, grid: Grid, window: Window, bands: int, compute: Callable[[Window], np.ndarray]
) -> np.ndarray:
    """Computes the window where it has points, in pieces of about a million, on one lattice for any window."""
    metres = min(math.sqrt(_PIECE_POINTS / max(cloud.densest, 1e-3)), _MAX_PIECE_METRES)
    side = min(2 ** max(round(math.log2(metres / grid.cell_size)), 0), _MAX_PIECE_CELLS)
    col, row = window.col // side * side, window.row // side * side
    lattice = Window(col, row, window.col + window.width - col, window.row + window.height - row)
    parts = [part.overlap(window) for part in cloud.prepared_parts(grid, window)]
    pieces = whole_tiles(lattice, parts, side)
    values = np.full((bands, *window.shape), np.nan, np.float32)
    for piece, part in zip(pieces, in_shared_threads(compute, pieces)):
        common = piece.overlap(window)
        values[common.within(window)] = part[common.within(piece)]
    return values


class Patch:
    """The points on a window and around it."""

    def __init__(self, cloud: Cloud, grid: Grid, window: Window, buffer: float) -> None:
        self.step = cell_step(cloud, grid)
        self._outer = window.grown(math.ceil(buffer / self.step))
        _, core_rows, core_cols = window.within(self._outer)
        self._core = core_rows, core_cols
        west, south, east, north = np.array(grid.bounds_of(self._outer)) * cloud.unit
        self.west, self.north = west, north
        points = cloud.points((west, south, east, north))
        cols, rows = self._cells(points)
        self.points = points.take(
            (cols >= 0) & (cols < self._outer.width) & (rows >= 0) & (rows < self._outer.height)
        )

    def _cells(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        spans = points.x - self.west, self.north - points.y
        cols, rows = (np.floor(span / self.step + _EDGE_TOLERANCE).astype(np.int64) for span in spans)
        return cols, rows

    def _where_scanned(self, values: np.ndarray) -> np.ndarray:
        """The window's part of the values, with NaN in wide gaps between the points."""
        cols, rows = self._cells(self.points)
        is_hit = np.zeros(self._outer.shape, bool)
        is_hit[rows, cols] = True
        return np.where(close_gaps(is_hit, self.step), values, np.nan)[self._core]

    def terrain(self) -> np.ndarray:
        values = np.full(self._outer.shape, np.nan)
        if len(ground := self.points.take(self.points.has(GROUND))):
            rows, cols = (along[self._core].ravel() + 0.5 for along in np.indices(values.shape))
            tin = terrain_tin(ground, np.add(self.points.bounds, OUTWARDS * self.step))
            heights = heights_at(tin, self.west + cols * self.step, self.north - rows * self.step)
            values[self._core] = heights.reshape(values[self._core].shape)
        return self._where_scanned(values)

    def canopy(self) -> np.ndarray:
        """One TIN grows downwards a layer at a time, so that each point is inserted once."""
        values = np.full(self._outer.shape, -np.inf)
        if len(self.points):
            highest = self.points.take(
                lowest_per_cell(self.points, -self.points.records["height"], self.step)
            )
            highest = highest.take(walking_order(highest.x, highest.y))
            heights = highest.metres("height").clip(0)
            cols, rows = self._cells(highest)
            _raise_to(values, rows, cols, heights)
            tin = empty_tin(highest.x, highest.y, len(highest))
            for ceiling, floor in zip([np.inf, *_LAYER_FLOORS], _LAYER_FLOORS):
                if floor > 0:
                    old_vertices = tin.counts[VERTICES]
                    max_edge = max(_MAX_EDGE_METRES, _MAX_EDGE_CELLS * self.step)
                else:  # the last layer fills what is left, with all its triangles
                    old_vertices = 0
                    max_edge = 2 * max(MAX_GAP, self.step)
                is_new = (heights >= floor) & (heights < ceiling)
                insert(tin, highest.x[is_new], highest.y[is_new], heights[is_new])
                _rasterise(tin, old_vertices, max_edge, self.west, self.north, self.step, values)
        return self._where_scanned(np.where(values < 0, np.nan, values))


def terrain_of(cloud: Cloud, grid: Grid, window: Window) -> np.ndarray:
    return in_pieces(cloud, grid, window, 1, lambda piece: Patch(cloud, grid, piece, BUCKET).terrain()[None])


def canopy_of(cloud: Cloud, grid: Grid, window: Window) -> np.ndarray:
    return in_pieces(cloud, grid, window, 1, lambda piece: Patch(cloud, grid, piece, MAX_GAP).canopy()[None])


@kernel
def _raise_to(values: np.ndarray, rows: np.ndarray, cols: np.ndarray, heights: np.ndarray) -> None:
    for point in range(len(heights)):
        values[rows[point], cols[point]] = max(values[rows[point], cols[point]], heights[point])


@kernel
def _rasterise(
    tin: Tin, old_vertices: int, max_edge: float, west: float, north: float, step: float, values: np.ndarray
) -> None:
    """Raises cells to the triangles that are short enough, and have changed since the TIN had `old_vertices`."""
    vertices, step = tin.vertices, step * XY_TICKS
    left, top = (west - tin.origin[X]) * XY_TICKS + step / 2, (north - tin.origin[Y]) * XY_TICKS - step / 2
    for triangle in range(tin.counts[TRIANGLES]):
        a, b, c = tin.corners[triangle, 0], tin.corners[triangle, 1], tin.corners[triangle, 2]
        if tin.changed[triangle] <= old_vertices or min(a, b, c) < FRAME_VERTICES:
            continue
        xs = vertices[a, X], vertices[b, X], vertices[c, X]
        ys = vertices[a, Y], vertices[b, Y], vertices[c, Y]
        longest_squared = 0.0
        for end in range(3):
            longest_squared = max(
                longest_squared, (xs[end] - xs[end - 1]) ** 2 + (ys[end] - ys[end - 1]) ** 2
            )
        if longest_squared > (max_edge * XY_TICKS) ** 2:
            continue
        first_row, last_row = math.ceil((top - max(ys)) / step), math.floor((top - min(ys)) / step)
        for row in range(max(first_row, 0), min(last_row + 1, len(values))):
            first_col, last_col = math.ceil((min(xs) - left) / step), math.floor((max(xs) - left) / step)
            for col in range(max(first_col, 0), min(last_col + 1, values.shape[1])):
                x, y = left + col * step, top - row * step
                area_a = signed_area(vertices, b, c, x, y)
                area_b = signed_area(vertices, c, a, x, y)
                area_c = signed_area(vertices, a, b, x, y)
                if min(area_a, area_b, area_c) >= 0:
                    values[row, col] = max(values[row, col], height_in(vertices, a, b, c, x, y))
