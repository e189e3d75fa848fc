"""What the same time of day on the days around says of a gap: the mean diurnal course, and whether it was night."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from .interpolation import by_day

# On either side: the gliding window of Falge et al. (2001), which grows by as much where it is empty.
MDC_DAYS = 7
MIN_SIMILAR = 2  # values for a mean, as in REddyProc
# Both are our own choice.
_DARK_SHARE = 0.005  # of the channel's range above its least
_DARK_DAYS = 3  # of readings at that time of day on either side, which must all be dark


def mean_diurnal_course(values: np.ndarray, period: int) -> np.ndarray:
    """The mean at the same time of day. NaN where that was never observed."""
    return diurnal_means(values, period, range(MDC_DAYS, len(values) // period + 2 * MDC_DAYS, MDC_DAYS))


def diurnal_means(values: np.ndarray, period: int, windows: Iterable[int], spread: int = 0) -> np.ndarray:
    """Fills each gap from the first window, in days on either side, that has values within `spread` steps of its time."""
    is_known, centre = ~np.isnan(values), np.nanmean(values)
    sums, counts = (
        np.pad(np.cumsum(np.nan_to_num(by_day(_sum_around(part, spread), period)), axis=0), [(1, 0), (0, 0)])
        for part in (np.nan_to_num(values - centre), is_known.astype(float))
    )
    filled, steps = values.copy(), np.flatnonzero(~is_known)
    for window in windows:
        day, time = np.divmod(steps, period)
        first, last = np.maximum(day - window, 0), np.minimum(day + window + 1, len(sums) - 1)
        count = counts[last, time] - counts[first, time]
        is_found = count >= MIN_SIMILAR
        filled[steps[is_found]] = centre + (sums[last, time] - sums[first, time])[is_found] / count[is_found]
        if not len(steps := steps[~is_found]):
            break
    return filled


def _sum_around(values: np.ndarray, spread: int) -> np.ndarray:
    return ndimage.convolve1d(values, np.ones(2 * spread + 1), mode="constant")


def dark_limit(sunlight: np.ndarray) -> float:
    low, high = np.nanmin(sunlight), np.nanmax(sunlight)
    return max(low, 0) + _DARK_SHARE * (high - low)


def night_readings(sunlight: np.ndarray, period: int) -> np.ndarray:
    """What the sensor read in the dark on the nearest days; NaN by day. It needs no latitude, and no true clock."""
    table, limit = by_day(sunlight, period), dark_limit(sunlight)
    nights, days = np.full(table.shape, np.nan), np.arange(len(table))
    for time in np.flatnonzero(np.isnan(table).any(axis=0) & ~np.isnan(table).all(axis=0)):
        known = np.flatnonzero(~np.isnan(table[:, time]))
        readings = table[known, time]
        is_lit = readings > limit
        is_near_light = ndimage.maximum_filter1d(is_lit.astype(float), 2 * _DARK_DAYS - 1)
        is_dark = np.interp(days, known, is_near_light) == 0
        nights[is_dark, time] = np.interp(days[is_dark], known, readings)
    return nights.ravel()[: len(sunlight)]
