"""The areas that polygons share, from their edges alone. It is far faster than having GEOS intersect each pair.

A polygon is the signed sum of the trapezoids under its edges, so two share the signed sum of what their trapezoids
share.
"""

from __future__ import annotations

import numpy as np

from ..runtime import feedback
from ..runtime.kernels import kernel
from ..runtime.threads import in_threads
from .coordinates import bounds_of
from .polygon_array import PolygonArray

# Our own choices. A polygon with more of both has its neighbours halved, so that time does not go by their product.
_MAX_EDGES, _MAX_NEIGHBOURS = 256, 32
_BATCH = 4096  # pairs for one thread


def shared_areas(polygons: PolygonArray, pairs: np.ndarray) -> np.ndarray:
    """For pairs of rows, shaped (pair, 2), in the CRS's units."""
    areas = np.zeros(len(pairs))
    if not len(pairs):
        return areas
    starts, boxes = polygons.first_points, polygons.boxes
    edges = np.hstack([polygons.points, np.roll(polygons.points, -1, axis=0)])
    ring_ends = polygons.ring_starts[1:] - 1
    edges[ring_ends, 2:] = edges[ring_ends, :2]  # no edge leads on to the next ring
    sizes = np.diff(starts)
    larger, smaller = np.where((sizes[pairs[:, 0]] >= sizes[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1]).T

    def fill(source: np.ndarray, spans: np.ndarray, chosen: np.ndarray) -> None:
        areas[chosen] = _areas_with(source, spans, edges, starts, boxes, smaller[chosen])

    def fill_batch(chosen: np.ndarray) -> None:
        fill(edges, np.column_stack([starts[larger[chosen]], starts[larger[chosen] + 1]]), chosen)

    def fill_by_halves(own: np.ndarray, chosen: np.ndarray) -> None:
        feedback.check_cancelled()
        near = boxes[smaller[chosen]]
        own = _edges_over(own, np.array(bounds_of(near)))
        if len(own) <= _MAX_EDGES or len(chosen) <= _MAX_NEIGHBOURS:
            fill(own, np.tile([0, len(own)], (len(chosen), 1)).astype(np.int64), chosen)
            return
        centres = near[:, :2] + near[:, 2:]
        for half in np.array_split(chosen[centres[:, np.ptp(centres, axis=0).argmax()].argsort()], 2):
            fill_by_halves(own, half)

    is_complex = (sizes > _MAX_EDGES) & (np.bincount(larger, minlength=len(sizes)) > _MAX_NEIGHBOURS)
    plain = np.flatnonzero(~is_complex[larger])
    list(in_threads(fill_batch, np.array_split(plain, len(plain) // _BATCH + 1), report=False))
    for row in np.flatnonzero(is_complex):
        fill_by_halves(edges[starts[row] : starts[row + 1]], np.flatnonzero(larger == row))
    return areas


def overlapping_boxes(boxes: np.ndarray) -> np.ndarray:
    """The pairs that share some area, shaped (pair, 2), each with its lower row first."""
    order = np.flatnonzero(np.isfinite(boxes).all(axis=1))
    order = order[boxes[order, 0].argsort()]
    return np.sort(order[_swept_pairs(np.ascontiguousarray(boxes[order]))].reshape(-1, 2), axis=1)


@kernel
def _swept_pairs(boxes: np.ndarray) -> np.ndarray:
    """One after another, of boxes that are sorted from the west."""
    pairs = []
    for first in range(len(boxes)):
        for second in range(first + 1, len(boxes)):
            if boxes[second, 0] >= boxes[first, 2]:
                break
            if boxes[second, 1] < boxes[first, 3] and boxes[first, 1] < boxes[second, 3]:
                pairs.append(first)
                pairs.append(second)
    return np.array(pairs, np.int64)


@kernel
def _areas_with(
    source: np.ndarray,
    spans: np.ndarray,
    edges: np.ndarray,
    starts: np.ndarray,
    boxes: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    """What each span of the source's edges shares with the polygon of each row."""
    areas = np.empty(len(rows))
    for pair, row in enumerate(rows):
        near = _edges_over(source[spans[pair, 0] : spans[pair, 1]], boxes[row])
        areas[pair] = _shared_area(near, edges[starts[row] : starts[row + 1]], boxes[row, 1])
    return areas


@kernel
def _edges_over(edges: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Fewer edges with the same trapezoids inside the box: those north of it are joined along its top."""
    west, south, east, north = box[0], box[1], box[2], box[3]
    kept, count, is_on_top = np.empty_like(edges), 0, False
    for edge in range(len(edges)):
        x0, y0, x1, y1 = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        if x0 == x1 or max(x0, x1) <= west or min(x0, x1) >= east or max(y0, y1) <= south:
            continue
        is_north = min(y0, y1) >= north
        if is_north:
            x0, y0, x1, y1 = min(max(x0, west), east), north, min(max(x1, west), east), north
            if is_on_top and kept[count - 1, 2] == x0:
                count -= 1
                x0 = kept[count, 0]
        kept[count, 0], kept[count, 1], kept[count, 2], kept[count, 3] = x0, y0, x1, y1
        count, is_on_top = count + 1, is_north
    return kept[:count]


@kernel
def _shared_area(first: np.ndarray, second: np.ndarray, level: float) -> float:
    west, east = np.inf, -np.inf
    for edge in range(len(first)):
        west, east = min(west, first[edge, 0], first[edge, 2]), max(east, first[edge, 0], first[edge, 2])
    ones, others = _from_the_west(first, west, east, level), _from_the_west(second, west, east, level)
    area, done, others_done = 0.0, 0, 0
    while done < len(ones) and others_done < len(others):
        if others[others_done, 0] < ones[done, 0]:
            area += _area_with_later(others, others_done, ones, done)
            others_done += 1
        else:
            area += _area_with_later(ones, done, others, others_done)
            done += 1
    return area


@kernel
def _from_the_west(edges: np.ndarray, west: float, east: float, level: float) -> np.ndarray:
    """Those between west and east, sorted. Each is its two x's, the height at the first, its slope and its direction."""
    found, count = np.empty((len(edges), 5)), 0
    for edge in range(len(edges)):
        x0, y0, x1, y1 = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        if max(min(x0, x1), west) < min(max(x0, x1), east):
            found[count, 0], found[count, 1] = min(x0, x1), max(x0, x1)
            found[count, 2], found[count, 3] = (y0 if x0 < x1 else y1) - level, (y1 - y0) / (x1 - x0)
            found[count, 4] = 1 if x0 < x1 else -1
            count += 1
    return found[np.argsort(found[:count, 0])]


@kernel
def _area_with_later(ones: np.ndarray, one: int, others: np.ndarray, first: int) -> float:
    """Under one edge and each other one that starts along it. The lower of two lines is their mean less half the gap."""
    area = 0.0
    for other in range(first, len(others)):
        width = min(ones[one, 1], others[other, 1]) - others[other, 0]
        if width <= 0:
            break
        own = ones[one, 2] + ones[one, 3] * (others[other, 0] - ones[one, 0])
        mean = (own + others[other, 2]) / 2 + (ones[one, 3] + others[other, 3]) * width / 4
        before = own - others[other, 2]
        after = before + (ones[one, 3] - others[other, 3]) * width
        gap = (abs(before) + abs(after)) / 2
        if before * after < 0:  # they cross
            gap = (before * before + after * after) / (4 * gap)
        area += others[other, 4] * width * (mean - gap / 2)
    return ones[one, 4] * area
