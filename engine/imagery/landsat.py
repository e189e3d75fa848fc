"""Landsat 4 to 9: Collection 2 at Levels 1 and 2, and older Level 1 products.

Level 1 becomes top-of-atmosphere reflectance as in Chander, Markham and Helder (2009).
"""

from __future__ import annotations

import datetime
import json
import math
import posixpath
from collections.abc import Callable
from functools import partial

import numpy as np

from ...common.errors import InputError
from . import quality
from .product import Acquisition, Files, Product, ProductBand, read_bytes, read_xml, utc_time
from .roles import NUMBERED, UNFIT_ROLES
from .scene import Flags

# The sun's irradiance in W/m²/µm (Chander, Markham and Helder 2009), for products that give only radiance.
_IRRADIANCE = {
    "LANDSAT_4": {"1": 1983, "2": 1795, "3": 1539, "4": 1028, "5": 219.8, "7": 83.49},
    "LANDSAT_5": {"1": 1983, "2": 1796, "3": 1536, "4": 1031, "5": 220.0, "7": 83.44},
    "LANDSAT_7": {"1": 1997, "2": 1812, "3": 1533, "4": 1039, "5": 230.8, "7": 84.90},
}
_SENSORS = {"OLI_TIRS": "landsat_oli", "OLI": "landsat_oli", "ETM": "landsat_etm", "TM": "landsat_tm"}
_RULES: dict[int, Callable[..., np.ndarray]] = {
    0: quality.landsat_before_collections,
    1: quality.landsat_collection_1,
    2: quality.landsat_collection_2,
}
# The Earth's orbit.
_ECCENTRICITY, _DEGREES_PER_DAY, _PERIHELION_DAY = 0.01672, 0.9856, 4


def _groups(path: str) -> dict[str, dict[str, str]]:
    """The metadata's keys and values by group, from any of its three formats."""
    if path.lower().endswith(".xml"):
        return {group.tag: {item.tag: item.text or "" for item in group} for group in read_xml(path)}
    text = read_bytes(path).decode("utf-8-sig")
    if path.lower().endswith(".json"):
        return next(iter(json.loads(text).values()))
    groups: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for line in text.splitlines():
        key, _, value = (part.strip().strip('"') for part in line.partition("="))
        if key == "GROUP":
            current = groups.setdefault(value, {})
        else:
            current[key] = value
    return groups


def read_landsat(path: str, files: Files, mask_snow: bool) -> Product:
    groups = _groups(path)
    is_surface = groups.get("PRODUCT_CONTENTS", {}).get("PROCESSING_LEVEL", "").startswith("L2")
    # Level 2 metadata repeats its keys for the Level 1 product that it came from.
    items = {
        key: value
        for name, group in groups.items()
        if not (is_surface and name.startswith("LEVEL1"))
        for key, value in group.items()
    }
    if items["SENSOR_ID"] not in _SENSORS:
        raise InputError(f"“{path}” is from the {items['SENSOR_ID']} sensor; only TM, ETM+ and OLI are read.")
    sensor, date = _SENSORS[items["SENSOR_ID"]], datetime.date.fromisoformat(items["DATE_ACQUIRED"])
    elevation = float(items["SUN_ELEVATION"])
    if not 0 < elevation <= 90:
        raise InputError(f"“{path}” was taken with the sun below the horizon, so it has no reflectance.")
    bands = {}
    for number, role in NUMBERED[sensor].items():
        if role in UNFIT_ROLES or not (file := files.named(items[f"FILE_NAME_BAND_{number}"])):
            continue
        gain = 1.0 if is_surface else 1 / math.sin(math.radians(elevation))
        kind = "REFLECTANCE"
        if not is_surface and f"REFLECTANCE_MULT_BAND_{number}" not in items:
            kind = "RADIANCE"
            gain = gain * math.pi * _sun_distance(date) ** 2 / _IRRADIANCE[items["SPACECRAFT_ID"]][number]
        scale, offset = float(items[f"{kind}_MULT_BAND_{number}"]), float(items[f"{kind}_ADD_BAND_{number}"])
        saturated = float(items.get(f"QUANTIZE_CAL_MAX_BAND_{number}", ProductBand.saturated))
        bands[role] = ProductBand(file, gain * scale, gain * offset, saturated)
    clouds = files.named(items.get("FILE_NAME_QUALITY_L1_PIXEL") or items.get("FILE_NAME_BAND_QUALITY", ""))
    saturation = files.named(items.get("FILE_NAME_QUALITY_L1_RADIOMETRIC_SATURATION", ""))
    rule = _RULES[int(items.get("COLLECTION_NUMBER", 0))]
    flags = Flags(clouds) if clouds else None
    acquisition = Acquisition(
        items.get("SPACECRAFT_ID", sensor),
        utc_time(f"{date}T{items.get('SCENE_CENTER_TIME', '00:00')}"),
        (items.get("DATE_PRODUCT_GENERATED") or items.get("FILE_DATE", ""),),
    )
    return Product(
        name=posixpath.basename(path).rpartition("_MTL")[0] or posixpath.basename(path),
        sensor=sensor,
        level="surface" if is_surface else "toa",
        acquisition=acquisition,
        bands=bands,
        sun=(90 - elevation, float(items["SUN_AZIMUTH"])),
        obscured=flags.where(partial(rule, mask_snow=mask_snow)) if flags else None,
        saturated=Flags(saturation).where(quality.landsat_saturation) if saturation else None,
        unseen=flags.where(quality.landsat_fill) if flags else None,
    )


def _sun_distance(date: datetime.date) -> float:
    """In astronomical units."""
    days = date.timetuple().tm_yday - _PERIHELION_DAY
    return 1 - _ECCENTRICITY * math.cos(math.radians(_DEGREES_PER_DAY * days))
