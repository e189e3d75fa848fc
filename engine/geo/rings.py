"""Kernels on the rings of many polygons: reading them from WKB, turning them, and telling simple ones.

WKB is laid out in the OGC's Simple Feature Access, part 1, section 8.2.
"""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel

_LITTLE_ENDIAN, _POLYGON, _MULTIPOLYGON = 1, 3, 6
_HEADER, _COUNT, _XY = 9, 4, 16  # bytes: of byte order, type and count; of a count; of x and y
_MIN_RING = 4  # points of a closed triangle
_MAX_TESTS_PER_EDGE = 200  # beyond this, GEOS's index is faster; our own choice


@kernel
def read_wkb(data: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arguments of a `PolygonArray`, from blobs that are joined and end at these positions.

    A blob that is not a whole, little-endian polygon or multipolygon has no parts.
    """
    points = np.empty((len(data) // _XY, 2))
    point_bytes = points.reshape(-1).view(np.uint8)
    ring_sizes = np.empty(len(points), np.int64)
    part_sizes, sizes = np.empty_like(ring_sizes), np.zeros(len(ends), np.int64)
    point = ring = part = 0
    for row in range(len(ends)):
        at, end = ends[row - 1] if row else 0, ends[row]
        before = point, ring, part
        kind, _, part_count = _header(data, at, end)
        is_whole = kind in (_POLYGON, _MULTIPOLYGON)
        if kind == _MULTIPOLYGON:
            at += _HEADER
        else:
            part_count = 1
        while is_whole and part_count:
            kind, point_size, ring_count = _header(data, at, end)
            is_whole, at, first_ring = kind == _POLYGON, at + _HEADER, ring
            while is_whole and ring_count:
                count = _number(data, at) if at + _COUNT <= end else 0
                at += _COUNT
                is_whole = at + count * point_size <= end
                if is_whole and count:
                    for _ in range(count):
                        for byte in range(_XY):
                            point_bytes[point * _XY + byte] = data[at + byte]
                        point, at = point + 1, at + point_size
                    ring_sizes[ring] = count
                    ring += 1
                ring_count -= 1
            if ring > first_ring:
                part_sizes[part] = ring - first_ring
                part += 1
            part_count -= 1
        if not is_whole:
            point, ring, part = before
        sizes[row] = part - before[2]
    return points[:point], ring_sizes[:ring].copy(), part_sizes[:part].copy(), sizes


@kernel
def _header(data: np.ndarray, at: int, end: int) -> tuple[int, int, int]:
    """The type, or 0; the bytes of a point; and the count. ISO adds 1000 for Z, 2000 for M and 3000 for both."""
    if at + _HEADER > end or data[at] != _LITTLE_ENDIAN or _number(data, at + 1) >= 4000:
        return 0, 0, 0
    thousands, kind = divmod(_number(data, at + 1), 1000)
    return kind, _XY + 8 * ((thousands + 1) // 2), _number(data, at + 5)


@kernel
def _number(data: np.ndarray, at: int) -> int:
    number = 0
    for byte in range(_COUNT):
        number += data[at + byte] * (1 << 8 * byte)
    return number


@kernel
def orient(points: np.ndarray, ring_starts: np.ndarray, part_starts: np.ndarray) -> np.ndarray:
    """Turns each part's first ring anticlockwise and the others clockwise, in place. Returns their signed areas."""
    areas = np.empty(len(ring_starts) - 1)
    for part in range(len(part_starts) - 1):
        for ring in range(part_starts[part], part_starts[part + 1]):
            first, last = ring_starts[ring], ring_starts[ring + 1] - 1
            area = 0.0
            for point in range(first + 1, last):
                area += _turn(points, first, point, point + 1) / 2  # the shoelace formula
            areas[ring] = abs(area) if ring == part_starts[part] else -abs(area)
            while areas[ring] != area and first < last:
                for axis in range(2):
                    points[first, axis], points[last, axis] = points[last, axis], points[first, axis]
                first, last = first + 1, last - 1
    return areas


@kernel
def _turn(points: np.ndarray, start: int, end: int, other: int) -> float:
    """Positive if the other point is to the left of the line: twice their triangle's area."""
    x, y = points[start, 0], points[start, 1]
    return (points[end, 0] - x) * (points[other, 1] - y) - (points[end, 1] - y) * (points[other, 0] - x)


@kernel
def is_simple(points: np.ndarray, ring_starts: np.ndarray, first_rings: np.ndarray) -> np.ndarray:
    """For each polygon, whether it is surely one closed ring that does not touch itself."""
    found = np.zeros(len(first_rings) - 1, np.bool_)
    for row in range(len(found)):
        ring = first_rings[row]
        if first_rings[row + 1] == ring + 1:
            found[row] = _is_simple_ring(points[ring_starts[ring] : ring_starts[ring + 1]])
    return found


@kernel
def _is_simple_ring(ring: np.ndarray) -> bool:
    """Sweeps the edges from the west, and tests those whose boxes meet."""
    count = len(ring) - 1
    if len(ring) < _MIN_RING or ring[0, 0] != ring[count, 0] or ring[0, 1] != ring[count, 1]:
        return False
    wests, area = np.empty(count), 0.0
    for edge in range(count):
        wests[edge] = min(ring[edge, 0], ring[edge + 1, 0])
        area += _turn(ring, 0, edge, edge + 1)
    if not 0 < abs(area) < np.inf:  # NaN among the coordinates ends here too
        return False
    order, tests_left = np.argsort(wests), _MAX_TESTS_PER_EDGE * count
    for place in range(count):
        one = order[place]
        east = max(ring[one, 0], ring[one + 1, 0])
        for later in range(place + 1, count):
            other = order[later]
            if wests[other] > east:
                break
            tests_left -= 1
            if tests_left < 0 or (1 < abs(one - other) < count - 1 and _edges_meet(ring, one, other)):
                return False
    return True


@kernel
def _edges_meet(ring: np.ndarray, one: int, other: int) -> bool:
    """For two edges that share some x."""
    if min(ring[one, 1], ring[one + 1, 1]) > max(ring[other, 1], ring[other + 1, 1]):
        return False
    if max(ring[one, 1], ring[one + 1, 1]) < min(ring[other, 1], ring[other + 1, 1]):
        return False
    return (
        _turn(ring, one, one + 1, other) * _turn(ring, one, one + 1, other + 1) <= 0
        and _turn(ring, other, other + 1, one) * _turn(ring, other, other + 1, one + 1) <= 0
    )
