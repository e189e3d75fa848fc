"""Many polygons in a few arrays, so that kernels can work through them without a call to OGR for each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from . import shapes
from .bindings import ogr
from .rings import is_simple, orient, read_wkb


class PolygonArray:
    """Outer rings run anticlockwise, and holes clockwise. A polygon may be empty."""

    def __init__(
        self, points: np.ndarray, ring_sizes: np.ndarray, part_sizes: np.ndarray, sizes: np.ndarray
    ) -> None:
        """The sizes count each ring's points, each part's rings, and each polygon's parts."""
        self.points = points
        self._sizes = ring_sizes, part_sizes, sizes
        # Each of these ends with the position after the last.
        self.ring_starts, self._part_starts, self._first_parts = (
            np.append(0, np.cumsum(counts, dtype=np.int64)) for counts in self._sizes
        )
        self.first_rings = self._part_starts[self._first_parts]
        self.first_points = self.ring_starts[self.first_rings]
        self.part_rows = np.repeat(np.arange(len(sizes)), sizes)
        self._ring_areas = orient(points, self.ring_starts, self._part_starts)

    @classmethod
    def of(cls, polygons: Sequence[Any]) -> PolygonArray:
        """From valid OGR geometries."""
        return cls._read([_polygon_wkb(polygon) for polygon in polygons])

    @classmethod
    def repaired(cls, blobs: Sequence[bytes | None]) -> PolygonArray:
        """From users' WKB. Only what is more than one simple ring is handed to GEOS."""
        sound = [blob or b"" for blob in blobs]
        read = cls._read(sound)
        is_plain = is_simple(read.points, read.ring_starts, read.first_rings)
        doubtful = [row for row in np.flatnonzero(~is_plain).tolist() if sound[row]]
        for row in doubtful:
            sound[row] = _polygon_wkb(shapes.repaired(ogr.CreateGeometryFromWkb(sound[row])))
        return cls._read(sound) if doubtful else read

    @classmethod
    def _read(cls, blobs: list[bytes]) -> PolygonArray:
        ends = np.cumsum(np.fromiter(map(len, blobs), np.int64, len(blobs)))
        return cls(*read_wkb(np.frombuffer(b"".join(blobs), np.uint8), ends))

    def __len__(self) -> int:
        return len(self.first_points) - 1

    def joined(self, other: PolygonArray) -> PolygonArray:
        if not len(other):
            return self
        pairs = zip((self.points, *self._sizes), (other.points, *other._sizes))
        return PolygonArray(*map(np.concatenate, pairs))

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> PolygonArray:
        """With `move` applied to the vertices. A polygon becomes empty if that leaves any undefined."""
        points = move(self.points)
        ring_sizes, part_sizes, sizes = self._sizes
        undefined = np.flatnonzero(~np.isfinite(points).all(axis=1))
        is_kept = np.ones(len(self), bool)
        is_kept[np.searchsorted(self.first_points, undefined, "right") - 1] = False
        parts = is_kept.repeat(sizes)
        rings = parts.repeat(part_sizes)
        return PolygonArray(
            points[rings.repeat(ring_sizes)], ring_sizes[rings], part_sizes[parts], sizes * is_kept
        )

    def parts(self, row: int) -> shapes.Parts:
        starts, first_rings = self.ring_starts, self._part_starts
        return [
            [self.points[starts[ring] : starts[ring + 1]] for ring in range(*first_rings[part : part + 2])]
            for part in range(*self._first_parts[row : row + 2])
        ]

    def geometry(self, row: int) -> Any:
        return shapes.polygon_of(self.parts(row))

    @cached_property
    def areas(self) -> np.ndarray:
        """In the CRS's units."""
        return np.bincount(self.part_rows.repeat(self._sizes[1]), self._ring_areas, len(self))

    @cached_property
    def centroids(self) -> np.ndarray:
        """NaN for an empty polygon."""
        rows, corners = np.repeat(np.arange(len(self)), np.diff(self.first_points)), self.boxes[:, :2]
        starts = self.points - corners[rows]
        ends = np.roll(starts, -1, axis=0)
        triangles = (
            starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
        ) / 2  # from the corner to each edge
        triangles[self.ring_starts[1:] - 1] = 0
        moments = [np.bincount(rows, triangles * along / 3, len(self)) for along in (starts + ends).T]
        return corners + np.column_stack(moments) / np.where(self.areas > 0, self.areas, np.nan)[:, None]

    @cached_property
    def part_boxes(self) -> np.ndarray:
        """The parts of one polygon may lie far apart."""
        return _boxes_around(self.points, self.points, self.ring_starts[self._part_starts])

    @cached_property
    def boxes(self) -> np.ndarray:
        """West, south, east and north; NaN for an empty polygon."""
        return _boxes_around(self.part_boxes[:, :2], self.part_boxes[:, 2:], self._first_parts)


def _boxes_around(lows: np.ndarray, highs: np.ndarray, starts: np.ndarray) -> np.ndarray:
    boxes, is_filled = np.full((len(starts) - 1, 4), np.nan), np.diff(starts) > 0
    if is_filled.any():
        firsts = starts[:-1][is_filled]
        boxes[is_filled] = np.hstack([np.minimum.reduceat(lows, firsts), np.maximum.reduceat(highs, firsts)])
    return boxes


def _polygon_wkb(geometry: Any) -> bytes:
    return bytes(shapes.polygonal(geometry).ExportToIsoWkb(ogr.wkbNDR))
