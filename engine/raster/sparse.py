"""The occupied part of a grid, as windows that may overlap. Work follows these, and not their bounding box."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import product

import numpy as np

from .. import geo
from .grid import Grid, Window

# Our own choices. A small grid costs little however empty it is.
_SPARSE_SHARE = 0.1
_MIN_SPARSE_SIDE = 1024
_TILE = 256


def cells_in(whole: Window, occupied: Iterable[Window]) -> int:
    """At most: cells that are in several windows count for each."""
    return min(sum(part.overlap(whole).size for part in occupied), whole.size)


def can_be_sparse(whole: Window) -> bool:
    return max(whole.shape) > _MIN_SPARSE_SIDE


def is_sparse(whole: Window, occupied: Sequence[Window]) -> bool:
    return can_be_sparse(whole) and cells_in(whole, occupied) < _SPARSE_SHARE * whole.size


def occupied_tiles(
    whole: Window, occupied: Iterable[Window], width: int = _TILE, height: int = _TILE
) -> list[Window]:
    """Those of `whole.tiles` that hold an occupied cell, each cut down to the box around such cells."""
    return list(tiles_by_place(whole, occupied, width, height).values())


def whole_tiles(whole: Window, occupied: Iterable[Window], side: int) -> list[Window]:
    """The same, as whole squares, for work whose results depend on its pieces. The last may reach beyond."""
    places = tiles_by_place(whole, occupied, side, side)
    return [Window(whole.col + col * side, whole.row + row * side, side, side) for row, col in places]


def tiles_by_place(
    whole: Window, occupied: Iterable[Window], width: int, height: int
) -> dict[tuple[int, int], Window]:
    """The `occupied_tiles`, by their row and column among the tiles."""
    tiles: dict[tuple[int, int], Window] = {}
    for part in {part.overlap(whole) for part in occupied}:
        if not part.size:
            continue
        left, top = part.col - whole.col, part.row - whole.row
        rows = range(top // height, (top + part.height - 1) // height + 1)
        for row, col in product(rows, range(left // width, (left + part.width - 1) // width + 1)):
            piece = Window(whole.col + col * width, whole.row + row * height, width, height).overlap(part)
            tiles[row, col] = piece.joined(tiles.get((row, col), piece))
    return dict(sorted(tiles.items()))


def blank_outside(values: np.ndarray, window: Window, occupied: Iterable[Window]) -> np.ndarray:
    """In place, for a window's bands: a tile may reach beyond the occupied cells."""
    is_outside = np.ones((1, *window.shape), bool)
    for part in occupied:
        if (shared := part.overlap(window)).size:
            is_outside[shared.within(window)] = False
    np.copyto(values, np.nan, where=is_outside)
    return values


def in_all(whole: Window, *sets: Sequence[Window]) -> list[Window]:
    """Windows that hold the cells which every set occupies. The whole, unless any set is sparse."""
    sparse = [tiles_by_place(whole, one, _TILE, _TILE) for one in sets if is_sparse(whole, one)]
    if not sparse:
        return [whole]
    shared = sparse[0]
    for other in sparse[1:]:
        shared = {place: tile.overlap(other[place]) for place, tile in shared.items() if place in other}
    return [tile for tile in shared.values() if tile.size]


def separate_boxes(occupied: Iterable[Window]) -> list[Window]:
    """Boxes around the windows, of which none touches another."""
    boxes: list[Window] = []
    for box in occupied:
        while touching := [other for other in boxes if other.overlap(box.grown(1)).size]:
            boxes = [other for other in boxes if other not in touching]
            box = reduce(Window.joined, touching, box)
        boxes.append(box)
    return boxes


def corner_cells(grid: Grid, boxes: Sequence[geo.Bounds] | np.ndarray) -> np.ndarray:
    """Columns and rows of boxes in the grid's CRS, shaped (box, corner, 2)."""
    return grid.to_cells(np.reshape(boxes, (-1, 4))[:, [[0, 1], [0, 3], [2, 1], [2, 3]]])


def windows_over(grid: Grid, boxes: Sequence[geo.Bounds] | np.ndarray, margin: float = 0.0) -> list[Window]:
    """The grid's cells that boxes in its CRS touch, or come within so many cells of."""
    corners = corner_cells(grid, boxes)
    corners = corners[np.isfinite(corners).all(axis=(1, 2))]
    starts = np.floor(corners.min(axis=1) - margin).clip(0, (grid.width, grid.height))
    ends = np.ceil(corners.max(axis=1) + margin).clip(0, (grid.width, grid.height))
    return [Window(*numbers) for numbers in np.hstack([starts, ends - starts]).astype(np.int64).tolist()]


def resampled(occupied: Sequence[Window], source: Grid, target: Grid) -> list[Window]:
    """Where another grid can get a value from these windows of the source."""
    if offset := source.offset_in(target):
        return [part.moved(*offset) for part in occupied]
    # It may be the whole world, which has no bounds in a local CRS.
    if not (is_sparse(source.window, occupied) or geo.same_crs(source.crs, target.crs)):
        return [target.window]
    # Interpolation reaches a pixel further.
    boxes = [
        geo.transform_bounds(source.bounds_of(part.grown(1)), source.crs, target.crs) for part in occupied
    ]
    return windows_over(target, boxes, margin=1)
