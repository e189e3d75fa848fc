"""Whether an image still carries an offset, such as the 0.1 that Sentinel-2 adds from baseline 04.00.

An offset does not cancel in a ratio: it turns an NDVI of 0.8 into 0.5. The thresholds are our own choices.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

SENTINEL_OFFSET, SENTINEL_COUNTS = 0.1, 10_000  # counts = (reflectance + 0.1) × 10,000
MIN_FLOOR = SENTINEL_OFFSET - 0.002  # less noise
_MIN_FLOOR_WITH_WATER = 0.07  # over-corrected water lies below the offset
_GREENEST = 90  # the percentile of near infrared minus red
_MIN_GREEN, _MIN_LUSH = 0.1, 0.2  # that difference, in some vegetation and in closed canopy
_MIN_FLOOR_SHARE = (
    0.15  # of the brightest band's median: a camera's 16-bit counts are high, but its floor is not
)


def has_offset(
    by_role: Mapping[str, np.ndarray], darkest: float, typical: float, is_counts: bool, is_sentinel: bool
) -> bool:
    """From a sample of the bands, the 1st percentile of the darkest, and the median of the brightest.

    Desert and snow are bright in all bands too, so an unknown sensor is suspected only where there is vegetation.
    """
    unit = SENTINEL_COUNTS if is_counts else 1
    if darkest < _MIN_FLOOR_WITH_WATER * unit or (is_counts and darkest < _MIN_FLOOR_SHARE * typical):
        return False
    red, greenness = _greenest(by_role)
    if darkest > MIN_FLOOR * unit:
        return is_sentinel or greenness > _MIN_GREEN * unit
    # Leaves absorb over nine tenths of the red.
    return greenness > _MIN_LUSH * unit and red > SENTINEL_OFFSET * unit


def red_lacks_offset(red: np.ndarray) -> bool:
    """Whether Sentinel-2's counts of the clear ground are too dark to still hold the offset."""
    darkest, typical = np.percentile(red / SENTINEL_COUNTS, [1, 50])
    return bool(darkest < _MIN_FLOOR_WITH_WATER or typical < MIN_FLOOR)


def _greenest(by_role: Mapping[str, np.ndarray]) -> tuple[float, float]:
    """The greenest pixels' red, and how much brighter they are in the near infrared."""
    red, nir = by_role.get("red"), by_role.get("nir", by_role.get("nir2"))
    if red is None or nir is None or np.isnan(nir - red).all():
        return 0.0, 0.0
    greenness = float(np.nanpercentile(nir - red, _GREENEST))
    return float(np.median(red[nir - red >= greenness])), greenness
