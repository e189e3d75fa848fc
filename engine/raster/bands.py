"""What a raster's bands are. Where a file's tags are often wrong, a sample of its values decides."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...common.inputs import RasterInput
from ..geo import gdal
from ..runtime import feedback
from ..tables.missing import MAX_MAGNITUDE, NODATA_CODES
from .grid import Window

# From a window, the bands that were read and their stored values, to the pixels that hold no measurement, if any.
Screen = Callable[[Window, Sequence["BandInfo"], np.ndarray], "np.ndarray | None"]
Sample = Callable[[Sequence[int]], np.ndarray]  # from bands' numbers to stored values, shaped (band, cell)

# All of these are our own choices.
_OPAQUE = (255, 4095, 32_767, 65_535)  # the top of the ranges that alpha bands have
_MIN_OPAQUE_SHARE = 0.5  # of an alpha band's visible pixels; the others are feathered edges
_MIN_RAMP_VALUES = 11  # fewer are classes, however they are coloured
_MAX_RAMP_BEND = 8  # of 255: how far a ramp's step in colour differs from the next


@dataclass(frozen=True, eq=False)
class BandInfo:
    number: int
    name: str
    unit: str
    scale: float
    offset: float
    is_classes: bool
    is_masked: bool  # by the file's own mask
    blanks: np.ndarray  # ranges of stored values that mean nodata
    metadata: dict[str, str]
    is_named: bool
    data_type: str  # GDAL's name for it
    colour: str  # GDAL's colour interpretation, such as Red
    nodata: float | None  # as the file declares it, even if that is switched off in QGIS
    screen: Screen | None = None


def is_alpha(band: Any, sample: Sample) -> bool:
    """GDAL tags the fourth band of any 8-bit GeoTIFF as alpha unless told not to, near infrared too."""
    name = band.GetDescription().strip().lower()
    if band.GetColorInterpretation() != gdal.GCI_AlphaBand or name:
        return band.GetColorInterpretation() == gdal.GCI_AlphaBand and name == "alpha"
    values = sample([band.GetBand()])[0]
    visible = values[values > 0]
    if not visible.size:
        return True
    top = visible.max()
    is_fraction = top == 1 and (
        band.DataType != gdal.GDT_Byte or band.GetMetadataItem("NBITS", "IMAGE_STRUCTURE")
    )
    return bool((top in _OPAQUE or is_fraction) and np.mean(visible == top) > _MIN_OPAQUE_SHARE)


def describe(band: Any, source: RasterInput, sample: Sample) -> BandInfo:
    number, description = band.GetBand(), band.GetDescription().strip()
    name = description or f"{Path(source.path).stem}_{number}"
    blanks: list[tuple[float, float]] = [(value, value) for value in NODATA_CODES]
    blanks += [(low, high) for which, low, high in source.nodata_ranges if which == number]
    nodata = band.GetNoDataValue()
    if nodata is not None and number not in source.nodata_ignored:
        blanks.append((nodata, nodata))
    is_classes = bool(band.GetCategoryNames() or band.GetMetadataItem("CLASSES"))
    if not is_classes and band.GetColorTable():
        values = sample([number])[0]
        is_classes = not _is_ramp(band.GetColorTable(), values[values != nodata])
        if not is_classes:
            feedback.info(
                f"The colour table of “{name}” is a ramp, so its values count as amounts. "
                "If they are classes, give it in CLASS_RASTERS."
            )
    flags = band.GetMaskFlags()
    return BandInfo(
        number,
        name=name,
        unit=band.GetUnitType() or "",
        scale=band.GetScale() or 1.0,
        offset=band.GetOffset() or 0.0,
        is_classes=is_classes,
        is_masked=bool(flags & gdal.GMF_PER_DATASET and not flags & gdal.GMF_ALPHA),
        blanks=np.unique(np.clip(blanks, -MAX_MAGNITUDE, MAX_MAGNITUDE).astype(np.float32), axis=0),
        metadata=band.GetMetadata() or {},
        is_named=bool(description),
        data_type=gdal.GetDataTypeName(band.DataType),
        colour=gdal.GetColorInterpretationName(band.GetColorInterpretation()),
        nodata=nodata,
    )


def _is_ramp(table: Any, values: np.ndarray) -> bool:
    """Whether the colour changes evenly, or not at all, from most values in use to those on either side."""
    used = np.unique(values[(values > 0) & (values < table.GetCount() - 1)]).astype(np.int64).tolist()
    if len(used) < _MIN_RAMP_VALUES:
        return False
    below, own, above = (np.array([table.GetColorEntry(code + step) for code in used]) for step in (-1, 0, 1))
    bends = np.abs(below - 2 * own + above).max(axis=1)
    return bool(np.median(bends) <= _MAX_RAMP_BEND and (own != own[0]).any())
