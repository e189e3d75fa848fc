"""Clusters of false returns under the ground. The method and its thresholds are our own.

A cluster lies well below a plane through the lowest points all around it, with empty space above it. A hollow has
sides that lead down to it, and ground that is glimpsed through a closed canopy is seen again nearby.
"""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel
from .points import Points
from .terrain import cells_of

CELL = 5.0  # metres
_RING = 3  # cells from a suspect to the furthest that it is compared with; its direct neighbours are skipped
_MIN_RING_CELLS = 12  # of 40: a cloud's corner has so many
_LOW_SHARE = 0.1  # of the ring may lie below the ground's level, as other clusters do
_MAX_ROUGHNESS, _ROUGHNESS_PER_DEPTH = 1.5, 0.1  # metres from that level to the ring's median: the larger
_MIN_DEPTH = 2.0  # metres below that level
_MIN_GAP = 1.0  # metres of empty space above a cluster
_GLIMPSES, _GLIMPSE_REACH, _SAME_LEVEL = (
    3,
    40.0,
    3.0,
)  # a pit with so many others this near and level, in metres, is ground


def find_clusters(points: Points, z: np.ndarray, lowest: Points, lowest_z: np.ndarray) -> np.ndarray:
    """The numbers of their points. `lowest` has each cell's lowest, and `z` is infinite for known noise."""
    planes, depths = _planes_over_pits(*cells_of(lowest, CELL), lowest.x, lowest.y, lowest_z)
    found = [np.empty(0, np.int64)]
    pits = np.flatnonzero(depths >= _MIN_DEPTH)
    for pit in np.flatnonzero(np.isfinite(planes[:, 0])):
        level, *slopes = planes[pit]
        place = np.array([lowest.x[pit], lowest.y[pit]])
        steps = np.column_stack([lowest.x[pits], lowest.y[pits]]) - place
        is_as_low = np.abs(lowest_z[pits] - steps @ slopes - lowest_z[pit]) <= _SAME_LEVEL
        distances = np.hypot(*steps.T)
        if np.sum(is_as_low & (distances > _RING * CELL / 2) & (distances <= _GLIMPSE_REACH)) >= _GLIMPSES:
            continue
        near = _near(points.x, points.y, *place, 1.5 * CELL)
        heights = z[near] - level - (np.column_stack([points.x[near], points.y[near]]) - place) @ slopes
        rising = np.sort(heights[np.isfinite(heights)])
        tops = np.flatnonzero((np.diff(rising) >= _MIN_GAP) & (rising[:-1] <= _MIN_GAP / 2 - _MIN_DEPTH))
        if len(tops):
            found.append(near[heights <= rising[tops[-1]]])
    return np.concatenate(found)


@kernel
def _near(xs: np.ndarray, ys: np.ndarray, x: float, y: float, reach: float) -> np.ndarray:
    return np.flatnonzero((np.abs(xs - x) <= reach) & (np.abs(ys - y) <= reach))


@kernel
def _planes_over_pits(
    cols: np.ndarray, rows: np.ndarray, xs: np.ndarray, ys: np.ndarray, zs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The ground's level and its slopes east and north, over each point that is far below smooth ground.

    Also how far each point is below its ring, whether that is smooth or not.
    """
    numbers = np.full((rows.max() + 1 + 2 * _RING, cols.max() + 1 + 2 * _RING), -1)
    for point in range(len(zs)):
        numbers[rows[point] + _RING, cols[point] + _RING] = point
    planes, ring = np.full((len(zs), 3), np.nan), np.empty((3, (2 * _RING + 1) ** 2))
    depths = np.zeros(len(zs))
    for point in range(len(zs)):
        count = 0
        for down in range(2 * _RING + 1):
            for across in range(2 * _RING + 1):
                other = numbers[rows[point] + down, cols[point] + across]
                if other >= 0 and max(abs(down - _RING), abs(across - _RING)) > 1:
                    ring[0, count], ring[1, count] = xs[other] - xs[point], ys[other] - ys[point]
                    ring[2, count] = zs[other] - zs[point]
                    count += 1
        if count < _MIN_RING_CELLS:
            continue
        x, y, z = ring[0, :count], ring[1, :count], ring[2, :count]
        level, east_slope, north_slope = _plane(x, y, z)
        depths[point] = level
        if level < _MIN_DEPTH / 2:
            continue
        # Again without the furthest, which another cluster or a crown would tilt it by.
        nearest = np.argsort(np.abs(z - level - east_slope * x - north_slope * y))[: count - count // 5]
        _, east_slope, north_slope = _plane(x[nearest], y[nearest], z[nearest])
        levels = np.sort(z - east_slope * x - north_slope * y)
        level = levels[int(_LOW_SHARE * count)]
        if level >= _MIN_DEPTH and levels[count // 2] - level <= max(
            _MAX_ROUGHNESS, _ROUGHNESS_PER_DEPTH * level
        ):
            planes[point, 0], planes[point, 1], planes[point, 2] = zs[point] + level, east_slope, north_slope
    return planes, depths


@kernel
def _plane(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[float, float, float]:
    """By least squares: its level at the origin, and its slopes."""
    mean_x, mean_y, mean_z = x.mean(), y.mean(), z.mean()
    xx = yy = 1.0  # a ridge, which keeps it level in a direction that the points do not span
    xy = xz = yz = 0.0
    for point in range(len(z)):
        east, north, up = x[point] - mean_x, y[point] - mean_y, z[point] - mean_z
        xx, yy, xy = xx + east * east, yy + north * north, xy + east * north
        xz, yz = xz + east * up, yz + north * up
    east_slope, north_slope = (xz * yy - yz * xy) / (xx * yy - xy**2), (yz * xx - xz * xy) / (xx * yy - xy**2)
    return mean_z - east_slope * mean_x - north_slope * mean_y, east_slope, north_slope
