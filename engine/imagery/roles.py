"""Which band is which."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .quality import auxiliary_in_names

# Each sensor's roles by band number.
_TM = {"1": "blue", "2": "green", "3": "red", "4": "nir", "5": "swir1", "6": "thermal", "7": "swir2"}
NUMBERED = {
    "landsat_tm": _TM,
    "landsat_etm": _TM,
    "landsat_oli": {
        "1": "coastal",
        "2": "blue",
        "3": "green",
        "4": "red",
        "5": "nir",
        "6": "swir1",
        "7": "swir2",
        "9": "cirrus",
        "10": "thermal",
    },
    "sentinel2": {
        "1": "coastal",
        "2": "blue",
        "3": "green",
        "4": "red",
        "5": "rededge1",
        "6": "rededge2",
        "7": "rededge3",
        "8": "nir",
        "8a": "nir2",
        "9": "watervapour",
        "10": "cirrus",
        "11": "swir1",
        "12": "swir2",
    },
}
ROLES = [*NUMBERED["sentinel2"].values(), "thermal", "yellow"]
# Not of the land surface, or not reflectance.
UNFIT_ROLES = ("watervapour", "cirrus", "thermal")

# The orders in which a sensor's unnamed bands are customarily stacked.
_CUSTOMARY_ORDERS = {
    "landsat_tm": ["1 2 3 4 5 7", "1 2 3 4 5 6 7"],
    "landsat_etm": ["1 2 3 4 5 7", "1 2 3 4 5 6 7"],
    "landsat_oli": ["2 3 4 5 6 7", "1 2 3 4 5 6 7"],
    "sentinel2": ["2 3 4 5 6 7 8 8a 11 12", "1 2 3 4 5 6 7 8 8a 9 11 12", "1 2 3 4 5 6 7 8 8a 9 10 11 12"],
    "rgb": ["red green blue"],
    "rgbn": ["red green blue nir"],
    "bgrn": ["blue green red nir"],
}
_SYNONYMS = {
    "coastal": "aerosol coastalaerosol coastalblue ultrablue",
    "rededge1": "rededge re re1",
    "rededge2": "re2",
    "rededge3": "re3",
    "nir": "nearinfrared nearir nir1 nirbroad broadnir",
    "nir2": "nirnarrow narrownir nir08 rededge4",
    "watervapour": "watervapor nir09",
    "swir1": "swir16 shortwaveinfrared1",
    "swir2": "swir22 shortwaveinfrared2",
    "thermal": "tir tir1 tirs1 lwir lwir11",
}
_ROLE_BY_WORD = {word: role for role in ROLES for word in [role, *_SYNONYMS.get(role, "").split()]}
_NUMBER = re.compile(r"(?:s[rt]_)?b0?([0-9]{1,2}a?)(?:_(?:median|[0-9]+m))?")


def role_in_name(name: str) -> str | None:
    """For `red`, `Red edge 1`, `nir_median` or `B4 (red)`."""
    words = re.sub(r"^(?:sr_)?b(?:and)?[ _]?[0-9]{1,2}a?\b|^b[0-9]{1,2}a?_|_median$", "", name.lower())
    return _ROLE_BY_WORD.get(re.sub("[^a-z0-9]", "", words))


def number_in_name(name: str) -> str | None:
    """For `B4`, `SR_B4`, `B8A` or `B04_10m`."""
    match = _NUMBER.fullmatch(name.lower())
    return match.group(1) if match else None


def _auxiliary_kinds(names: Sequence[str]) -> set[str]:
    return {one.kind for one in auxiliary_in_names(names).values()}


def is_hls(names: Sequence[str]) -> bool:
    """Harmonized Landsat and Sentinel-2, whose products L30 and S30 keep each satellite's band numbers."""
    return any("Fmask" in name for name in names)  # its own spelling: other Landsat stacks have an fmask


def level_in_names(names: Sequence[str]) -> str:
    is_corrected = _auxiliary_kinds(names) & {"fmask", "scl", "aot"}
    return "surface" if is_corrected or any(name.upper().startswith("SR_B") for name in names) else ""


def sensor_in_names(names: Sequence[str]) -> str:
    """Only where the names can belong to one sensor alone."""
    numbers, roles = set(map(number_in_name, names)), set(map(role_in_name, names))
    kinds, upper = _auxiliary_kinds(names), [name.upper() for name in names]
    # B1 to B12 without a gap may be any numbered stack.
    if "8a" in numbers or ("12" in numbers and "10" not in numbers) or {"rededge3", "swir2"} <= roles:
        return "sentinel2"
    if numbers != {None} and any(kind in ("scl", "qa60") or kind.startswith("msk_") for kind in kinds):
        return "sentinel2"
    # L30 has no band 8, and S30's band 5 is red edge, which is not exported without near infrared.
    if is_hls(names) and numbers & {"5", "8"}:
        return "sentinel2" if "8" in numbers else "landsat_oli"
    # Band 6 is reflectance on OLI, and temperature on TM and ETM+.
    if any(name.startswith("SR_B6") for name in upper) or (
        "qa_pixel" in kinds and numbers & {"9", "10", "11"}
    ):
        return "landsat_oli"
    if any(name.startswith("ST_B6") for name in upper):
        return "landsat_tm"
    return "landsat_etm" if "B6_VCID_1" in upper else ""


def customary_roles(sensor: str, count: int) -> list[str]:
    """For `count` unnamed bands; empty if the sensor's are not usually stacked so."""
    for order in _CUSTOMARY_ORDERS[sensor]:
        bands = order.split()
        if len(bands) == count:
            return [NUMBERED.get(sensor, {}).get(band, band) for band in bands]
    return []
