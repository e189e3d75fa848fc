"""Where plots lie, and what ground each covers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...common.errors import InputError
from .. import geo
from ..geo import shapes
from ..runtime import feedback
from ..tables.table import Table

MIN_STAND_AREA = 2500.0  # m²; field plots are usually smaller
_BUFFER_SEGMENTS = 8  # to a quarter circle
_ANGLES = np.linspace(0, 2 * np.pi, 65)
# Its radius is slightly more than 1, so that the polygon has the circle's area.
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1) * np.sqrt(_ANGLES[1] / np.sin(_ANGLES[1]))
_CIRCLE[-1] = _CIRCLE[0]


@dataclass
class Footprints:
    crs: str
    centres: np.ndarray  # NaN for a plot with no position
    polygons: list[Any]  # None for a point
    areas: np.ndarray  # m², before any inward buffer; NaN for a point
    _outlines: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def unknown(cls, count: int) -> Footprints:
        return cls("", np.full((count, 2), np.nan), [None] * count, np.full(count, np.nan))

    @classmethod
    def around(cls, centres: np.ndarray, crs: str, area: float | None) -> Footprints:
        """Circles of so many m², or else the points themselves."""
        if not area:
            return cls(crs, centres, [None] * len(centres), np.full(len(centres), np.nan))
        radius = np.sqrt(area / np.pi)
        circles = [
            _circle(centre, radius, axes) for centre, axes in zip(centres, geo.ground_axes(centres, crs))
        ]
        return cls(crs, centres, circles, np.full(len(centres), area))

    def shrink(self, metres: float) -> list[int]:
        """Buffers the polygons inwards. Returns the rows of which nothing remains."""
        rows = np.flatnonzero(np.isfinite(self.areas)).tolist()
        for row, axes in zip(rows, geo.ground_axes(self.centres[rows], self.crs)):
            self.polygons[row] = _buffered(self.polygons[row], self.centres[row], axes, -metres)
            feedback.check_cancelled()
        return [row for row in rows if self.polygons[row].IsEmpty()]

    def take(self, rows: np.ndarray) -> Footprints:
        return Footprints(
            self.crs, self.centres[rows], [self.polygons[row] for row in rows], self.areas[rows]
        )

    def outlines(self, crs: str) -> list[Any]:
        """Each plot's `shapes.outline` in the CRS; None for a point."""
        if crs not in self._outlines:
            self._outlines[crs] = [
                geo.transform(shapes.outline(polygon), self.crs, crs) if polygon else None
                for polygon in self.polygons
            ]
        return self._outlines[crs]


def typical_area(areas: np.ndarray) -> float:
    known = areas[np.isfinite(areas)]
    return float(np.median(known)) if len(known) else 0.0


def footprints_of(table: Table, radii: np.ndarray | None = None) -> Footprints:
    crs = table.required_crs()
    centres = np.full((len(table), 2), np.nan)
    polygons: list[Any] = [None] * len(table)
    for row, geometry in enumerate(table.geometries()):
        if geometry and geometry.GetDimension() == 2:
            geometry = polygons[row] = shapes.repaired(geometry)
        elif geometry and (geometry.GetDimension() == 1 or geometry.GetGeometryCount() > 1):
            raise InputError(
                f"“{table.name}”, {table.row_name(row)}, is a line or several points. "
                "A plot must be one point or a polygon."
            )
        if geometry and not geometry.IsEmpty():
            centres[row] = geometry.Centroid().GetPoint_2D()
    is_placed = np.isfinite(centres[:, 0])
    axes = np.full((len(table), 2, 2), np.nan)
    axes[is_placed] = geo.ground_axes(centres[is_placed], crs)
    scales = geo.spanned(axes)
    if is_placed.any() and not (scales > 0).any():
        raise InputError(
            f"The coordinates of “{table.name}” ({geo.describe_bounds(geo.bounds_of(centres), crs)}) are "
            "impossible in that CRS. Set the right CRS, and check that x and y are not swapped."
        )
    areas = np.full(len(table), np.nan)
    for row in np.flatnonzero(scales > 0).tolist():
        if polygons[row]:
            areas[row] = polygons[row].GetArea() * scales[row]
        elif radii is not None and radii[row] > 0:
            polygons[row] = _circle(centres[row], radii[row], axes[row])
            areas[row] = np.pi * radii[row] ** 2
    return Footprints(crs, centres, polygons, areas)


def _circle(centre: np.ndarray, radius: float, axes: np.ndarray) -> Any:
    return shapes.polygon_of([[centre + radius * _CIRCLE @ np.linalg.inv(axes).T]])


def _buffered(polygon: Any, centre: np.ndarray, axes: np.ndarray, metres: float) -> Any:
    on_ground = shapes.moved(polygon, lambda ring: (ring - centre) @ axes.T)
    return shapes.moved(
        on_ground.Buffer(metres, _BUFFER_SEGMENTS), lambda ring: ring @ np.linalg.inv(axes).T + centre
    )
