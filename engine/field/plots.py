"""Where plots lie, what ground each covers, and which were left out."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Plots, TableInput
from .. import feedback, geo, shapes
from ..geo import ogr
from .reading import read_table
from .table import Table

MOST_PLOTS = 100_000
SMALLEST_STAND = 2500.0  # m²; field plots are usually smaller
AREA_FIELD = "fs_area_m2"  # as `extract` writes it
_MOST_RADIUS = 1000.0  # metres
_ANGLES = np.linspace(0, 2 * np.pi, 65)
# Slightly more than 1 across, so that the polygon has the circle's area.
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1) * np.sqrt(_ANGLES[1] / np.sin(_ANGLES[1]))
_CIRCLE[-1] = _CIRCLE[0]


class Dropped:
    """The rows of a table that cannot be used, each with the first reason found."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.reasons = np.full(len(table), "", dtype=object)

    def add(self, rows: Any, reason: str) -> None:
        chosen = np.zeros(len(self.reasons), bool)
        chosen[rows] = True
        self.reasons[chosen & (self.reasons == "")] = reason

    @property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.reasons == "")

    def by_reason(self, most: int = 12) -> list[tuple[str, int, str]]:
        """Each reason, how many plots it cost, and which."""
        counts = Counter(filter(None, self.reasons))
        return [
            (reason, count, listing(map(self.table.row_name, np.flatnonzero(self.reasons == reason)), most))
            for reason, count in counts.items()
        ]

    def lines(self) -> list[str]:
        return [f"{count:,} left out, {reason}: {rows}." for reason, count, rows in self.by_reason()]

    def announce(self) -> None:
        for line in self.lines():
            feedback.send("warning", line)  # the report has a table for these

    def as_table(self) -> Table:
        rows = np.flatnonzero(self.reasons != "")
        return self.table.typed().take(rows).with_columns({"reason": self.reasons[rows]}, "_plot")


@dataclass
class Footprints:
    crs: str
    centres: np.ndarray  # NaN for a plot with no position
    polygons: list[Any]  # None for a point
    areas: np.ndarray  # m², before any inward buffer; NaN for a point
    _outlines: dict[str, list[Any]] = field(default_factory=dict)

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


def locate(table: Table, x_field: str, y_field: str, crs: str) -> Table:
    """The table with points made from two fields, if any are named."""
    if bool(x_field) != bool(y_field):
        raise InputError("Give both X_FIELD and Y_FIELD, or neither.")
    if x_field:
        table.crs = crs or table.crs
        if not table.crs:
            raise InputError(f"The coordinates in “{table.name}” have no CRS. Give it in PLOTS_CRS.")
        points = np.zeros(len(table), [("order", "u1"), ("kind", "<u4"), ("x", "<f8"), ("y", "<f8")])
        points["order"], points["kind"] = 1, ogr.wkbPoint
        points["x"], points["y"] = table.numbers(x_field), table.numbers(y_field)
        is_known = np.isfinite(points["x"] + points["y"])
        table.wkb = np.array(
            [point.tobytes() if known else None for point, known in zip(points, is_known)], object
        )
    elif table.wkb is not None:
        table.crs = table.crs or crs
    return table


def read_located(source: TableInput, x_field: str = "", y_field: str = "", crs: str = "") -> Table:
    """With points from the named fields, or else from those that QGIS was told of."""
    if not (x_field or y_field) and (crs or source.crs):
        x_field, y_field = source.x_field, source.y_field
    return locate(read_table(source), x_field, y_field, crs)


def footprints_if_any(table: Table, area_field: str = "") -> Footprints:
    """Without a CRS if the table has no places. Areas come from a field in hectares, `extract` or polygons."""
    footprints = Footprints(
        "", np.full((len(table), 2), np.nan), [None] * len(table), np.full(len(table), np.nan)
    )
    if table.wkb is not None and table.crs and any(table.wkb):
        footprints = footprints_of(table)
    if area_field or AREA_FIELD in table.fields:
        areas = table.numbers(area_field) * 10_000 if area_field else table.numbers(AREA_FIELD)
        footprints.areas = np.where(areas > 0, areas, np.nan)
    return footprints


def read_plots(settings: Plots) -> tuple[Dropped, Footprints]:
    source = settings.plots
    table = read_located(source, settings.x_field, settings.y_field, settings.plots_crs)
    if table.wkb is None:
        raise InputError(
            f"“{table.name}” has no geometry. Name its coordinate fields in X_FIELD and Y_FIELD, and their "
            f"CRS in PLOTS_CRS. It has: {listing(table.fields, 40)}."
        )
    check_plot_count(table)
    dropped = Dropped(table)
    footprints = footprints_of(table, _radii(table, settings))
    dropped.add(np.isnan(footprints.centres).any(axis=1), "no coordinates")
    if settings.radius_field:
        dropped.add(np.isnan(footprints.areas), f"no radius in “{settings.radius_field}”")
    # The slack keeps a stand drawn at exactly the limit, whose ground area is a hair less.
    dropped.add(
        footprints.areas < settings.min_area * 10_000 * 0.998, f"smaller than {settings.min_area:g} ha"
    )
    if settings.inward_buffer:
        _shrink(footprints, settings.inward_buffer, dropped)
    return dropped, footprints


def check_plot_count(table: Table) -> None:
    if len(table) > MOST_PLOTS:
        raise InputError(
            f"“{table.name}” has {len(table):,} rows; the limit is {MOST_PLOTS:,} plots. Take a sample."
        )


def _radii(table: Table, settings: Plots) -> np.ndarray:
    radii = np.full(len(table), settings.radius or np.nan)
    if settings.radius_field:
        own = table.numbers(settings.radius_field)
        if (own > _MOST_RADIUS).any():
            row = int(np.argmax(own > _MOST_RADIUS))
            raise table.error(settings.radius_field, row, f"{own[row]:g} is not a plot's radius in metres.")
        radii = np.where(own > 0, own, radii)
    return radii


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
            polygons[row] = shapes.polygon_of(
                [[centres[row] + radii[row] * _CIRCLE @ np.linalg.inv(axes[row]).T]]
            )
            areas[row] = np.pi * radii[row] ** 2
    return Footprints(crs, centres, polygons, areas)


def _shrink(footprints: Footprints, metres: float, dropped: Dropped) -> None:
    rows = np.flatnonzero(np.isfinite(footprints.areas))
    for row, axes in zip(rows, geo.ground_axes(footprints.centres[rows], footprints.crs)):
        footprints.polygons[row] = _buffered(footprints.polygons[row], footprints.centres[row], axes, -metres)
        feedback.check_cancelled()
    emptied = [row for row in rows if footprints.polygons[row].IsEmpty()]
    dropped.add(emptied, f"nothing remains inside a buffer of {metres:g} m")


def _buffered(polygon: Any, centre: np.ndarray, axes: np.ndarray, metres: float) -> Any:
    on_ground = shapes.moved(polygon, lambda ring: (ring - centre) @ axes.T)
    return shapes.moved(on_ground.Buffer(metres, 8), lambda ring: ring @ np.linalg.inv(axes).T + centre)
