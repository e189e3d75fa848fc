"""True distances and areas on the ground, from the CRS's ellipsoid."""

from __future__ import annotations

from typing import Any

import numpy as np

from .coordinates import transform_by_gdal
from .crs import spatial_reference, wkt_of


def _radians(points: np.ndarray, crs: str) -> np.ndarray:
    """Longitude and latitude."""
    geographic = spatial_reference(crs).CloneGeogCS()
    return transform_by_gdal(points, crs, wkt_of(geographic)) * geographic.GetAngularUnits()


def _squared_axis_ratio(reference: Any) -> float:
    """b² / a², which is 1 − e² for the eccentricity e."""
    return (reference.GetSemiMinor() / reference.GetSemiMajor()) ** 2


def latitudes(points: np.ndarray, crs: str) -> np.ndarray:
    """In degrees; 0 in a local CRS, which has no place on the Earth."""
    if spatial_reference(crs).IsLocal():
        return np.zeros(len(points))
    return np.degrees(_radians(points, crs)[:, 1])


def geocentric(points: np.ndarray, crs: str) -> np.ndarray:
    """Metres from the Earth's centre, shaped (..., 3)."""
    reference = spatial_reference(crs)
    longitude, latitude = np.moveaxis(_radians(points, crs), -1, 0)
    ratio = _squared_axis_ratio(reference)
    prime_vertical_radius = reference.GetSemiMajor() / np.sqrt(1 - (1 - ratio) * np.sin(latitude) ** 2)
    parallel_radius = prime_vertical_radius * np.cos(latitude)
    z = prime_vertical_radius * ratio * np.sin(latitude)
    return np.stack([parallel_radius * np.cos(longitude), parallel_radius * np.sin(longitude), z], axis=-1)


def short_step(crs: str) -> float:
    """About a metre or less, in the CRS's unit."""
    return 1e-5 if spatial_reference(crs).IsGeographic() else 1.0


def ground_axes(points: np.ndarray, crs: str) -> np.ndarray:
    """For each point, the 2 × 2 matrix that turns a short step in the CRS into metres east and north."""
    reference = spatial_reference(crs)
    if reference.IsLocal():
        return np.tile(np.eye(2) * reference.GetLinearUnits(), (len(points), 1, 1))
    step = short_step(crs)
    angles = _radians(points[:, None] + np.array([[0, 0], [step, 0], [0, step]]), crs)
    differences = (angles[:, 1:] - angles[:, :1] + np.pi) % (2 * np.pi) - np.pi  # across ±180° too
    latitude = np.where(np.abs(angles[:, 0, 1]) <= np.pi / 2, angles[:, 0, 1], np.nan)
    major, ratio = reference.GetSemiMajor(), _squared_axis_ratio(reference)
    w_squared = 1 - (1 - ratio) * np.sin(latitude) ** 2  # geodesy's W² = 1 − e² sin² φ
    parallel_radius = major * np.cos(latitude) / np.sqrt(w_squared)
    meridian_radius = major * ratio / w_squared**1.5
    radii = np.stack([parallel_radius, meridian_radius], axis=-1)
    return (differences * radii[:, None]).transpose(0, 2, 1) / step


def spanned(axes: np.ndarray) -> np.ndarray:
    """From `ground_axes`, the square metres that a unit square of the CRS covers."""
    return np.abs(axes[:, 0, 0] * axes[:, 1, 1] - axes[:, 0, 1] * axes[:, 1, 0])
