"""Points and bounds, and their conversion from one CRS to another."""

from __future__ import annotations

from typing import Any

import numpy as np

from .crs import crs_name, same_crs, spatial_reference, transformation

Bounds = tuple[float, float, float, float]  # west, south, east, north

_POINTS_PER_SIDE = 21  # straight edges bend in another CRS, so the corners are not enough


def transform(points: np.ndarray, source: str, target: str) -> np.ndarray:
    """Points, shaped (..., 2), in another CRS; NaN for those that have no place in it."""
    if same_crs(source, target) or not points.size:
        return points
    convert = transformation(source, target).TransformPoints

    def attempt(batch: list[Any]) -> list[Any]:
        try:
            return convert(batch)
        except RuntimeError:  # some GDAL versions fail the whole batch for one point
            if len(batch) == 1:
                return [(np.nan, np.nan, np.nan)]
            half = len(batch) // 2
            return attempt(batch[:half]) + attempt(batch[half:])

    moved = np.array(attempt(points.reshape(-1, 2).tolist()))[:, :2].reshape(points.shape)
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
