"""Polygons, between OGR and arrays."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .bindings import gdal, ogr
from .coordinates import Bounds, transform
from .crs import same_crs

Parts = list[list[np.ndarray]]  # polygons, each an outer ring and its holes


def parts_of(geometry: Any) -> Parts:
    kind = ogr.GT_Flatten(geometry.GetGeometryType())
    if kind == ogr.wkbPolygon:
        rings = [np.array(points)[:, :2] for ring in geometry if (points := ring.GetPoints())]
        return [rings] if rings else []
    if kind in (ogr.wkbMultiPolygon, ogr.wkbGeometryCollection):
        return [part for member in geometry for part in parts_of(member)]
    return []


def polygon_of(parts: Parts) -> Any:
    """A multipolygon, by way of WKB: OGR would take its vertices only one at a time."""
    chunks = [struct.pack("<BII", ogr.wkbNDR, ogr.wkbMultiPolygon, len(parts))]
    for rings in parts:
        chunks.append(struct.pack("<BII", ogr.wkbNDR, ogr.wkbPolygon, len(rings)))
        chunks += [struct.pack("<I", len(ring)) + ring.astype("<f8").tobytes() for ring in rings]
    return ogr.CreateGeometryFromWkb(b"".join(chunks))


def rectangle(bounds: Bounds) -> Any:
    west, south, east, north = bounds
    return polygon_of(
        [[np.array([[west, south], [east, south], [east, north], [west, north], [west, south]])]]
    )


def envelope(geometry: Any) -> Bounds:
    """NaN for an empty one."""
    west, east, south, north = [np.nan] * 4 if geometry.IsEmpty() else geometry.GetEnvelope()
    return west, south, east, north


def polygonal(geometry: Any) -> Any:
    """Without its lines and points."""
    is_polygon = ogr.GT_Flatten(geometry.GetGeometryType()) in (ogr.wkbPolygon, ogr.wkbMultiPolygon)
    return geometry if is_polygon else polygon_of(parts_of(geometry))


def union(polygons: Sequence[Any]) -> Any:
    if len(polygons) == 1:
        return polygons[0]
    together = ogr.Geometry(ogr.wkbMultiPolygon)
    for polygon in polygons:
        for part in (
            polygon if ogr.GT_Flatten(polygon.GetGeometryType()) == ogr.wkbMultiPolygon else [polygon]
        ):
            together.AddGeometry(part)
    return together.UnionCascaded()


def moved(polygon: Any, move: Callable[[np.ndarray], np.ndarray]) -> Any:
    """The polygon with `move` applied to its vertices; empty if that leaves any undefined."""
    parts = [[move(ring) for ring in rings] for rings in parts_of(polygon)]
    return polygon_of(parts if all(np.isfinite(ring).all() for rings in parts for ring in rings) else [])


def reprojected(polygon: Any, source: str, target: str) -> Any:
    if same_crs(source, target):
        return polygon
    return moved(polygon, lambda ring: transform(ring, source, target))


def repaired(geometry: Any) -> Any:
    """A valid polygon with straight edges."""
    if geometry.HasCurveGeometry():
        geometry = geometry.GetLinearGeometry()
    geometry.CloseRings()
    gdal.PushErrorHandler("CPLQuietErrorHandler")  # GEOS reports each flaw as a warning
    try:
        return geometry if geometry.IsValid() else polygon_of(parts_of(geometry.MakeValid()))
    except RuntimeError:  # too few vertices to enclose anything
        return polygon_of([])
    finally:
        gdal.PopErrorHandler()


def outline(polygon: Any) -> np.ndarray:
    """One closed path that winds once around the polygon's inside and not around its holes.

    It returns to its start after each ring, so that the links between rings cancel out.
    """
    return outline_of(parts_of(polygon))


def outline_of(parts: Parts) -> np.ndarray:
    pieces = []
    for rings in parts:
        for index, ring in enumerate(rings):
            x, y = (ring - ring[0]).T
            is_anticlockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]  # the sign of the shoelace formula
            is_outer = index == 0
            pieces.append(ring if is_anticlockwise == is_outer else ring[::-1])
            pieces.append(pieces[0][:1])
    return np.concatenate(pieces) if pieces else np.full((1, 2), np.nan)


def shared_area(first: Any, second: Any) -> float:
    common = first.Intersection(second)
    return common.GetArea() if common.GetDimension() == 2 else 0.0
