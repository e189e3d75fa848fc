"""GDAL, set up once; coordinate systems; and true distances on the ground."""

from __future__ import annotations

import threading
from functools import lru_cache
from typing import Any

import numpy as np
from osgeo import gdal, ogr, osr

from ...common.errors import InputError

__all__ = ["gdal", "ogr", "osr"]

for _module in (gdal, ogr, osr):
    _module.UseExceptions()
# The default is a share of all memory, which a large raster would fill.
gdal.SetCacheMax(256 << 20)

Bounds = tuple[float, float, float, float]  # west, south, east, north

_own = threading.local()  # OSR objects must not be shared between threads


def spatial_reference(crs: str) -> Any:
    known = vars(_own).setdefault("references", {})
    if crs not in known:
        reference = osr.SpatialReference()
        try:
            reference.SetFromUserInput(crs)
        except RuntimeError as error:
            raise InputError(f"“{crs[:80]}” is not a known CRS. Give one such as EPSG:32635.") from error
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        known[crs] = reference
    return known[crs]


def memory_dataset() -> Any:
    """For vector layers. GDAL 3.11 renamed the driver."""
    return (ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")).CreateDataSource("")


def wkt_of(reference: Any) -> str:
    """Empty where there is no CRS, which GeoPackage spells as an "Undefined" one."""
    if reference is None or (reference.GetName() or "").lower().startswith("undefined"):
        return ""
    return reference.ExportToWkt(["FORMAT=WKT2_2019"])


def crs_name(crs: str) -> str:
    reference = spatial_reference(crs)
    code = reference.GetAuthorityCode(None)
    return f"{reference.GetAuthorityName(None)}:{code}" if code else reference.GetName()


@lru_cache(maxsize=256)
def same_crs(first: str, second: str) -> bool:
    return first == second or bool(spatial_reference(first).IsSame(spatial_reference(second)))


def transformation(source: str, target: str) -> Any:
    known = vars(_own).setdefault("transformations", {})
    if (source, target) not in known:
        try:
            made = osr.CreateCoordinateTransformation(spatial_reference(source), spatial_reference(target))
        except RuntimeError:
            made = None
        if made is None:
            raise InputError(
                f"Coordinates cannot be converted from {crs_name(source)} to {crs_name(target)}. "
                "Check that each layer has its right CRS."
            )
        known[source, target] = made
    return known[source, target]


def transform(points: np.ndarray, source: str, target: str) -> np.ndarray:
    """Points, shaped (..., 2), in another CRS; NaN for those that have no place in it."""
    if same_crs(source, target) or not points.size:
        return points
    convert = transformation(source, target).TransformPoints

    def attempt(batch: list[Any]) -> list[Any]:
        try:
            return convert(batch)
        except RuntimeError:  # some GDAL versions fail the whole batch for one point
            half = len(batch) // 2
            return attempt(batch[:half]) + attempt(batch[half:]) if half else [(np.nan,) * 3]

    moved = np.array(attempt(points.reshape(-1, 2).tolist()))[:, :2].reshape(points.shape)
    return np.where(np.isfinite(moved), moved, np.nan)


def bounds_of(points: np.ndarray) -> Bounds:
    points = points.reshape(-1, 2)
    west, south = np.fmin.reduce(points, initial=np.inf).tolist()
    east, north = np.fmax.reduce(points, initial=-np.inf).tolist()
    return west, south, east, north


def transform_bounds(bounds: Bounds, source: str, target: str) -> Bounds:
    lattice = np.meshgrid(np.linspace(*bounds[::2], 21), np.linspace(*bounds[1::2], 21))
    return bounds_of(transform(np.stack(lattice, axis=-1), source, target))


def describe_bounds(bounds: Bounds, crs: str) -> str:
    digits = 4 if spatial_reference(crs).IsGeographic() else 0
    west, south, east, north = (f"{value:.{digits}f}" for value in bounds)
    return f"x {west} to {east}, y {south} to {north} in {crs_name(crs)}"


def _radians(points: np.ndarray, crs: str) -> np.ndarray:
    """Longitude and latitude."""
    geographic = spatial_reference(crs).CloneGeogCS()
    return transform(points, crs, wkt_of(geographic)) * geographic.GetAngularUnits()


def latitudes(points: np.ndarray, crs: str) -> np.ndarray:
    return (
        np.zeros(len(points)) if spatial_reference(crs).IsLocal() else np.degrees(_radians(points, crs)[:, 1])
    )


def geocentric(points: np.ndarray, crs: str) -> np.ndarray:
    """Metres from the Earth's centre, shaped (..., 3)."""
    reference = spatial_reference(crs)
    longitude, latitude = np.moveaxis(_radians(points, crs), -1, 0)
    squash = (reference.GetSemiMinor() / reference.GetSemiMajor()) ** 2
    normal = reference.GetSemiMajor() / np.sqrt(1 - (1 - squash) * np.sin(latitude) ** 2)
    across = normal * np.cos(latitude)
    return np.stack(
        [across * np.cos(longitude), across * np.sin(longitude), normal * squash * np.sin(latitude)], axis=-1
    )


def spanned(axes: np.ndarray) -> np.ndarray:
    """From `ground_axes`, the square metres that a unit square of the CRS covers."""
    return np.abs(axes[:, 0, 0] * axes[:, 1, 1] - axes[:, 0, 1] * axes[:, 1, 0])


def ground_axes(points: np.ndarray, crs: str) -> np.ndarray:
    """For each point, the 2 × 2 matrix that turns a short step in the CRS into metres east and north."""
    reference = spatial_reference(crs)
    if reference.IsLocal():
        return np.tile(np.eye(2) * reference.GetLinearUnits(), (len(points), 1, 1))
    step = 1e-5 if reference.IsGeographic() else 1.0
    probes = points[:, None] + np.array([[0, 0], [step, 0], [0, step]])
    angles = _radians(probes, crs)
    turns = (angles[:, 1:] - angles[:, :1] + np.pi) % (2 * np.pi) - np.pi
    latitude = np.where(np.abs(angles[:, 0, 1]) <= np.pi / 2, angles[:, 0, 1], np.nan)
    major, squash = reference.GetSemiMajor(), (reference.GetSemiMinor() / reference.GetSemiMajor()) ** 2
    bulge = 1 - (1 - squash) * np.sin(latitude) ** 2
    radii = np.stack([major * np.cos(latitude) / np.sqrt(bulge), major * squash / bulge**1.5], axis=-1)
    return (turns * radii[:, None]).transpose(0, 2, 1) / step
