"""Ground that lies in several stands, and must be counted once. Stands mostly just touch."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from ..geo import shapes
from ..geo.overlay import overlapping_boxes, shared_areas
from ..geo.polygon_array import PolygonArray
from ..runtime import feedback

_SLIVER = 1e-9  # of a polygon's area: what rounding leaves along a shared border; our own choice


def without_overlaps(polygons: PolygonArray) -> dict[int, Any]:
    """What is left of the polygons that overlap others. Shared ground goes to the smallest, or else the first."""
    areas, pairs = polygons.areas, overlapping_boxes(polygons.boxes)
    pairs = pairs[shared_areas(polygons, pairs) > _SLIVER * areas[pairs].max(axis=1)]
    winners = defaultdict(list)
    for first, second in pairs.tolist():
        smaller, larger = (second, first) if areas[second] < areas[first] else (first, second)
        winners[larger].append(smaller)
    remains = {}
    for done, row in enumerate(sorted(winners)):
        taken = shapes.union([polygons.geometry(winner) for winner in winners[row]])
        remains[row] = polygons.geometry(row).Difference(taken)
        feedback.progress(done / len(winners))
    return remains
