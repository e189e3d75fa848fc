"""How the catalogues name Sentinel-2's and Landsat's files, and what their numbers mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..imagery import quality
from ..imagery.offset import SENTINEL_COUNTS, SENTINEL_OFFSET
from ..imagery.product import Acquisition
from ..runtime import feedback
from .items import Item

_FIRST_WITH_OFFSET = "04.00"  # of Sentinel-2's processing baselines
_REPROCESSED, _AS_FIRST_PROCESSED = "sentinel-2-c1-l2a", "sentinel-2-l2a"
_LANDSAT_SCALE, _LANDSAT_OFFSET = 2.75e-5, -0.2  # of Collection 2's surface reflectance (USGS)
_LANDSAT_SENSORS = {
    "4": "landsat_tm",
    "5": "landsat_tm",
    "7": "landsat_etm",
    "8": "landsat_oli",
    "9": "landsat_oli",
}


@dataclass(frozen=True)
class Satellites:
    name: str
    collections: tuple[str, ...]
    # Each role's pixel size in metres, and its asset's keys at Earth Search and at Planetary Computer.
    bands: dict[str, tuple[float, tuple[str, ...]]]
    mask: tuple[str, ...]
    mask_fill: int
    obscured: Callable[..., np.ndarray]  # from the mask's codes, and whether snow counts
    unseen: Callable[[np.ndarray], np.ndarray]
    saturation: tuple[str, ...]
    scale: float
    offset: Callable[[Item], float | None]  # None where only the pixels can tell
    sensor: Callable[[Item], str]
    usable: Callable[[list[Item]], list[Item]]
    credit: str  # with the years
    when: str  # for a search that finds nothing

    def bytes_per_m2(self, roles: Sequence[str]) -> float:
        """Of one scene, before compression."""
        return sum(np.uint16().itemsize / self.bands[role][0] ** 2 for role in roles)


def acquisition_of(item: Item) -> Acquisition:
    processing = (
        _baseline(item),
        str(item.collection == _REPROCESSED),
        item.text("s2:generation_time") or item.text("created"),
    )
    return Acquisition(item.text("platform").lower(), item.time, processing)


def _baseline(item: Item) -> str:
    """Such as 04.00; empty if it is not stated."""
    stated = f"N{item.text('s2:processing_baseline')} {item.text('s2:product_uri')}"
    match = re.search(r"N([0-9]{2})\.?([0-9]{2})", stated)
    return ".".join(match.groups()) if match else ""


def _sentinel_offset(item: Item) -> float | None:
    """By the baseline and never by the date, since old scenes are reprocessed.

    Earth Search's older collection declares the offset even where it has been subtracted. Its flag is right where it
    says so, but is false on some such scenes too.
    """
    baseline, flag = _baseline(item), item.properties.get("earthsearch:boa_offset_applied")
    if flag is True or (baseline and baseline < _FIRST_WITH_OFFSET):
        return 0.0
    is_earth_searchs_older = item.collection == _AS_FIRST_PROCESSED and (
        flag is False or "red" in item.assets
    )
    return None if is_earth_searchs_older or not baseline else -SENTINEL_OFFSET


def _landsat_sensor(item: Item) -> str:
    return _LANDSAT_SENSORS.get(item.text("platform")[-1:], "")


def _usable_landsat(items: list[Item]) -> list[Item]:
    """Tier 2 may lie over 12 m off. The older sensors' bands differ a little, and Landsat 7 has had gaps since 2003."""
    kept = [
        item for item in items if _landsat_sensor(item) and item.text("landsat:collection_category") != "T2"
    ]
    kept = [item for item in kept if _landsat_sensor(item) == "landsat_oli"] or kept
    if len(kept) < len(items):
        feedback.info(
            f"Left out, as Tier 2 or of an older sensor: {len(items) - len(kept)} of {len(items)} scenes."
        )
    return kept


SATELLITES = {
    "sentinel2": Satellites(
        name="Sentinel-2",
        collections=(
            _REPROCESSED,
            _AS_FIRST_PROCESSED,
        ),  # the first lacks some years, and only Earth Search has it
        bands={
            "coastal": (60, ("coastal", "B01")),
            "blue": (10, ("blue", "B02")),
            "green": (10, ("green", "B03")),
            "red": (10, ("red", "B04")),
            "rededge1": (20, ("rededge1", "B05")),
            "rededge2": (20, ("rededge2", "B06")),
            "rededge3": (20, ("rededge3", "B07")),
            "nir": (10, ("nir", "B08")),
            "nir2": (20, ("nir08", "B8A")),
            "swir1": (20, ("swir16", "B11")),
            "swir2": (20, ("swir22", "B12")),
        },
        mask=("scl", "SCL"),
        mask_fill=0,
        obscured=quality.scene_classes,
        unseen=quality.no_scene_class,
        saturation=(),
        scale=1 / SENTINEL_COUNTS,
        offset=_sentinel_offset,
        sensor=lambda item: "sentinel2",
        usable=list,
        credit="Contains modified Copernicus Sentinel data {years}",
        when="Sentinel-2 began in mid-2015, and is patchy before 2017; Landsat (COLLECTION) goes back to 1982.",
    ),
    "landsat": Satellites(
        name="Landsat",
        collections=("landsat-c2-l2",),
        bands={
            "coastal": (30, ("coastal",)),
            "blue": (30, ("blue",)),
            "green": (30, ("green",)),
            "red": (30, ("red",)),
            "nir": (30, ("nir08",)),
            "swir1": (30, ("swir16",)),
            "swir2": (30, ("swir22",)),
        },
        mask=("qa_pixel",),
        mask_fill=1,
        obscured=quality.landsat_collection_2,
        unseen=quality.landsat_fill,
        saturation=("qa_radsat",),
        scale=_LANDSAT_SCALE,
        offset=lambda item: _LANDSAT_OFFSET,
        sensor=_landsat_sensor,
        usable=_usable_landsat,
        credit="Landsat imagery courtesy of the U.S. Geological Survey",
        when="Landsat's surface reflectance begins in 1982.",
    ),
}
