"""The ends of the fills' intervals, which stop where their channel does."""

from __future__ import annotations

import numpy as np

from .blanks import MIN_VALUES
from .diurnal import dark_limit, night_readings
from .filling import ChannelFill
from .kinds import TEMPERATURES, Kind
from .series import Series

# So large a share of the readings at one extreme makes it a bound of the channel. Our own choice.
_RESTING_SHARE = 0.005


def interval_ends(
    fill: ChannelFill, half_width: np.ndarray, readings: np.ndarray, kind: Kind, series: Series
) -> tuple[np.ndarray, np.ndarray]:
    fills, known = fill.values, readings[~np.isnan(readings)]
    if kind == Kind.DIRECTION:  # clockwise from the lower end to the upper
        start, is_any = -180 if known.min() < 0 else 0, half_width >= 180
        lower, upper = ((fills + side * half_width - start) % 360 + start for side in (-1, 1))
        return np.where(is_any, start, lower), np.where(is_any, start + 360, upper)
    lower = np.maximum(fills - half_width, _bound(known, known.min(), -1, kind))
    upper = np.minimum(fills + half_width, _bound(known, known.max(), 1, kind))
    if kind == Kind.SUNLIGHT and series.is_subdaily:
        is_day = np.isnan(night_readings(readings, series.period)[fill.estimates.steps])
        upper = np.minimum(upper, np.where(is_day, known.max(), dark_limit(readings))).clip(min=fills)
    return lower, upper


def _bound(known: np.ndarray, extreme: float, side: int, kind: Kind) -> float:
    """An extreme that the channel rests on, or a zero that it never crosses; else none."""
    if kind != Kind.STEM and np.count_nonzero(known == extreme) >= max(
        _RESTING_SHARE * len(known), MIN_VALUES
    ):
        return extreme
    return 0 if kind not in (*TEMPERATURES, Kind.STEM) and side * extreme <= 0 else side * np.inf
