"""Landsat 4 to 9: Collection 2 at Levels 1 and 2, and older Level 1 products."""

from __future__ import annotations

import datetime
import json
import math
import posixpath
from collections.abc import Callable
from functools import partial

import numpy as np

from ...common.errors import InputError
from .product import Files, Product, ProductBand, read_bytes, read_xml
from .roles import NUMBERED, UNFIT_ROLES
from .scene import flags

# The sun's irradiance in W/m²/µm (Chander, Markham and Helder 2009), for products that give only radiance.
_IRRADIANCE = {
    "LANDSAT_4": {"1": 1983, "2": 1795, "3": 1539, "4": 1028, "5": 219.8, "7": 83.49},
    "LANDSAT_5": {"1": 1983, "2": 1796, "3": 1536, "4": 1031, "5": 220.0, "7": 83.44},
    "LANDSAT_7": {"1": 1997, "2": 1812, "3": 1533, "4": 1039, "5": 230.8, "7": 84.90},
}
_SENSORS = {"OLI_TIRS": "landsat_oli", "OLI": "landsat_oli", "ETM": "landsat_etm", "TM": "landsat_tm"}


def _groups(path: str) -> dict[str, dict[str, str]]:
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
        gain, kind = 1.0 if is_surface else 1 / math.sin(math.radians(elevation)), "REFLECTANCE"
        if not is_surface and f"REFLECTANCE_MULT_BAND_{number}" not in items:
            distance = 1 - 0.01672 * math.cos(math.radians(0.9856 * (date.timetuple().tm_yday - 4)))
            gain, kind = (
                gain * math.pi * distance**2 / _IRRADIANCE[items["SPACECRAFT_ID"]][number],
                "RADIANCE",
            )
        bands[role] = ProductBand(
            file, *(gain * float(items[f"{kind}_{term}_BAND_{number}"]) for term in ("MULT", "ADD"))
        )
    quality = files.named(items.get("FILE_NAME_QUALITY_L1_PIXEL") or items.get("FILE_NAME_BAND_QUALITY", ""))
    rule: Callable[..., np.ndarray] = _RULES[int(items.get("COLLECTION_NUMBER", 0))]
    return Product(
        posixpath.basename(path).rpartition("_MTL")[0] or posixpath.basename(path),
        sensor,
        "surface" if is_surface else "toa",
        date,
        bands,
        (90 - elevation, float(items["SUN_AZIMUTH"])),
        flags(quality, partial(rule, snow=mask_snow)) if quality else None,
    )


def _is_sure(bits: np.ndarray, first: int) -> np.ndarray:
    return (bits >> first) & 3 == 3


def _before_collections(bits: np.ndarray, snow: bool) -> np.ndarray:
    return (bits & 1 > 0) | _is_sure(bits, 14) | _is_sure(bits, 12) | (_is_sure(bits, 10) & snow)


def _collection_1(bits: np.ndarray, snow: bool) -> np.ndarray:
    """Fill, cloud, shadow, cirrus and snow."""
    return (bits & 0b10001 > 0) | _is_sure(bits, 7) | _is_sure(bits, 11) | (_is_sure(bits, 9) & snow)


def _collection_2(bits: np.ndarray, snow: bool) -> np.ndarray:
    """From bit 0: fill, cloud's edge, cirrus, cloud, shadow and snow. The "clear" bit does not exclude shadow."""
    return bits & (0b111111 if snow else 0b11111) > 0


_RULES = {0: _before_collections, 1: _collection_1, 2: _collection_2}
