"""Ground points, by progressive TIN densification (Axelsson 2000).

The lowest point of each large cell seeds a TIN, which then takes in the points that lie close to it. Unlike in the
paper, a point below the TIN is always close enough: `outliers` has removed the false ones. The constants are our own.
"""

from __future__ import annotations

import math

import numpy as np

from ...common.cloud_inputs import Densification
from ..runtime.kernels import inlined_kernel, kernel
from .points import XY_TICKS, Points
from .terrain import border_points, cells_of, lowest_and_cells, lowest_per_cell
from .tin import (
    FRAME_VERTICES,
    VERTICES,
    Tin,
    X,
    Y,
    Z,
    empty_tin,
    heights_at,
    in_ticks,
    insert,
    insert_near,
    locate,
)

_CANDIDATE_CELL = 1.0  # metres: only each such cell's lowest point can join the TIN
_MAX_STEP = 2.5  # metres above a neighbouring candidate; any higher is in a crown, and is not worth trying
_MAX_WALK = 5  # cells from the last candidate, within which its triangle is the best place to start looking
_GROUND_TOLERANCE = 0.1  # metres above and below the finished TIN, for the ground's own scatter
_MIN_SEED_CELL_SHARE = 0.25  # of the candidates in the fullest cell
_MAX_SQUARED_SLOPE = (
    1.0  # a triangle steeper than 45° counts as 45°, or a near-vertical one would take in trees
)
_MAX_RISE = 1.5  # metres that the ground rises within a candidate's cell: 45° along its diagonal


def find_ground(points: Points, is_noise: np.ndarray, settings: Densification) -> np.ndarray:
    """Whether each point is ground."""
    z = points.metres("z")
    z[is_noise] = np.inf
    numbers, cells = lowest_and_cells(points, z, _CANDIDATE_CELL)
    is_ground = np.zeros(len(points), bool)
    if not len(numbers):
        return is_ground
    candidates = points.take(numbers)
    places = candidates.x, candidates.y, candidates.metres("z")
    is_in_tin = np.zeros(len(candidates), bool)
    is_in_tin[_seeds(candidates, settings.seed_cell)] = True
    max_sine = math.sin(math.radians(settings.max_angle))
    is_tried = ~_is_overhang(*cells_of(candidates, _CANDIDATE_CELL), places[Z])
    seeds = np.array([along[is_in_tin] for along in places])
    border = border_points(seeds, points.bounds)
    tin = empty_tin(border[X], border[Y], len(candidates) + border.shape[1])
    insert(tin, *np.ascontiguousarray(np.hstack([border, seeds])))
    triangle_of = np.full(len(candidates), -1, np.int32)  # where each was last found

    def densify() -> None:
        waiting = np.flatnonzero(is_tried & ~is_in_tin).astype(np.uint32)
        _densify(tin, *places, waiting, triangle_of, is_in_tin, max_sine, settings.max_distance)

    densify()
    # The border is only as good as the ground that it extrapolates, so it is levelled again from this result.
    inner = FRAME_VERTICES + border.shape[1]  # the first vertex that is not on it
    known = np.array([along[is_in_tin] for along in places])
    tin.vertices[FRAME_VERTICES:inner, Z] = border_points(known, points.bounds)[Z]
    densify()
    # Most points are too far above their cell's lowest to need looking up.
    near = np.flatnonzero(z <= np.where(is_tried, places[Z] + _MAX_RISE, -np.inf)[cells])
    is_ground[near] = np.abs(z[near] - heights_at(tin, points.x[near], points.y[near])) <= _GROUND_TOLERANCE
    return is_ground


def _seeds(candidates: Points, cell_size: float) -> np.ndarray:
    """Each cell's lowest. A sliver of a cell at the cloud's edge may hold no ground, so it gives none."""
    seeds = lowest_per_cell(candidates, candidates.records["z"], cell_size)
    cols, rows = cells_of(candidates, cell_size)
    _, cells, counts = np.unique(rows * (cols.max() + 1) + cols, return_inverse=True, return_counts=True)
    return seeds[counts[cells[seeds]] >= _MIN_SEED_CELL_SHARE * counts.max()]


