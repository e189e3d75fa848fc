"""Ground that lies in several stands, and must be counted once.

Stands mostly just touch. Telling so from their edges is far faster than having GEOS intersect each pair.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..geo import shapes
from ..raster.polygons import Polygons
from ..runtime import feedback
from ..runtime.kernels import kernel

_SLIVER = 1e-9  # of a polygon's area: what rounding leaves along a shared border; our own choice


def without_overlaps(polygons: Polygons) -> dict[int, Any]:
    """What is left of the polygons that overlap others. Shared ground goes to the smallest, or else the first."""
    geometries, paths = polygons.geometries, polygons.paths()
    areas = [geometry.GetArea() for geometry in geometries]
    order = np.flatnonzero(np.isfinite(polygons.boxes).all(axis=1))
    order = order[polygons.boxes[order, 0].argsort()]
    pairs = order[np.array(_overlapping_boxes(polygons.boxes[order]), np.int64).reshape(-1, 2)]
    winners = defaultdict(list)
    for first, second in pairs.tolist():
        (_, smaller), (area, larger) = sorted([(areas[first], first), (areas[second], second)])
        if shared_area(paths[first], paths[second]) > _SLIVER * area:
            winners[larger].append(shapes.polygonal(geometries[smaller]))
        feedback.check_cancelled()
    remains = {}
    for done, row in enumerate(sorted(winners)):
        remains[row] = geometries[row].Difference(shapes.union(winners[row]))
        feedback.progress(done / len(winners))
    return remains


@kernel
def _overlapping_boxes(boxes: np.ndarray) -> list[int]:
    """The pairs that share some area, one after another, of boxes that are sorted from the west."""
    pairs = []
    for first in range(len(boxes)):
        for second in range(first + 1, len(boxes)):
            if boxes[second, 0] >= boxes[first, 2]:
                break
            if boxes[second, 1] < boxes[first, 3] and boxes[first, 1] < boxes[second, 3]:
                pairs.append(first)
                pairs.append(second)
    return pairs


@kernel
def shared_area(first: np.ndarray, second: np.ndarray) -> float:
    """Of two polygons, given as `shapes.outline`s.

    A polygon is the signed sum of the trapezoids under its edges, so two share the signed sum of what their
    trapezoids share.
    """
    west = max(first[:, 0].min(), second[:, 0].min())
    east = min(first[:, 0].max(), second[:, 0].max())
    ones, others = _edges(first, west, east, first[0, 1]), _edges(second, west, east, first[0, 1])
    area, done, others_done = 0.0, 0, 0
    while done < len(ones) and others_done < len(others):
        if others[others_done, 0] < ones[done, 0]:
            ones, others, done, others_done = others, ones, others_done, done
        one = ones[done]  # the westernmost edge that is left
        for index in range(others_done, len(others)):
            other = others[index]
            if other[0] >= one[1]:
                break
            area += one[4] * other[4] * _area_under_both(one, other, other[0], min(one[1], other[1]))
        done += 1
    return area


@kernel
def _edges(path: np.ndarray, west: float, east: float, level: float) -> np.ndarray:
    """Those between west and east, from the west. Each is its two x's, their y's, and its direction."""
    edges, count = np.empty((len(path), 5)), 0
    for start in range(len(path) - 1):
        left, right = (start, start + 1) if path[start, 0] < path[start + 1, 0] else (start + 1, start)
        if max(path[left, 0], west) < min(path[right, 0], east):
            edges[count, 0], edges[count, 1] = path[left, 0] - west, path[right, 0] - west
            edges[count, 2], edges[count, 3] = path[left, 1] - level, path[right, 1] - level
            edges[count, 4] = right - left
            count += 1
    return edges[np.argsort(edges[:count, 0])]


@kernel
def _area_under_both(one: np.ndarray, other: np.ndarray, start: float, end: float) -> float:
    """The lower of two lines is their mean, less half of the gap between them."""
    starts, ends = (_height(one, start), _height(other, start)), (_height(one, end), _height(other, end))
    before, after = starts[0] - starts[1], ends[0] - ends[1]
    gap = (abs(before) + abs(after)) / 2
    if before * after < 0:  # they cross
        gap = (before * before + after * after) / (4 * gap)
    return (end - start) * ((starts[0] + starts[1] + ends[0] + ends[1]) / 4 - gap / 2)


@kernel
def _height(edge: np.ndarray, x: float) -> float:
    return edge[2] + (edge[3] - edge[2]) * (x - edge[0]) / (edge[1] - edge[0])
