"""Noise in a cloud: isolated points, and points or clusters far below the ground around them. The thresholds are our own."""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel
from . import low_noise
from .points import Points
from .terrain import cell_of, cells_of, lowest_per_cell

_VOXEL = 4.0  # metres
_MIN_POINTS = 4  # in the 27 voxels around a point, itself included
_LEVEL_MASK = 255  # voxels' levels repeat after a kilometre, which bounds the memory

_PIT_CELL = 1.0  # metres
_PIT_RADIUS = 8  # cells
_PIT_DEPTH = 1.5  # metres below every other point within that radius
_SPARSE_CELLS = 40  # with no more cells than this holding points, too little is known to call one a pit
_CLUSTER_ROUNDS = 3  # a deep cluster can hide a shallow one beside it


def find_outliers(points: Points) -> np.ndarray:
    """Whether each point is noise."""
    z = points.metres("z")
    is_outlier = _is_isolated(points.x, points.y, z, points.bounds)
    z[is_outlier] = np.inf
    numbers = lowest_per_cell(points, z, _PIT_CELL)
    for _ in range(_CLUSTER_ROUNDS):
        if not len(numbers):
            break
        coarse = numbers[lowest_per_cell(points.take(numbers), z[numbers], low_noise.CELL)]
        if not len(clustered := low_noise.find_clusters(points, z, points.take(coarse), z[coarse])):
            break
        is_outlier[clustered], z[clustered] = True, np.inf
        numbers = lowest_per_cell(points, z, _PIT_CELL)
    if len(numbers):
        is_outlier[numbers] = _is_pit(*cells_of(points.take(numbers), _PIT_CELL), z[numbers])
    return is_outlier


@kernel
def _is_isolated(
    xs: np.ndarray, ys: np.ndarray, zs: np.ndarray, bounds: tuple[float, float, float, float]
) -> np.ndarray:
    west, south = cell_of(bounds[0], _VOXEL) - 1, cell_of(bounds[1], _VOXEL) - 1
    width, height = cell_of(bounds[2], _VOXEL) - west + 2, cell_of(bounds[3], _VOXEL) - south + 2
    levels = _LEVEL_MASK + 1
    counts, voxels = np.zeros(width * height * levels, np.uint8), np.empty(len(zs), np.int32)
    for point in range(len(zs)):
        column = (cell_of(ys[point], _VOXEL) - south) * width + cell_of(xs[point], _VOXEL) - west
        voxels[point] = column * levels + (cell_of(zs[point], _VOXEL) & _LEVEL_MASK)
    for voxel in voxels:
        counts[voxel] = min(counts[voxel] + 1, _MIN_POINTS)
    is_isolated = np.zeros(len(zs), np.bool_)
    for point in range(len(zs)):
        if counts[voxels[point]] < _MIN_POINTS:
            column, own_level = divmod(voxels[point], levels)
            total = 0
            for row_start in (column - width, column, column + width):
                for other in range(row_start - 1, row_start + 2):
                    for level in range(own_level - 1, own_level + 2):
                        total += counts[other * levels + (level & _LEVEL_MASK)]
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