@kernel
def _is_overhang(cols: np.ndarray, rows: np.ndarray, z: np.ndarray) -> np.ndarray:
    levels = np.full((rows.max() + 3, cols.max() + 3), np.inf)
    for point in range(len(z)):
        levels[rows[point] + 1, cols[point] + 1] = z[point]
    is_overhang = np.zeros(len(z), np.bool_)
    for point in range(len(z)):
        for row in range(rows[point], rows[point] + 3):
            for col in range(cols[point], cols[point] + 3):
                is_overhang[point] |= levels[row, col] < z[point] - _MAX_STEP
    return is_overhang


@kernel
def _densify(
    tin: Tin,
    xs: np.ndarray,
    ys: np.ndarray,
    zs: np.ndarray,
    waiting: np.ndarray,
    triangle_of: np.ndarray,
    is_in_tin: np.ndarray,
    max_sine: float,
    max_distance: float,
) -> None:
    """In each round, each triangle takes its lowest candidate that lies close to it and at a low angle."""
    vertices, corners, neighbours = tin.vertices, tin.corners, tin.neighbours
    changed, origin = tin.changed, tin.origin
    best_point, distances = np.full(len(corners), -1, np.int32), np.empty(len(xs))
    due, due_count, triangle = waiting.copy(), len(waiting), 0
    while True:
        previous = -len(xs)
        for point in due[:due_count]:
            x, y = in_ticks(origin, xs[point], ys[point])
            if point > previous + _MAX_WALK and triangle_of[point] >= 0:
                triangle = triangle_of[point]
            triangle = locate(vertices, corners, neighbours, x, y, triangle)
            triangle_of[point], previous = triangle, point
            distance = _distance_if_close(
                vertices, corners, triangle, x, y, zs[point], max_sine, max_distance
            )
            distances[point] = distance
            if distance < np.inf and (best_point[triangle] < 0 or distance < distances[best_point[triangle]]):
                best_point[triangle] = point
        tried = due[:due_count]
        chosen = tried[best_point[triangle_of[tried]] == tried]
        if not len(chosen):
            return
        best_point[triangle_of[chosen]], is_in_tin[chosen] = -1, True
        old_vertices = tin.counts[VERTICES]
        insert_near(tin, xs[chosen], ys[chosen], zs[chosen], triangle_of[chosen])
        due_count = 0
        for point in waiting:  # a triangle that has not changed would refuse the same points; branch-free
            due[due_count] = point
            due_count += (changed[np.uint32(triangle_of[point])] > old_vertices) & ~is_in_tin[point]


@inlined_kernel
def _distance_if_close(
    vertices: np.ndarray,
    corners: np.ndarray,
    triangle: int,
    x: float,
    y: float,
    z: float,
    max_sine: float,
    max_distance: float,
) -> float:
    """From a point in ticks to its triangle's plane, negative below it; infinite if too far or too steep."""
    at = np.uint32(triangle)
    a, b, c = np.uint32(corners[at, 0]), np.uint32(corners[at, 1]), np.uint32(corners[at, 2])
    ax, ay, az = vertices[a, X] - x, vertices[a, Y] - y, vertices[a, Z] - z
    bx, by, bz = vertices[b, X] - x, vertices[b, Y] - y, vertices[b, Z] - z
    cx, cy, cz = vertices[c, X] - x, vertices[c, Y] - y, vertices[c, Z] - z
    weight_a, weight_b, weight_c = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
    per_area = 1 / (weight_a + weight_b + weight_c)
    height = -(weight_a * az + weight_b * bz + weight_c * cz) * per_area
    east_slope = (az * (by - cy) + bz * (cy - ay) + cz * (ay - by)) * per_area * XY_TICKS
    north_slope = (az * (cx - bx) + bz * (ax - cx) + cz * (bx - ax)) * per_area * XY_TICKS
    distance = height / math.sqrt(1 + min(east_slope**2 + north_slope**2, _MAX_SQUARED_SLOPE))
    nearest = math.sqrt(
        min(ax**2 + ay**2, bx**2 + by**2, cx**2 + cy**2)
    )  # the angle is largest at that corner
    return distance if distance <= min(max_distance, max_sine / XY_TICKS * nearest) else np.inf
