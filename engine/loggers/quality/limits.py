"""The values that each kind of channel can have."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ....common.units import HOUR
from ..kinds import Kind, words


class _Scale(NamedTuple):
    unit: str  # a pattern for the words of a name and its unit
    possible: tuple[float, float]
    usual: tuple[float, float]  # a record that is not mostly within these is in another unit


def _temperatures(low: float, high: float, usual_high: float) -> list[_Scale]:
    celsius = np.array([[low, high], [-45, usual_high]])
    scales = {
        r"(°|\bdeg ?|\bt?)c\b|celsius": celsius,
        r"(°|\bdeg ?)f\b|fahrenheit": celsius * 1.8 + 32,
        r"\bk\b|kelvin": celsius + 273.15,
    }
    return [_Scale(unit, (*ends[0].tolist(),), (*ends[1].tolist(),)) for unit, ends in scales.items()]


# The limits of air temperature, pressure's upper one, wind speed and sunlight's upper one are those of Zahumenský
# (2004). The others are our own choice, and leave room for a sound probe's offset. Without a stated unit, the first
# scale that fits is taken.
_SCALES = {
    Kind.AIR_TEMPERATURE: _temperatures(-80, 60, 48),
    Kind.SOIL_TEMPERATURE: _temperatures(-50, 80, 55),
    Kind.TEMPERATURE: _temperatures(-80, 80, 55),
    Kind.HUMIDITY: [_Scale("fraction", (0, 1.05), (0.05, 1.05)), _Scale("%", (0, 105), (1.05, 105))],
    Kind.SOIL_WATER: [_Scale(r"m 3 m", (-0.1, 1), (0, 1)), _Scale("%", (-10, 100), (0, 100))],
    Kind.VPD: [
        _Scale(r"\bk ?pa\b", (-0.2, 12), (0, 8)),
        _Scale(r"\b(h ?pa|mbar)\b", (-2, 120), (0, 80)),
        _Scale(r"\bpa\b", (-200, 12_000), (0, 8_000)),
    ],
    Kind.PRESSURE: [
        _Scale(r"\bk ?pa\b", (45, 110), (50, 108)),
        _Scale(r"\b(h ?pa|mbar)\b", (450, 1_100), (500, 1_080)),
    ],
    Kind.WIND: [_Scale(r"\bm ?s\b", (-0.5, 75), (0, 30)), _Scale(r"km ?h", (-2, 270), (0, 110))],
    Kind.DIRECTION: [_Scale("deg", (-180, 360), (-180, 360))],
    Kind.SUNLIGHT: [
        _Scale(r"\b(w ?m|rg|sw|ghi)\b", (-50, 1_600), (-20, 1_250)),
        _Scale(r"mol|\b(ppfd|par)\b", (-100, 3_500), (-40, 2_700)),
        _Scale("lux", (-100, 350_000), (-40, 350_000)),
    ],
}
_MAX_SAMPLE = 50_000
_RAIN_IN_AN_HOUR = 420  # mm: about the world's record, which grows as the root of the duration


def possible_range(kind: Kind, label: str, values: np.ndarray, step: int) -> tuple[float, float] | None:
    """None if the readings do not fit any unit of their kind. `label` is the channel's name and unit."""
    readings = values[~np.isnan(values)]
    if not len(readings):
        return None
    # A run of equal readings counts once, so that a dead probe's do not outvote the rest.
    levels = readings[np.append(True, np.diff(readings) != 0)]
    levels = levels[:: len(levels) // _MAX_SAMPLE + 1]
    if kind == Kind.RAIN:  # no less than an hour's, since a gauge may log its rate
        return (
            (0, round(_RAIN_IN_AN_HOUR * max(step / HOUR, 1) ** 0.5))
            if (readings >= 0).mean() > 0.8
            else None
        )
    scales = _SCALES.get(kind, [])
    stated = [scale for scale in scales if re.search(scale.unit, words(label))]
    fitting = [scale for scale in stated + scales if _fits(scale, levels)]
    if not fitting:
        return None
    if fitting[0] not in stated and kind in (Kind.VPD, Kind.SUNLIGHT):
        # A dull month in one unit is like a bright one in the next.
        return fitting[min(1, len(fitting) - 1)].possible
    return fitting[0].possible


def _fits(scale: _Scale, levels: np.ndarray) -> bool:
    (low, high), (usual_low, usual_high) = scale.possible, scale.usual
    possible = levels[(levels >= low) & (levels <= high)]
    if len(possible) < 0.8 * len(levels):
        return False
    return bool(usual_low <= np.median(possible) and np.quantile(possible, 0.98) <= usual_high)
