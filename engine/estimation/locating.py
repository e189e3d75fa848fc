"""Finds the stand of each plot, without a call to OGR for each."""

from __future__ import annotations

import numpy as np

from ..geo.polygon_array import PolygonArray
from ..runtime.kernels import kernel


def stands_at(points: np.ndarray, polygons: PolygonArray) -> np.ndarray:
    """The smallest polygon that holds each point, or -1."""
    order = np.argsort(points[:, 0])
    stands = np.empty(len(points), np.int64)
    stands[order] = _smallest_holding(
        points[order],
        polygons.points,
        polygons.ring_starts,
        polygons.first_rings,
        polygons.boxes,
        polygons.areas,
    )
    return stands


@kernel
def _smallest_holding(
    points: np.ndarray,
    vertices: np.ndarray,
    ring_starts: np.ndarray,
    first_rings: np.ndarray,
    boxes: np.ndarray,
    areas: np.ndarray,
) -> np.ndarray:
    """For points in order from the west."""
    stands, eastings = np.full(len(points), -1), points[:, 0].copy()
    for stand in range(len(boxes)):
        west, south, east, north = boxes[stand]
        rings = ring_starts[first_rings[stand] : first_rings[stand + 1] + 1]
        for point in range(np.searchsorted(eastings, west), len(points)):
            x, y = points[point]
            if not x <= east:
                break
            is_smaller = stands[point] < 0 or areas[stand] < areas[stands[point]]
            if south <= y <= north and is_smaller and _is_inside(x, y, vertices, rings):
                stands[point] = stand
    return stands


@kernel
def _is_inside(x: float, y: float, vertices: np.ndarray, ring_starts: np.ndarray) -> bool:
    """By the number of edges to the east. A point on the border is inside."""
    is_inside = False
    for ring in range(len(ring_starts) - 1):
        for edge in range(ring_starts[ring], ring_starts[ring + 1] - 1):
            y0, y1 = vertices[edge, 1] - y, vertices[edge + 1, 1] - y
            if y0 * y1 <= 0:
                x0, x1 = vertices[edge, 0] - x, vertices[edge + 1, 0] - x
                turn = x0 * y1 - x1 * y0
                if turn == 0 and x0 * x1 <= 0:
                    return True
                if (y0 > 0) != (y1 > 0) and (turn > 0) == (y1 > y0):
                    is_inside = not is_inside
    return is_inside
