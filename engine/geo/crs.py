"""Coordinate reference systems. The engine passes one around as text: WKT, or a code such as EPSG:32635."""

from __future__ import annotations

import threading
from functools import lru_cache
from typing import Any

from ...common.errors import InputError
from .bindings import osr


class _ThreadCache(threading.local):
    """OSR objects are slow to make, and must not be shared between threads."""

    def __init__(self) -> None:
        self.references: dict[str, Any] = {}
        self.transformations: dict[tuple[str, str], Any] = {}


_cache = _ThreadCache()


def spatial_reference(crs: str) -> Any:
    known = _cache.references
    if crs not in known:
        reference = osr.SpatialReference()
        try:
            reference.SetFromUserInput(crs)
        except RuntimeError as error:
            raise InputError(f"“{crs[:80]}” is not a known CRS. Give one such as EPSG:32635.") from error
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        known[crs] = reference
    return known[crs]


def wkt_of(reference: Any) -> str:
    """Empty where there is no CRS, which GeoPackage spells as an "Undefined" one."""
    if reference is None or (reference.GetName() or "").lower().startswith("undefined"):
        return ""
    return reference.ExportToWkt(["FORMAT=WKT2_2019"])


def check_is_wkt(crs: str) -> None:
    """For a CRS from a stored file: other spellings can name files or addresses. GDAL raises RuntimeError."""
    osr.SpatialReference().ImportFromWkt(crs)


def crs_name(crs: str) -> str:
    reference = spatial_reference(crs)
    code = reference.GetAuthorityCode(None)
    return f"{reference.GetAuthorityName(None)}:{code}" if code else reference.GetName()


@lru_cache(maxsize=256)
def same_crs(first: str, second: str) -> bool:
    return first == second or bool(spatial_reference(first).IsSame(spatial_reference(second)))


def transformation(source: str, target: str) -> Any:
    """GDAL's own choice."""
    known = _cache.transformations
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
