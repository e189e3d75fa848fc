"""Outliers, and ground by progressive TIN densification."""

from __future__ import annotations

import math

import numpy as np

from ...common.inputs import Densification
from ..runtime.kernels import kernel
from .store import XY_TICKS, Points
from .terrain import bounds_of, extremes, rim
from .tin import Tin, empty_tin, height_in, heights_at, in_ticks, insert, locate

_VOXEL = 4.0  # metres
_CANDIDATE_CELL = 1.0
_SUPPORT_CELLS = 8
_THICKNESS = 0.1  # of the ground's own scatter, above and below the TIN


def find_outliers(points: Points) -> np.ndarray:
    """Points with under three others in the 27 voxels around them, and pits with nothing as low nearby."""
    z = points.metres("z")
    voxels = [np.floor(along / _VOXEL).astype(np.int64) for along in (points.x, points.y, z)]
    is_outlier = _is_isolated(*(along - along.min() + 1 for along in voxels))
    lowest = extremes(points, np.where(is_outlier, np.inf, z), _CANDIDATE_CELL)
    lowest = lowest[~is_outlier[lowest]]
    if len(lowest):
        cols, rows = (
            np.floor(along[lowest] / _CANDIDATE_CELL).astype(np.int64) for along in (points.x, points.y)
        )
        is_outlier[lowest] = _is_pit(cols - cols.min(), rows - rows.min(), z[lowest])
    return is_outlier


@kernel
def _is_isolated(cols: np.ndarray, rows: np.ndarray, levels: np.ndarray) -> np.ndarray:
    counts = np.zeros((cols.max() + 2, rows.max() + 2, 256), np.uint8)  # levels repeat after a kilometre
    for point in range(len(cols)):
        voxel = cols[point], rows[point], levels[point] & 255
        counts[voxel] = min(counts[voxel] + 1, 4)
    is_isolated = np.zeros(len(cols), np.bool_)
    for point in range(len(cols)):
        if counts[cols[point], rows[point], levels[point] & 255] < 4:
            total = 0
            for col in range(cols[point] - 1, cols[point] + 2):
                for row in range(rows[point] - 1, rows[point] + 2):
                    for level in range(levels[point] - 1, levels[point] + 2):
                        total += counts[col, row, level & 255]
            is_isolated[point] = total < 4
    return is_isolated


@kernel
def _is_pit(cols: np.ndarray, rows: np.ndarray, z: np.ndarray) -> np.ndarray:
    reach = _SUPPORT_CELLS
    floor = np.full((rows.max() + 1 + 2 * reach, cols.max() + 1 + 2 * reach), np.inf)
    for point in range(len(z)):
        floor[rows[point] + reach, cols[point] + reach] = z[point]
    is_pit = np.zeros(len(z), np.bool_)
    for point in range(len(z)):
        row, col, as_low, seen = rows[point] + reach, cols[point] + reach, 0, 0
        for ring in (1, reach):
            as_low = seen = 0
            for down in range(row - ring, row + ring + 1):
                for right in range(col - ring, col + ring + 1):
                    as_low += floor[down, right] < z[point] + 1.5
                    seen += floor[down, right] < np.inf
            if as_low > 1:
                break
        is_pit[point] = as_low < 2 and seen > 40
    return is_pit


def find_ground(points: Points, settings: Densification) -> np.ndarray:
    z = points.metres("z")
    candidates = points.take(extremes(points, z, _CANDIDATE_CELL))
    places = candidates.x, candidates.y, candidates.metres("z")
    is_taken = np.zeros(len(candidates), bool)
    is_taken[_seeds(candidates, settings.seed_cell)] = True
    # The rim is only as good as the ground that it carries on, so it is made again from a first result.
    for _ in range(2):
        start = np.array(places)[:, is_taken]
        edge = rim(start, bounds_of(points))
        tin = empty_tin(edge[0], edge[1], len(candidates) + edge.shape[1])
        insert(tin, *np.ascontiguousarray(np.hstack([edge, start])))
        _densify(tin, *places, is_taken, math.sin(math.radians(settings.max_angle)), settings.max_distance)
    return np.abs(z - heights_at(tin, points.x, points.y)) <= _THICKNESS


def _seeds(candidates: Points, cell: float) -> np.ndarray:
    """Each cell's lowest. A sliver of a cell at the cloud's edge may hold no ground, so it gives none."""
    seeds = extremes(candidates, candidates.records["z"], cell)
    cells = (np.floor(candidates.x / cell + 1e-9) * 1e7 + np.floor(candidates.y / cell + 1e-9)).astype(
        np.int64
    )
    _, members, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return seeds[counts[members[seeds]] >= 0.25 * counts.max()]


@kernel
def _densify(
    tin: Tin, xs: np.ndarray, ys: np.ndarray, zs: np.ndarray, is_taken: np.ndarray, sine: float, most: float
) -> None:
    """In each round, each triangle takes its lowest candidate that lies close to it and at a low angle."""
    vertices, corners, across = tin.vertices, tin.corners, tin.across
    homes = np.full(len(xs), -1, np.int32)
    choices, gaps = np.full(len(corners), -1, np.int32), np.empty(len(xs))
    settled = 0
    while True:
        triangle = 0
        for point in range(len(xs)):
            if is_taken[point] or (homes[point] >= 0 and tin.changed[homes[point]] <= settled):
                continue
            x, y = in_ticks(tin, xs[point], ys[point])
            triangle = homes[point] = locate(
                vertices, corners, across, x, y, triangle if homes[point] < 0 else homes[point]
            )
            a, b, c = corners[triangle, 0], corners[triangle, 1], corners[triangle, 2]
            level = height_in(vertices, a, b, c, x, y)
            gap = zs[point] - level
            if gap > 3 * most:
                continue
            east, north = (
                height_in(vertices, a, b, c, x + XY_TICKS, y),
                height_in(vertices, a, b, c, x, y + XY_TICKS),
            )
            gap /= math.sqrt(1 + min((east - level) ** 2 + (north - level) ** 2, 1.0))
            nearest = np.inf
            for corner in (a, b, c):
                nearest = min(nearest, (vertices[corner, 0] - x) ** 2 + (vertices[corner, 1] - y) ** 2)
            gaps[point] = gap
            is_close = gap <= most and gap <= sine * math.sqrt(nearest) / XY_TICKS
            if is_close and (choices[triangle] < 0 or gap < gaps[choices[triangle]]):
                choices[triangle] = point
        chosen = np.sort(choices[: tin.size[1]][choices[: tin.size[1]] >= 0])
        if not len(chosen):
            return
        choices[: tin.size[1]], is_taken[chosen], settled = -1, True, tin.size[0]
        insert(tin, xs[chosen], ys[chosen], zs[chosen])
