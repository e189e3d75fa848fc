"""A plane in which the points' distances are those on the ground. The tolerances are our own."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...common.errors import InputError
from .. import geo

# Of lengths, averaged over the directions: what is sought, and what will do for a cloud that spans a large country.
_SCALE_ERRORS = (0.005, 0.02)
_MAX_STRETCH = 0.02  # of one direction against that average, as in an equal-area CRS
_ZONE_DEGREES = 6  # of UTM


class Plane(NamedTuple):
    crs: str
    unit: float  # the metres on the ground in one of its units


def plane_for(crs: str, corners: np.ndarray, name: str) -> Plane:
    """The files' own CRS if one scale holds at all their corners, and otherwise the UTM zone of their middle."""
    for max_error in _SCALE_ERRORS:
        if unit := _uniform_scale(crs, corners, max_error):
            return Plane(crs, unit)
        utm = _utm_zone(crs, corners)
        if unit := _uniform_scale(utm, geo.transform(corners, crs, utm), max_error):
            return Plane(utm, unit)
    raise InputError(
        f"“{name}” spans {geo.describe_bounds(geo.bounds_of(corners), crs)}, which is too far to measure at one "
        "scale. Run each region by itself, or remove any stray points."
    )


def _uniform_scale(crs: str, places: np.ndarray, max_error: float) -> float | None:
    nominal = geo.spatial_reference(crs).GetLinearUnits()
    axes = geo.ground_axes(places, crs)
    axes = axes[np.isfinite(axes).all(axis=(1, 2))]
    if not len(axes):  # off the Earth, where the CRS's lengths are all there is
        return nominal
    scales = np.sqrt(geo.spanned(axes))
    if np.abs(np.linalg.svd(axes, compute_uv=False) / scales[:, None] - 1).max() > _MAX_STRETCH:
        return None
    units = nominal, float(scales.min() + scales.max()) / 2
    return next((unit for unit in units if np.abs(scales / unit - 1).max() <= max_error), None)


def _utm_zone(crs: str, places: np.ndarray) -> str:
    """On the same datum."""
    x, y, z = np.nanmean(geo.geocentric(places, crs), axis=0)
    zone = int((np.degrees(np.arctan2(y, x)) + 180) % 360 // _ZONE_DEGREES) + 1
    reference = geo.spatial_reference(crs).CloneGeogCS()
    name = f"{reference.GetName()} / UTM zone {zone}{'N' if z >= 0 else 'S'}"
    reference.SetUTM(zone, bool(z >= 0))
    reference.SetProjCS(name)
    return geo.wkt_of(reference)
