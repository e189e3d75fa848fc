"""The tiled maps that go with the imagery: heights, tree cover and radar."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...common.style import LayerStyle
from ..raster.geotiff import Band

_NO_HEIGHT = -32767  # its files declare no nodata, and 0 would pass for sea level
_TREE_COVER, _MANGROVES = 10, 95  # WorldCover's classes
# Of the PALSAR mosaic (JAXA): gamma nought in dB = 20 log10(count) − 83. Its mask's other codes are layover and shadow.
_CALIBRATION_DB, _RADAR_NODATA = -83.0, 1
_WATER, _LAND = 50, 255


@dataclass(frozen=True)
class Theme:
    output: str  # its name among the job's
    name: str
    collection: str
    assets: dict[str, float]  # each one's fill
    convert: Callable[[np.ndarray], np.ndarray]  # from the assets' values to the bands
    bands: list[Band]
    credit: str
    gap: str  # why ground may have no tile
    style: Callable[[str], LayerStyle]  # for a title
    is_yearly: bool = False
    cell_size: float | None = None  # to write it in step with the image; otherwise it keeps its own pixels


def _forest(classes: np.ndarray) -> np.ndarray:
    return np.where(classes > 0, np.isin(classes, (_TREE_COVER, _MANGROVES)), np.nan)


def _decibels(values: np.ndarray) -> np.ndarray:
    counts, mask = values[:-1], values[-1]
    counts = np.where((counts > _RADAR_NODATA) & np.isin(mask, (_WATER, _LAND)), counts, np.nan)
    return 20 * np.log10(counts) + _CALIBRATION_DB


DEM = Theme(
    output="dem",
    name="Copernicus DEM GLO-30",
    collection="cop-dem-glo-30",
    assets={"data": _NO_HEIGHT},
    convert=lambda heights: heights,
    bands=[Band("elevation", "m")],
    credit="Produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and Space GmbH 2014-2018 "
    "provided under COPERNICUS by the European Union and ESA; all rights reserved",
    gap="It has no tiles over the sea, nor over a few countries.",
    style=lambda title: LayerStyle(title, is_grey=True),
)
FOREST = Theme(
    output="mask",
    name="ESA WorldCover",
    collection="esa-worldcover",
    assets={"map": 0},
    convert=_forest,
    bands=[Band("forest", is_classes=True)],
    credit="© ESA WorldCover project {year} / Contains modified Copernicus Sentinel data ({year}) processed by ESA "
    "WorldCover consortium",
    gap="It has none over the open sea.",
    style=lambda title: LayerStyle(f"Tree cover, {title}", ramp=(0, 1)),
    is_yearly=True,
    cell_size=10,
)
RADAR = Theme(
    output="radar",
    name="ALOS PALSAR mosaic",
    collection="alos-palsar-mosaic",
    assets={"HH": _RADAR_NODATA, "HV": _RADAR_NODATA, "mask": 0},
    convert=_decibels,
    bands=[Band("palsar_hh", "dB"), Band("palsar_hv", "dB")],
    credit="PALSAR mosaic {year} © JAXA",
    gap="That is sea, radar shadow, layover or a gap in that year's mosaic.",
    style=lambda title: LayerStyle(title, is_grey=True, band=2),
    is_yearly=True,
)
