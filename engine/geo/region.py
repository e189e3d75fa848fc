"""The ground that a set of polygons covers, for clipping many others to it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from . import shapes
from .coordinates import Bounds, bounds_of
from .overlay import overlapping_boxes, shared_areas
from .polygon_array import PolygonArray

# All of these are our own choices.
_MAX_BYTES = 4000  # of WKB in one piece, or some 250 vertices: an intersection's time grows with them
_MAX_DEPTH = 16  # halving does not simplify a heap of overlapping polygons
_SLIVER = 1e-8  # of a polygon's area: what rounding leaves along a shared border


class Region:
    """Valid polygons, which may overlap. They are halved into simple pieces only where something is clipped."""

    def __init__(self, polygons: Sequence[Any]) -> None:
        self._polygons = [polygon for polygon in polygons if not polygon.IsEmpty()]

    @cached_property
    def _root(self) -> _Node:
        return _Node(self._polygons, 0)

    def sides_of(self, others: PolygonArray) -> tuple[np.ndarray, np.ndarray]:
        """Which lie wholly in one of the region's polygons, and which wholly outside all. The rest need `clip`."""
        both = others.joined(PolygonArray.of(self._polygons))
        pairs = overlapping_boxes(both.boxes)
        pairs = pairs[(pairs[:, 0] < len(others)) & (pairs[:, 1] >= len(others))]
        most = np.zeros(len(others))
        np.maximum.at(most, pairs[:, 0], shared_areas(both, pairs))
        return most > (1 - _SLIVER) * others.areas, most <= _SLIVER * others.areas

    def clip(self, polygon: Any) -> list[Any]:
        """Pieces that do not overlap; the polygon itself if it lies wholly inside."""
        pieces = self._root.clip(polygon, shapes.envelope(polygon))
        is_whole = sum(piece.GetArea() for piece in pieces) >= (1 - _SLIVER) * polygon.GetArea()
        return [polygon] if is_whole else pieces


class _Node:
    def __init__(self, polygons: list[Any], depth: int) -> None:
        self._polygons, self._depth = polygons, depth
        self._boxes = [shapes.envelope(polygon) for polygon in polygons]
        self._bounds = bounds_of(np.array(self._boxes))
        self._is_leaf = depth == _MAX_DEPTH or sum(polygon.WkbSize() for polygon in polygons) <= _MAX_BYTES

    @cached_property
    def _union(self) -> Any:
        return shapes.union(self._polygons)

    @cached_property
    def _halves(self) -> list[_Node]:
        west, south, east, north = self._bounds
        x, y = (west + east) / 2, (south + north) / 2
        halves = [(west, south, x, north), (x, south, east, north)]
        if east - west < north - south:
            halves = [(west, south, east, y), (west, y, east, north)]
        nodes = []
        for half in halves:
            near = [(one, box) for one, box in zip(self._polygons, self._boxes) if _overlap(box, half)]
            cropped = [_cropped(one, box, half) for one, box in near]
            nodes.append(_Node([one for one in cropped if not one.IsEmpty()], self._depth + 1))
        return nodes

    def clip(self, polygon: Any, box: Bounds) -> list[Any]:
        if not _overlap(box, self._bounds):
            return []
        if self._is_leaf:
            piece = shapes.polygonal(polygon.Intersection(self._union))
            return (
                [piece] if piece.GetArea() > _SLIVER * min(polygon.GetArea(), self._union.GetArea()) else []
            )
        if polygon.WkbSize() > _MAX_BYTES:
            polygon = _cropped(polygon, box, self._bounds)
            box = shapes.envelope(polygon)
        return [piece for half in self._halves for piece in half.clip(polygon, box)]


def _overlap(first: Bounds, second: Bounds) -> bool:
    west, south, east, north = first
    left, bottom, right, top = second
    return west < right and left < east and south < top and bottom < north


def _cropped(polygon: Any, box: Bounds, bounds: Bounds) -> Any:
    west, south, east, north = box
    left, bottom, right, top = bounds
    if left <= west and east <= right and bottom <= south and north <= top:
        return polygon
    return shapes.polygonal(polygon.Intersection(shapes.rectangle(bounds)))
