"""Terrain and canopy height on the cloud's own grid."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..raster.grid import Grid, Window
from ..runtime.kernels import kernel
from ..runtime.threads import in_shared_threads
from .cloud import Cloud
from .store import BUCKET, GROUND, XY_TICKS, Points
from .terrain import bounds_of, extremes, terrain_tin
from .tin import FRAME, Tin, empty_tin, height_in, heights_at, insert, side, walking_order

_WIDEST_GAP = 10.0  # metres without a return that still count as scanned
_LONGEST_EDGE = 1.5  # of a triangle that may span a pit
_LAYERS = [*range(60, 4, -5), 2]


def in_pieces(
    cloud: Cloud, grid: Grid, window: Window, bands: int, compute: Callable[[Window], np.ndarray]
) -> np.ndarray:
    """Computes the window in pieces of about a million points, on a lattice that is the same for any window."""
    metres = min(math.sqrt(1e6 / max(cloud.densest, 1e-3)), 400)
    side = 2 ** min(max(round(math.log2(metres / grid.cell_size)), 0), 8)
    col, row = window.col // side * side, window.row // side * side
    lattice = Window(col, row, window.col + window.width - col, window.row + window.height - row)
    pieces = [Window(piece.col, piece.row, side, side) for piece in lattice.tiles(side, side)]
    values = np.empty((bands, *window.shape), np.float32)
    for piece, part in zip(pieces, in_shared_threads(compute, pieces)):
        common = piece.overlap(window)
        values[common.within(window)] = part[common.within(piece)]
    return values


class Patch:
    """The points on a window and around it."""

    def __init__(self, cloud: Cloud, grid: Grid, window: Window, buffer: float) -> None:
        self.step = grid.transform[1] * cloud.unit
        self._outer = window.grown(math.ceil(buffer / self.step))
        self._core = window.within(self._outer)[1:]
        west, south, east, north = np.array(grid.bounds_of(self._outer)) * cloud.unit
        self.west, self.north = west, north
        points = cloud.points((west, south, east, north))
        cols, rows = self._cells(points)
        self.points = points.take(
            (cols >= 0) & (cols < self._outer.width) & (rows >= 0) & (rows < self._outer.height)
        )

    def _cells(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        spans = points.x - self.west, self.north - points.y
        cols, rows = (np.floor(span / self.step + 1e-7).astype(np.int64) for span in spans)
        return cols, rows

    def _where_scanned(self, values: np.ndarray) -> np.ndarray:
        hits = np.zeros(self._outer.shape, np.uint8)
        hits[self._cells(self.points)[::-1]] = 1
        size = int(_WIDEST_GAP / self.step / 2) * 2 + 1
        return np.where(ndimage.grey_closing(hits, size), values, np.nan)[self._core]

    def terrain(self) -> np.ndarray:
        values = np.full(self._outer.shape, np.nan)
        if len(ground := self.points.take(self.points.has(GROUND))):
            rows, cols = (along[self._core].ravel() + 0.5 for along in np.indices(values.shape))
            tin = terrain_tin(ground, np.add(bounds_of(self.points), np.array([-1, -1, 1, 1]) * self.step))
            heights = heights_at(tin, self.west + cols * self.step, self.north - rows * self.step)
            values[self._core] = heights.reshape(values[self._core].shape)
        return self._where_scanned(values)

    def canopy(self) -> np.ndarray:
        """Pit-free: the highest of TINs of the returns above each of several heights, without their long triangles."""
        values = np.full(self._outer.shape, -np.inf)
        if len(self.points):
            highest = self.points.take(extremes(self.points, -self.points.records["height"], self.step))
            highest = highest.take(walking_order(highest.x, highest.y))
            heights = highest.metres("height")
            cols, rows = self._cells(highest)
            _raise_to(values, rows, cols, heights)
            tin, above = empty_tin(highest.x, highest.y, len(highest)), np.inf
            for floor in [*_LAYERS, 0]:
                is_new = (heights >= floor) & (heights < above)
                above, settled = floor, tin.size[0]
                insert(tin, highest.x[is_new], highest.y[is_new], heights[is_new])
                longest = max(_LONGEST_EDGE, 1.5 * self.step) if floor else 2 * max(_WIDEST_GAP, self.step)
                _drape(tin, settled if floor else 0, longest, self.west, self.north, self.step, values)
        return self._where_scanned(np.where(values < 0, np.nan, values))


def terrain_of(cloud: Cloud, grid: Grid, window: Window) -> np.ndarray:
    return in_pieces(cloud, grid, window, 1, lambda piece: Patch(cloud, grid, piece, BUCKET).terrain()[None])


def canopy_of(cloud: Cloud, grid: Grid, window: Window) -> np.ndarray:
    return in_pieces(
        cloud, grid, window, 1, lambda piece: Patch(cloud, grid, piece, _WIDEST_GAP).canopy()[None]
    )


@kernel
def _raise_to(values: np.ndarray, rows: np.ndarray, cols: np.ndarray, heights: np.ndarray) -> None:
    for point in range(len(heights)):
        values[rows[point], cols[point]] = max(values[rows[point], cols[point]], heights[point])


@kernel
def _drape(
    tin: Tin, settled: int, longest: float, west: float, north: float, step: float, values: np.ndarray
) -> None:
    """Raises cells to the triangles that are short enough, and newer than `settled` vertices."""
    vertices, step = tin.vertices, step * XY_TICKS
    left, top = (west - tin.origin[0]) * XY_TICKS + step / 2, (north - tin.origin[1]) * XY_TICKS - step / 2
    for triangle in range(tin.size[1]):
        a, b, c = tin.corners[triangle, 0], tin.corners[triangle, 1], tin.corners[triangle, 2]
        if tin.changed[triangle] <= settled or min(a, b, c) < FRAME:
            continue
        xs, ys = (
            (vertices[a, 0], vertices[b, 0], vertices[c, 0]),
            (vertices[a, 1], vertices[b, 1], vertices[c, 1]),
        )
        square = 0.0
        for end in range(3):
            square = max(square, (xs[end] - xs[end - 1]) ** 2 + (ys[end] - ys[end - 1]) ** 2)
        if square > (longest * XY_TICKS) ** 2:
            continue
        for row in range(
            max(math.ceil((top - max(ys)) / step), 0),
            min(math.floor((top - min(ys)) / step) + 1, len(values)),
        ):
            first, last = math.ceil((min(xs) - left) / step), math.floor((max(xs) - left) / step)
            for col in range(max(first, 0), min(last + 1, values.shape[1])):
                x, y = left + col * step, top - row * step
                if (
                    min(side(vertices, a, b, x, y), side(vertices, b, c, x, y), side(vertices, c, a, x, y))
                    >= 0
                ):
                    values[row, col] = max(values[row, col], height_in(vertices, a, b, c, x, y))
