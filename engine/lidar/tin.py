"""A Delaunay triangulation that grows a point at a time. Densification needs that, and Qhull's is not made for it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.kernels import kernel
from .store import XY_TICKS

FRAME = 4  # the first vertices lie far outside, so that every point falls in some triangle


class Tin(NamedTuple):
    vertices: np.ndarray  # x and y in whole ticks from the origin, which makes orientation tests exact; z
    corners: np.ndarray  # anticlockwise
    across: np.ndarray  # the triangle opposite each corner
    changed: np.ndarray  # how many vertices there were when a triangle last changed
    size: np.ndarray  # vertices and triangles in use
    origin: np.ndarray
    pending: np.ndarray


def empty_tin(x: np.ndarray, y: np.ndarray, room: int) -> Tin:
    """For up to `room` points around these places."""
    origin = np.floor([(x.min() + x.max()) / 2, (y.min() + y.max()) / 2])
    reach = np.ceil(max(np.ptp(x), np.ptp(y)) + 500) * XY_TICKS
    vertices = np.zeros((room + FRAME, 3))
    vertices[:FRAME, :2] = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * reach
    corners, across = np.empty((2, 2 * room + 2, 3), np.int32)
    corners[:2], across[:2] = [[0, 1, 2], [0, 2, 3]], [[-1, 1, -1], [-1, -1, 0]]
    changed = np.full(len(corners), FRAME, np.int32)
    size = np.array([FRAME, 2], np.int64)
    return Tin(vertices, corners, across, changed, size, origin, np.empty(room + 8, np.int32))


def walking_order(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """To and fro in strips, so that each point is found a few triangles from the last."""
    strips = np.floor(y / 4)
    along = np.round((x - x.min()) * XY_TICKS).astype(np.int64)
    along = np.where(strips % 2, along.max() - along, along)
    within = np.round((y - 4 * strips) * XY_TICKS).astype(np.int64)
    return np.argsort(((strips - strips.min()).astype(np.int64) << 44) + (along << 14) + within)


@kernel
def in_ticks(tin: Tin, x: float, y: float) -> tuple[float, float]:
    return np.rint((x - tin.origin[0]) * XY_TICKS), np.rint((y - tin.origin[1]) * XY_TICKS)


@kernel
def side(vertices: np.ndarray, start: int, end: int, x: float, y: float) -> float:
    """Twice the area of the triangle with that edge and place: positive if the place is to its left."""
    return (vertices[start, 0] - x) * (vertices[end, 1] - y) - (vertices[start, 1] - y) * (
        vertices[end, 0] - x
    )


@kernel
def locate(
    vertices: np.ndarray, corners: np.ndarray, across: np.ndarray, x: float, y: float, triangle: int
) -> int:
    first = 0
    while True:
        first = (first * 5 + triangle + 1) % 3  # a walk that always tried the same edge first could circle
        for turn in range(3):
            corner = (first + turn) % 3
            if (
                side(vertices, corners[triangle, (corner + 1) % 3], corners[triangle, (corner + 2) % 3], x, y)
                < 0
            ):
                break
        else:
            return triangle
        if across[triangle, corner] < 0:
            return triangle
        triangle = across[triangle, corner]


@kernel
def height_in(vertices: np.ndarray, a: int, b: int, c: int, x: float, y: float) -> float:
    first, second, third = side(vertices, b, c, x, y), side(vertices, c, a, x, y), side(vertices, a, b, x, y)
    return (first * vertices[a, 2] + second * vertices[b, 2] + third * vertices[c, 2]) / (
        first + second + third
    )


@kernel
def _should_flip(vertices: np.ndarray, new: int, b: int, apex: int, c: int) -> bool:
    """Whether the new vertex lies in the circle through the triangle beyond its edge from b to c."""
    x, y = vertices[new, 0], vertices[new, 1]
    bx, by, cx, cy = vertices[b, 0] - x, vertices[b, 1] - y, vertices[c, 0] - x, vertices[c, 1] - y
    ax, ay = vertices[apex, 0] - x, vertices[apex, 1] - y
    at_b, at_apex, at_c = ax * cy - ay * cx, cx * by - cy * bx, bx * ay - by * ax
    is_convex = at_b > 0 and at_c > 0  # exact, so rounding in the sum cannot fold the surface
    return (
        is_convex
        and (bx * bx + by * by) * at_b + (ax * ax + ay * ay) * at_apex + (cx * cx + cy * cy) * at_c > 0
    )


@kernel
def _relink(across: np.ndarray, triangle: int, old: int, new: int) -> None:
    if triangle >= 0:
        across[triangle, 0 if across[triangle, 0] == old else 1 if across[triangle, 1] == old else 2] = new


@kernel
def _put(rows: np.ndarray, row: int, first: int, second: int, third: int) -> None:
    rows[row, 0], rows[row, 1], rows[row, 2] = first, second, third


@kernel
def insert(tin: Tin, xs: np.ndarray, ys: np.ndarray, zs: np.ndarray) -> None:
    """Splits the triangle under each point, and flips edges around it. A second point at one place is ignored."""
    vertices, corners, across, changed, size, _, pending = tin
    one = 0
    for point in range(len(xs)):
        x, y = in_ticks(tin, xs[point], ys[point])
        one = locate(vertices, corners, across, x, y, one)
        a, b, c = corners[one, 0], corners[one, 1], corners[one, 2]
        sides = side(vertices, b, c, x, y), side(vertices, c, a, x, y), side(vertices, a, b, x, y)
        if (sides[0] > 0) + (sides[1] > 0) + (sides[2] > 0) < 2 or min(sides) < 0:
            continue
        new, two, three = size[0], size[1], size[1] + 1
        size[0], size[1] = new + 1, three + 1
        vertices[new, 0], vertices[new, 1], vertices[new, 2] = x, y, zs[point]
        beyond_a, beyond_b, beyond_c = across[one, 0], across[one, 1], across[one, 2]
        for triangle, start, end, beyond, after, before in (
            (np.int64(one), b, c, beyond_a, two, three),
            (two, c, a, beyond_b, three, np.int64(one)),
            (three, a, b, beyond_c, np.int64(one), two),
        ):
            _put(corners, triangle, new, start, end)
            _put(across, triangle, beyond, after, before)
            _relink(across, beyond, one, triangle)
        pending[0], pending[1], pending[2], waiting = one, two, three, 3
        while waiting:  # each of these has the new vertex first
            waiting -= 1
            near = pending[waiting]
            far, changed[near] = across[near, 0], new + 1
            if far < 0:
                continue
            at = 0 if across[far, 0] == near else 1 if across[far, 1] == near else 2
            b, c, apex = corners[near, 1], corners[near, 2], corners[far, at]
            if _should_flip(vertices, new, b, apex, c):
                after, beyond_b, beyond_c = (
                    across[near, 1],
                    across[far, (at + 1) % 3],
                    across[far, (at + 2) % 3],
                )
                _put(corners, near, new, b, apex)
                _put(corners, far, new, apex, c)
                _put(across, near, beyond_b, far, across[near, 2])
                _put(across, far, beyond_c, after, near)
                _relink(across, beyond_b, far, near)
                _relink(across, after, near, far)
                pending[waiting], pending[waiting + 1] = near, far
                waiting += 2


@kernel
def heights_at(tin: Tin, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """NaN outside the points' outline."""
    vertices, corners, across = tin.vertices, tin.corners, tin.across
    heights, triangle = np.empty(len(xs)), 0
    hints = np.zeros(
        (128, 128), np.int32
    )  # the last triangle found in each 2 m cell, for points in any order
    for point in range(len(xs)):
        x, y = in_ticks(tin, xs[point], ys[point])
        row, col = int(y // (2 * XY_TICKS)) & 127, int(x // (2 * XY_TICKS)) & 127
        triangle = hints[row, col] = locate(vertices, corners, across, x, y, hints[row, col] or triangle)
        a, b, c = corners[triangle, 0], corners[triangle, 1], corners[triangle, 2]
        heights[point] = height_in(vertices, a, b, c, x, y) if min(a, b, c) >= FRAME else np.nan
    return heights
