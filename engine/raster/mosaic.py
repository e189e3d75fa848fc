"""The gaps between a VRT's sources. Where it declares no nodata, GDAL gives them as zeros."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..geo import gdal
from .grid import Window

_ROUNDING = 1e-3  # of a pixel, as GDAL's own


def source_boxes(band: Any) -> np.ndarray | None:
    """Left, top, right and bottom of each source. None unless the band may have such gaps."""
    if band.GetDataset().GetDriver().ShortName != "VRT" or band.GetNoDataValue() is not None:
        return None
    places = [_place(source) for source in (band.GetMetadata("vrt_sources") or {}).values()]
    if not places or not all(places):  # a source without a place fills the band
        return None
    rectangles = np.array(places)
    starts, ends = rectangles[:, :2], rectangles[:, :2] + rectangles[:, 2:]
    boxes = np.hstack([np.floor(starts + _ROUNDING), np.ceil(ends - _ROUNDING)]).astype(np.int64)
    is_whole = (boxes[:, :2] <= 0).all(axis=1) & (boxes[:, 2:] >= (band.XSize, band.YSize)).all(axis=1)
    return None if is_whole.any() else boxes


def _place(source: str) -> list[float]:
    """From a source's XML, which GDAL parses into lists of a type, a name and children."""
    for _, name, *attributes in gdal.ParseXMLString(source)[2:]:
        if name == "DstRect":
            values = {key: text for _, key, (_, text) in attributes}
            return [float(values[key]) for key in ("xOff", "yOff", "xSize", "ySize")]
    return []


def gaps_in(window: Window, boxes: np.ndarray) -> np.ndarray:
    is_gap = np.ones(window.shape, bool)
    moved = (boxes - window.origin * 2).clip(0, (window.width, window.height) * 2)
    for left, top, right, bottom in moved[(moved[:, 2:] > moved[:, :2]).all(axis=1)].tolist():
        is_gap[top:bottom, left:right] = False
    return is_gap
