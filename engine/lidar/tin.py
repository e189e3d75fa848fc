"""A Delaunay triangulation that grows a point at a time, by edge flips (Lawson 1977).

Densification needs that, and Qhull's is not made for it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.kernels import kernel
from .points import XY_TICKS

FRAME_VERTICES = 4  # the first vertices lie far outside, so that every point falls in some triangle
_FRAME_MARGIN = 500  # metres
X, Y, Z = range(3)  # a vertex's coordinates
VERTICES, TRIANGLES = range(2)  # in `Tin.counts`

_STRIP = 4  # metres: the width of the strips in `walking_order`
# In bits: a sort key holds the strip, the ticks along it and the ticks across it.
_STRIP_SHIFT, _ALONG_SHIFT = 44, 14
# By the edges that a place lies beyond, as bits, and by a random bit: the corner opposite the edge to cross.
_EXITS = np.array([0, 0, 0, 0, 1, 1, 0, 1, 2, 2, 0, 2, 1, 2, 0, 1], np.uint8)
_HINT_SHIFT = 12  # from ticks to cells of about 2 m
_HINT_MASK = 255  # hints repeat after this many cells


class Tin(NamedTuple):
    """Only arrays and numbers, so that kernels can take it and change it."""

    vertices: np.ndarray  # x and y in whole ticks from the origin, which makes orientation tests exact; z
    corners: np.ndarray  # each triangle's vertices, anticlockwise
    neighbours: np.ndarray  # the triangle opposite each corner, or -1
    changed: np.ndarray  # how many vertices there were when a triangle last changed
    counts: np.ndarray  # of the vertices and the triangles in use
    origin: tuple[float, float]
    pending: np.ndarray  # working space for `insert`: triangles that may need a flip


def empty_tin(x: np.ndarray, y: np.ndarray, capacity: int) -> Tin:
    """For up to `capacity` points around these places."""
    origin = float(np.floor((x.min() + x.max()) / 2)), float(np.floor((y.min() + y.max()) / 2))
    half_side = np.ceil(max(np.ptp(x), np.ptp(y)) + _FRAME_MARGIN) * XY_TICKS
    vertices = np.zeros((capacity + FRAME_VERTICES, 3))
    vertices[:FRAME_VERTICES, :2] = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half_side
    corners, neighbours = np.empty((2, 2 * capacity + 2, 3), np.int32)
    corners[:2], neighbours[:2] = [[0, 1, 2], [0, 2, 3]], [[-1, 1, -1], [-1, -1, 0]]
    changed = np.full(len(corners), FRAME_VERTICES, np.int32)
    counts = np.array([FRAME_VERTICES, 2], np.int64)
    return Tin(vertices, corners, neighbours, changed, counts, origin, np.empty(capacity + 8, np.int32))


def walking_order(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """To and fro in strips, so that each point is found a few triangles from the last."""
    strips = np.floor(y / _STRIP)
    along = np.round((x - x.min()) * XY_TICKS).astype(np.int64)
    along = np.where(strips % 2, along.max() - along, along)
    across = np.round((y - _STRIP * strips) * XY_TICKS).astype(np.int64)
    numbers = (strips - strips.min()).astype(np.int64)
    return np.argsort((numbers << _STRIP_SHIFT) + (along << _ALONG_SHIFT) + across)


@kernel
def in_ticks(origin: tuple[float, float], x: float, y: float) -> tuple[float, float]:
    return np.rint((x - origin[X]) * XY_TICKS), np.rint((y - origin[Y]) * XY_TICKS)


@kernel
def signed_area(vertices: np.ndarray, start: int, end: int, x: float, y: float) -> float:
    """Twice the area of the triangle with that edge and place: positive if the place is to its left."""
    start_x, start_y = vertices[start, X] - x, vertices[start, Y] - y
    end_x, end_y = vertices[end, X] - x, vertices[end, Y] - y
    return start_x * end_y - start_y * end_x


@kernel
def locate(
    vertices: np.ndarray, corners: np.ndarray, neighbours: np.ndarray, x: float, y: float, triangle: int
) -> int:
    """The triangle under a place given in ticks, found by walking towards it from `triangle`."""
    turn = 0
    while True:
        at = np.uint32(triangle)  # unsigned indices spare numba's checks for negative ones
        a, b, c = np.uint32(corners[at, 0]), np.uint32(corners[at, 1]), np.uint32(corners[at, 2])
        ax, ay = vertices[a, X] - x, vertices[a, Y] - y
        bx, by = vertices[b, X] - x, vertices[b, Y] - y
        cx, cy = vertices[c, X] - x, vertices[c, Y] - y
        beyond = (bx * cy < by * cx) | (cx * ay < cy * ax) << 1 | (ax * by < ay * bx) << 2
        if not beyond:
            return triangle
        turn = (turn * 1103515245 + 12345) & 0x7FFFFFFF  # a walk that always chose alike could circle
        following = neighbours[at, _EXITS[np.uint32(beyond << 1 | turn >> 30)]]
        if following < 0:
            return triangle
        triangle = following


@kernel
def height_in(vertices: np.ndarray, a: int, b: int, c: int, x: float, y: float) -> float:
    """On the plane through three vertices, by barycentric weights."""
    weight_a = signed_area(vertices, b, c, x, y)
    weight_b = signed_area(vertices, c, a, x, y)
    weight_c = signed_area(vertices, a, b, x, y)
    total = weight_a * vertices[a, Z] + weight_b * vertices[b, Z] + weight_c * vertices[c, Z]
    return total / (weight_a + weight_b + weight_c)


@kernel
def _should_flip(vertices: np.ndarray, new: int, b: int, apex: int, c: int) -> bool:
    """Whether the new vertex lies in the circle through the triangle beyond its edge from b to c."""
    x, y = vertices[new, X], vertices[new, Y]
    bx, by = vertices[b, X] - x, vertices[b, Y] - y
    cx, cy = vertices[c, X] - x, vertices[c, Y] - y
    ax, ay = vertices[apex, X] - x, vertices[apex, Y] - y
    at_b, at_apex, at_c = ax * cy - ay * cx, cx * by - cy * bx, bx * ay - by * ax
    is_convex = at_b > 0 and at_c > 0  # exact, so rounding in the sum cannot fold the surface
    return (
        is_convex
        and (bx * bx + by * by) * at_b + (ax * ax + ay * ay) * at_apex + (cx * cx + cy * cy) * at_c > 0
    )


@kernel
def _corner_facing(neighbours: np.ndarray, triangle: int, neighbour: int) -> int:
    if neighbours[triangle, 0] == neighbour:
        return 0
    return 1 if neighbours[triangle, 1] == neighbour else 2


@kernel
def _relink(neighbours: np.ndarray, triangle: int, old: int, new: int) -> None:
    if triangle >= 0:
        neighbours[triangle, _corner_facing(neighbours, triangle, old)] = new


@kernel
def _put(rows: np.ndarray, row: int, first: int, second: int, third: int) -> None:
    rows[row, 0], rows[row, 1], rows[row, 2] = first, second, third


def insert(tin: Tin, xs: np.ndarray, ys: np.ndarray, zs: np.ndarray) -> None:
    """For points in an order in which each is near the last."""
    insert_near(tin, xs, ys, zs, np.full(len(xs), -1, np.int32))


@kernel
def insert_near(tin: Tin, xs: np.ndarray, ys: np.ndarray, zs: np.ndarray, hints: np.ndarray) -> None:
    """Splits the triangle under each point, and flips edges around it. A second point at one place is ignored.

    Each is sought from its hint, a triangle near it; or, for -1, from the last point.
    """
    vertices, corners, neighbours = tin.vertices, tin.corners, tin.neighbours
    changed, counts, pending = tin.changed, tin.counts, tin.pending
    one = 0
    for point in range(len(xs)):
        x, y = in_ticks(tin.origin, xs[point], ys[point])
        one = locate(vertices, corners, neighbours, x, y, one if hints[point] < 0 else hints[point])
        a, b, c = corners[one, 0], corners[one, 1], corners[one, 2]
        area_a = signed_area(vertices, b, c, x, y)
        area_b = signed_area(vertices, c, a, x, y)
        area_c = signed_area(vertices, a, b, x, y)
        is_on_vertex = (area_a > 0) + (area_b > 0) + (area_c > 0) < 2
        is_outside = min(area_a, area_b, area_c) < 0
        if is_on_vertex or is_outside:
            continue
        # Triangle `one` becomes `one`, `two` and `three`.
        new, two, three = counts[VERTICES], counts[TRIANGLES], counts[TRIANGLES] + 1
        counts[VERTICES] += 1
        counts[TRIANGLES] += 2
        vertices[new, X], vertices[new, Y], vertices[new, Z] = x, y, zs[point]
        beyond_a, beyond_b, beyond_c = neighbours[one, 0], neighbours[one, 1], neighbours[one, 2]
        for triangle, start, end, beyond, after, before in (
            (np.int64(one), b, c, beyond_a, two, three),
            (two, c, a, beyond_b, three, np.int64(one)),
            (three, a, b, beyond_c, np.int64(one), two),
        ):
            _put(corners, triangle, new, start, end)
            _put(neighbours, triangle, beyond, after, before)
            _relink(neighbours, beyond, one, triangle)
        pending[0], pending[1], pending[2] = one, two, three
        waiting = 3
        while waiting:  # each of these has the new vertex first
            waiting -= 1
            near = pending[waiting]
            far = neighbours[near, 0]
            changed[near] = new + 1
            if far < 0:
                continue
            at = _corner_facing(neighbours, far, near)
            b, c, apex = corners[near, 1], corners[near, 2], corners[far, at]
            if _should_flip(vertices, new, b, apex, c):
                after = neighbours[near, 1]
                beyond_b, beyond_c = neighbours[far, (at + 1) % 3], neighbours[far, (at + 2) % 3]
                _put(corners, near, new, b, apex)
                _put(corners, far, new, apex, c)
                _put(neighbours, near, beyond_b, far, neighbours[near, 2])
                _put(neighbours, far, beyond_c, after, near)
                _relink(neighbours, beyond_b, far, near)
                _relink(neighbours, after, near, far)
                pending[waiting], pending[waiting + 1] = near, far
                waiting += 2


@kernel
def heights_at(tin: Tin, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """NaN outside the points' outline."""
    vertices, corners, neighbours = tin.vertices, tin.corners, tin.neighbours
    heights, triangle = np.empty(len(xs)), 0
    # The last triangle found in each cell keeps the walks short, for points in any order.
    hints = np.zeros((_HINT_MASK + 1, _HINT_MASK + 1), np.int32)
    for point in range(len(xs)):
        x, y = in_ticks(tin.origin, xs[point], ys[point])
        row, col = int(y) >> _HINT_SHIFT & _HINT_MASK, int(x) >> _HINT_SHIFT & _HINT_MASK
        triangle = hints[row, col] = locate(vertices, corners, neighbours, x, y, hints[row, col] or triangle)
        a, b, c = corners[triangle, 0], corners[triangle, 1], corners[triangle, 2]
        heights[point] = height_in(vertices, a, b, c, x, y) if min(a, b, c) >= FRAME_VERTICES else np.nan
    return heights
