"""The CRS and the unit of Z that a LAS header states, as WKT or as GeoTIFF keys."""

from __future__ import annotations

import contextlib
import re
from typing import Any

import laspy

from ...common.units import factor
from .. import geo
from ..geo import osr

FOOT = factor("feet", "m")
_PROJECTED_KEY, _LINEAR_UNIT_KEY, _VERTICAL_KEY, _VERTICAL_UNIT_KEY = 3072, 3076, 4096, 4099  # of GeoTIFF
_UNITS = {9001: 1.0, 9002: FOOT, 9003: factor("us_feet", "m")}  # in metres, by EPSG code
_SAME_UNIT = 0.01  # metres: it tells a foot from a metre, and not one kind of foot from another
# Suppliers' WKT often has its vertical part where PROJ does not look, or with a wrong factor beside the unit's name.
_VERTICAL_UNIT = re.compile(
    r'VERT_?CS\s*\[.*?UNIT\s*\[\s*"[^"]*?(?:(met(?:re|er))|foot|feet|ft)', re.I | re.S
)


def same_unit(one: float, other: float) -> bool:
    return abs(one - other) <= _SAME_UNIT


def horizontal_part(crs: str) -> str:
    reference = geo.spatial_reference(crs).Clone()
    if reference.IsCompound():
        reference.StripVertical()
    return geo.wkt_of(reference)


def vertical_unit(crs: str) -> float | None:
    """In metres, if it has a vertical part."""
    if crs and (reference := geo.spatial_reference(crs)).IsCompound():
        return reference.GetTargetLinearUnits("VERT_CS")
    return None


def with_vertical_unit(crs: str, z_unit: float) -> str:
    """As the WKT that LAS asks for."""
    horizontal = geo.spatial_reference(crs).ExportToWkt()
    unit = "metre" if z_unit == 1 else "foot" if z_unit == FOOT else "US survey foot"
    vertical = f'VERT_CS["unknown",VERT_DATUM["unknown",2005],UNIT["{unit}",{z_unit!r}],AXIS["Up",UP]]'
    return f'COMPD_CS["{geo.spatial_reference(crs).GetName()}",{horizontal},{vertical}]'


def stated_crs(header: Any) -> tuple[str, list[float]]:
    """The CRS, or nothing; and the metres in a unit of Z, from each record that tells."""
    records = [*header.vlrs, *(header.evlrs or [])]
    text = next(
        (record.string for record in records if isinstance(record, laspy.vlrs.known.WktCoordinateSystemVlr)),
        "",
    )
    keys = {key.id: key.value_offset for record in records for key in getattr(record, "geo_keys", [])}
    crs = _from_wkt(text) or _from_keys(keys)
    z_unit = vertical_unit(crs)
    if not z_unit and (match := _VERTICAL_UNIT.search(text)):
        z_unit = 1.0 if match[1] else FOOT
    z_units = [unit for unit in (z_unit, _UNITS.get(keys.get(_VERTICAL_UNIT_KEY, 0))) if unit]
    if not z_units:  # a vertical CRS's code often stands for its datum alone, so it comes last
        with contextlib.suppress(RuntimeError, KeyError):
            z_units = [_from_code(keys[_VERTICAL_KEY]).GetTargetLinearUnits("VERT_CS")]
    return crs, z_units


def _from_wkt(text: str) -> str:
    reference = osr.SpatialReference()
    with contextlib.suppress(RuntimeError):
        if text and not reference.ImportFromWkt(text):
            return geo.wkt_of(reference)
    return ""


def _from_code(code: int) -> Any:
    reference = osr.SpatialReference()
    reference.ImportFromEPSG(code)
    return reference


def _from_keys(keys: dict[int, int]) -> str:
    try:
        reference = _from_code(keys[_PROJECTED_KEY])
    except (RuntimeError, KeyError):
        return ""
    unit = _UNITS.get(keys.get(_LINEAR_UNIT_KEY, 0))
    if unit and not same_unit(unit, reference.GetLinearUnits()):
        reference.SetLinearUnitsAndUpdateParameters("metre" if unit == 1 else "foot", unit)
    return geo.wkt_of(reference)
