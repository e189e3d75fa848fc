"""Noise in a cloud: isolated points, and points far below all the ground around them. The thresholds are our own."""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel
from .store import Points
from .terrain import lowest_per_cell

_VOXEL = 4.0  # metres
_MIN_POINTS = 4  # in the 27 voxels around a point, itself included
_LEVEL_MASK = 255  # voxels' levels repeat after a kilometre, which bounds the memory

_PIT_CELL = 1.0  # metres
_PIT_RADIUS = 8  # cells
_PIT_DEPTH = 1.5  # metres below every other point within that radius
_SPARSE_CELLS = 40  # with no more cells than this holding points, too little is known to call one a pit


def find_outliers(points: Points) -> np.ndarray:
    """Whether each point is noise."""
    z = points.metres("z")
    voxels = [np.floor(along / _VOXEL).astype(np.int64) for along in (points.x, points.y, z)]
    is_outlier = _is_isolated(*(along - along.min() + 1 for along in voxels))
    lowest = lowest_per_cell(points, np.where(is_outlier, np.inf, z), _PIT_CELL)
    lowest = lowest[~is_outlier[lowest]]
    if len(lowest):
        cols, rows = (np.floor(along[lowest] / _PIT_CELL).astype(np.int64) for along in (points.x, points.y))
        is_outlier[lowest] = _is_pit(cols - cols.min(), rows - rows.min(), z[lowest])
    return is_outlier


@kernel
def _is_isolated(cols: np.ndarray, rows: np.ndarray, levels: np.ndarray) -> np.ndarray:
    counts = np.zeros((cols.max() + 2, rows.max() + 2, _LEVEL_MASK + 1), np.uint8)
    for point in range(len(cols)):
        voxel = cols[point], rows[point], levels[point] & _LEVEL_MASK
        counts[voxel] = min(counts[voxel] + 1, _MIN_POINTS)
    is_isolated = np.zeros(len(cols), np.bool_)
    for point in range(len(cols)):
        if counts[cols[point], rows[point], levels[point] & _LEVEL_MASK] < _MIN_POINTS:
            total = 0
            for col in range(cols[point] - 1, cols[point] + 2):
                for row in range(rows[point] - 1, rows[point] + 2):
                    for level in range(levels[point] - 1, levels[point] + 2):
                        total += counts[col, row, level & _LEVEL_MASK]
            is_isolated[point] = total < _MIN_POINTS
    return is_isolated


@kernel
def _is_pit(cols: np.ndarray, rows: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The points are each cell's lowest."""
    margin = _PIT_RADIUS
    lowest = np.full((rows.max() + 1 + 2 * margin, cols.max() + 1 + 2 * margin), np.inf)
    for point in range(len(z)):
        lowest[rows[point] + margin, cols[point] + margin] = z[point]
    is_pit = np.zeros(len(z), np.bool_)
    for point in range(len(z)):
        row, col = rows[point] + margin, cols[point] + margin
        as_low = occupied = 0  # counts of cells, the point's own included
        for radius in (1, _PIT_RADIUS):  # most points have a direct neighbour that is as low
            as_low = occupied = 0
            for other_row in range(row - radius, row + radius + 1):
                for other_col in range(col - radius, col + radius + 1):  # branch-free, for speed
                    as_low += lowest[other_row, other_col] < z[point] + _PIT_DEPTH
                    occupied += lowest[other_row, other_col] < np.inf
            if as_low > 1:
                break
        is_pit[point] = as_low <= 1 and occupied > _SPARSE_CELLS
    return is_pit
