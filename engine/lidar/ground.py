"""Ground points, by progressive TIN densification (Axelsson 2000).

The lowest point of each large cell seeds a TIN, which then takes in the points that lie close to it. Unlike in the
paper, a point below the TIN is always close enough: `outliers` has removed the false ones. The constants are our own.
"""

from __future__ import annotations

import math

import numpy as np

from ...common.inputs import Densification
from ..runtime.kernels import kernel
from .store import XY_TICKS, Points
from .terrain import border_points, bounds_of, cells_of, lowest_per_cell
from .tin import TRIANGLES, VERTICES, Tin, X, Y, empty_tin, height_in, heights_at, in_ticks, insert, locate

_CANDIDATE_CELL = 1.0  # metres: only each such cell's lowest point can join the TIN
_GROUND_TOLERANCE = 0.1  # metres above and below the finished TIN, for the ground's own scatter
_MIN_SEED_CELL_SHARE = 0.25  # of the candidates in the fullest cell
_MAX_SQUARED_SLOPE = (
    1.0  # a triangle steeper than 45° counts as 45°, or a near-vertical one would take in trees
)
_FAR_ABOVE = 3  # times the maximum distance: too high at any slope, so the slope is not computed


def find_ground(points: Points, settings: Densification) -> np.ndarray:
    """Whether each point is ground."""
    z = points.metres("z")
    candidates = points.take(lowest_per_cell(points, z, _CANDIDATE_CELL))
    places = candidates.x, candidates.y, candidates.metres("z")
    is_in_tin = np.zeros(len(candidates), bool)
    is_in_tin[_seeds(candidates, settings.seed_cell)] = True
    max_sine = math.sin(math.radians(settings.max_angle))
    # The border is only as good as the ground that it extrapolates, so it is made again from a first result.
    for _ in range(2):
        known = np.array(places)[:, is_in_tin]
        border = border_points(known, bounds_of(points))
        tin = empty_tin(border[X], border[Y], len(candidates) + border.shape[1])
        insert(tin, *np.ascontiguousarray(np.hstack([border, known])))
        _densify(tin, *places, is_in_tin, max_sine, settings.max_distance)
    return np.abs(z - heights_at(tin, points.x, points.y)) <= _GROUND_TOLERANCE


def _seeds(candidates: Points, cell_size: float) -> np.ndarray:
    """Each cell's lowest. A sliver of a cell at the cloud's edge may hold no ground, so it gives none."""
    seeds = lowest_per_cell(candidates, candidates.records["z"], cell_size)
    cols, rows = cells_of(candidates, cell_size)
    _, cells, counts = np.unique(rows * (cols.max() + 1) + cols, return_inverse=True, return_counts=True)
    return seeds[counts[cells[seeds]] >= _MIN_SEED_CELL_SHARE * counts.max()]


@kernel
def _densify(
    tin: Tin,
    xs: np.ndarray,
    ys: np.ndarray,
    zs: np.ndarray,
    is_in_tin: np.ndarray,
    max_sine: float,
    max_distance: float,
) -> None:
    """In each round, each triangle takes its lowest candidate that lies close to it and at a low angle."""
    vertices, corners, neighbours = tin.vertices, tin.corners, tin.neighbours
    triangle_of = np.full(len(xs), -1, np.int32)  # where each point was last found
    best_point, distances = np.full(len(corners), -1, np.int32), np.empty(len(xs))
    old_vertices = 0  # a triangle that has not changed since the last round would refuse the same points
    while True:
        triangle = 0
        for point in range(len(xs)):
            last = triangle_of[point]
            if is_in_tin[point] or (last >= 0 and tin.changed[last] <= old_vertices):
                continue
            x, y = in_ticks(tin, xs[point], ys[point])
            triangle = locate(vertices, corners, neighbours, x, y, triangle if last < 0 else last)
            triangle_of[point] = triangle
            a, b, c = corners[triangle, 0], corners[triangle, 1], corners[triangle, 2]
            level = height_in(vertices, a, b, c, x, y)
            height = zs[point] - level
            if height > _FAR_ABOVE * max_distance:
                continue
            east_slope = height_in(vertices, a, b, c, x + XY_TICKS, y) - level
            north_slope = height_in(vertices, a, b, c, x, y + XY_TICKS) - level
            distance = height / math.sqrt(1 + min(east_slope**2 + north_slope**2, _MAX_SQUARED_SLOPE))
            nearest_squared = np.inf  # the angle is largest at the nearest corner
            for corner in (a, b, c):
                squared = (vertices[corner, X] - x) ** 2 + (vertices[corner, Y] - y) ** 2
                nearest_squared = min(nearest_squared, squared)
            distances[point] = distance
            is_close = (
                distance <= max_distance and distance <= max_sine * math.sqrt(nearest_squared) / XY_TICKS
            )
            if is_close and (best_point[triangle] < 0 or distance < distances[best_point[triangle]]):
                best_point[triangle] = point
        in_use = best_point[: tin.counts[TRIANGLES]]
        chosen = np.sort(in_use[in_use >= 0])
        if not len(chosen):
            return
        in_use[:] = -1
        is_in_tin[chosen] = True
        old_vertices = tin.counts[VERTICES]
        insert(tin, xs[chosen], ys[chosen], zs[chosen])
