"""Points and bounds, and their conversion from one CRS to another."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ...common.wire import Operation
from .crs import crs_name, same_crs, spatial_reference, transformation
from .operations import grids_of, route, transformation_by, unusable

Bounds = tuple[float, float, float, float]  # west, south, east, north

_POINTS_PER_SIDE = 21  # straight edges bend in another CRS, so the corners are not enough
_GRID_ERROR = re.compile("(?i)network|file not found")  # PROJ may open a grid only when a point needs it


def transform(points: np.ndarray, source: str, target: str) -> np.ndarray:
    """Points, shaped (..., 2), in another CRS as QGIS would put them; NaN for those that have no place in it."""
    operations = route(source, target)
    if not (operations and points.size):
        return transform_by_gdal(points, source, target)
    moved = points
    for operation in operations:
        moved = _converted(moved, transformation_by(operation), operation)
    if any(grids_of(operation) and operation["allows_fallback"] for operation in operations):
        is_beyond_grid = np.isnan(moved[..., 0]) & ~np.isnan(points[..., 0])
        moved[is_beyond_grid] = transform_by_gdal(points[is_beyond_grid], source, target)
    return moved


def transform_by_gdal(points: np.ndarray, source: str, target: str) -> np.ndarray:
    """Whatever QGIS has chosen: for undoing a projection, where there is nothing to choose."""
    if same_crs(source, target) or not points.size:
        return points
    return _converted(points, transformation(source, target))


def _converted(points: np.ndarray, converter: Any, operation: Operation | None = None) -> np.ndarray:
    def attempt(batch: list[Any]) -> list[Any]:
        try:
            return converter.TransformPoints(batch)
        except RuntimeError as error:  # some GDAL versions fail the whole batch for one point
            if operation and _GRID_ERROR.search(str(error)):
                raise unusable(operation, str(error)) from error
            if len(batch) == 1:
                return [(np.nan,) * len(batch[0])]
            half = len(batch) // 2
            return attempt(batch[:half]) + attempt(batch[half:])

    # Infinity is PROJ's "no date". GDAL would say the year 0, and move each continent by 2000 years of drift.
    flat = points.reshape(-1, 2)
    dated = np.hstack([flat, np.broadcast_to([0, np.inf], flat.shape)])
    moved = np.array(attempt(dated.tolist()))[:, :2].reshape(points.shape)
    return np.where(np.isfinite(moved), moved, np.nan)


def bounds_of(points: np.ndarray) -> Bounds:
    points = points.reshape(-1, 2)
    west, south = np.fmin.reduce(points, initial=np.inf).tolist()
    east, north = np.fmax.reduce(points, initial=-np.inf).tolist()
    return west, south, east, north


def transform_bounds(bounds: Bounds, source: str, target: str) -> Bounds:
    west, south, east, north = bounds
    lattice = np.meshgrid(
        np.linspace(west, east, _POINTS_PER_SIDE), np.linspace(south, north, _POINTS_PER_SIDE)
    )
    return bounds_of(transform(np.stack(lattice, axis=-1), source, target))


def describe_bounds(bounds: Bounds, crs: str) -> str:
    digits = 4 if spatial_reference(crs).IsGeographic() else 0
    west, south, east, north = (f"{value:.{digits}f}" for value in bounds)
    return f"x {west} to {east}, y {south} to {north} in {crs_name(crs)}"


def sites(places: np.ndarray) -> np.ndarray:
    """A number for each place, shared by those that coincide to the millimetre."""
    rounded = places.round(3) + 0.0  # turns −0.0 into 0.0
    _, numbers = np.unique(rounded, axis=0, return_inverse=True)
    return numbers.ravel()
