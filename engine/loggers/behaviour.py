"""Tells rain, sunlight, stems and directions by their records, for channels whose names say nothing."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...common.units import DAY

# All thresholds are our own choice.
_MIN_DAYS = 3
_MIN_STEPS_A_DAY = 4


def _whole_days(column: np.ndarray, step: int) -> np.ndarray:
    """Shaped (day, time of day): the days without a gap, with at most 48 of their readings."""
    period = round(DAY / step)
    if period < _MIN_STEPS_A_DAY:
        return np.zeros((0, 1))
    days = column[: len(column) // period * period].reshape(-1, period)[:, :: -(-period // 48)]
    return days[np.isfinite(days).all(axis=1)]


def is_running_total(readings: np.ndarray) -> bool:
    """It rises often, and falls only when it is set back."""
    changes = np.diff(readings)
    return bool((changes > 0).sum() > 4 * (changes < 0).sum() + 2)


def is_like_sunlight(column: np.ndarray, step: int) -> bool:
    """At its floor at the same hours of every night, and above it at the same hours of every day."""
    if len(days := _whole_days(column, step)) < _MIN_DAYS:
        return False
    floor, high = np.quantile(days, [0.1, 0.99])
    dark_share = (np.abs(days - floor) <= 0.005 * (high - floor)).mean(axis=0)
    return bool(abs(floor) < 0.02 * high and (dark_share >= 0.97).mean() >= 0.15 and dark_share.min() <= 0.1)


def is_like_rain(column: np.ndarray, step: int) -> bool:
    """Mostly exact zeros, between many showers of different sizes that keep to no time of day."""
    steps = np.flatnonzero(np.isfinite(column))
    readings = column[steps]
    is_wet = readings > 0
    showers = int((is_wet[1:] & ~is_wet[:-1]).sum())
    if (readings < 0).mean() > 0.002 or is_wet.mean() > (0.6 if step >= DAY else 0.35) or showers < 3:
        return False
    wet = readings[is_wet]
    if len(np.unique(wet)) < 3 or wet.std() < 0.3 * wet.mean() or is_running_total(readings):
        return False
    if step > DAY / _MIN_STEPS_A_DAY:
        return True
    # The mean resultant length of the wet times of day: about 0.6 for daylight, and 0.3 for summer storms.
    clock = abs(np.exp(2j * np.pi * steps[is_wet] * step / DAY).mean())
    return bool(clock < 0.4 + 1 / showers)


def is_like_stem(column: np.ndarray, step: int) -> bool:
    """It shrinks and swells each day, and grows by many days' swings. Soil water falls between its sudden rises."""
    days = _whole_days(column, step)
    if len(days) < 10 * _MIN_DAYS or np.ptp(days.mean(axis=1)) <= 100:  # as in µm; not in %, K or hPa
        return False
    changes = np.diff(days, axis=1)
    course = np.median(changes, axis=0)
    swelling, shrinking = course[course > 0].sum(), -course[course < 0].sum()
    swing = np.median(np.ptp(days, axis=1))
    if min(swelling, shrinking) <= 0.15 * swing or swelling < 0.7 * shrinking:
        return False
    levels = pd.Series(np.median(days, axis=1))
    fall, rise = levels.diff().quantile([0.02, 0.98])
    trend = np.diff(levels.rolling(31, min_periods=1, center=True).median())  # without frost
    grown = np.cumsum(np.where(np.abs(trend) < 4 * swing, trend, 0))  # and without resets
    gain, loss = (grown - np.minimum.accumulate(grown)).max(), (np.maximum.accumulate(grown) - grown).max()
    return bool(gain > max(5 * swing, 1.5 * loss) and rise < 2 * max(-fall, swing))


def is_like_direction(column: np.ndarray, step: int) -> bool:
    """It fills 0 to 360, and passes from one end to the other far more often than it goes most of the way."""
    readings = column[np.isfinite(column)]
    if not (0 <= readings.min() < 10 and 350 <= readings.max() <= 360):
        return False
    changes = np.abs(np.diff(readings))
    return bool((changes > 300).sum() > 3 + 1.3 * ((changes > 240) & (changes <= 300)).sum())
