"""Interpolates a series across its gaps: linearly, or by ordinary kriging in time (Matheron 1963).

The variogram's terms and all constants are our own choice. `period` is the number of steps in a day.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy import ndimage

from ..runtime.kernels import kernel, summing_kernel
from ..runtime.solvers import non_negative_least_squares
from .gaps import gap_spans
from .numerics import TINY

_QUARTER_HOURS = 96  # in a day
_RECORD_WEIGHT, _OVERALL_WEIGHT = 1e-4, 1e-9  # of the means that stand in where nothing is known nearby
_COURSE_DAYS = 10  # over which the usual day is taken
_SCALE_DAYS = 15  # over which the residuals' usual size is taken
_MIN_SCALE = 0.02  # as a share of their mean size
_LOG_SPACED = 40  # lags of the variogram, and distances of the neighbours
_MAX_LAG_DAYS, _MAX_NEIGHBOUR_DAYS = 30, 20
_MIN_LAGS = 4
_MIN_RANGE_STEPS, _MAX_RANGE_DAYS, _RANGES = 0.3, 300, 11
_DAILY_HARMONICS, _DAILY_DAMPING_DAYS = (1, 2, 3), (1, 4, 30)
_NUGGET = (
    0.05  # of the first lag's semivariance: keeps the systems solvable, and a spike from being extrapolated
)
_MIN_NEIGHBOURS, _NEIGHBOURS_PER_STEP = 6, 2  # on each side of a gap


def interpolate(values: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def interpolate_channels(values: np.ndarray) -> np.ndarray:
    return np.apply_along_axis(interpolate, 0, values)


def interpolate_exponentially(values: np.ndarray) -> np.ndarray:
    """At a steady relative rate. No such curve reaches or crosses zero, so there it is linear."""
    has_one_sign = np.abs(interpolate(np.sign(values))) == 1
    sizes = np.exp(interpolate(np.log(np.abs(values) + TINY)))
    linear = interpolate(values)
    return np.where(has_one_sign, np.sign(linear) * sizes, linear)


def by_day(values: np.ndarray, period: int) -> np.ndarray:
    """Shaped (day, time of day)."""
    return np.pad(values, (0, -len(values) % period), constant_values=np.nan).reshape(-1, period)


def diurnal_mean(values: np.ndarray, period: int, days: float) -> np.ndarray:
    """The mean at the same time of day, over so many days around."""
    table = by_day(values, period)

    def smooth(part: np.ndarray) -> np.ndarray:
        nearby = ndimage.gaussian_filter(part, (days, period / _QUARTER_HOURS), mode=["constant", "wrap"])
        return nearby + _RECORD_WEIGHT * part.mean(axis=0)

    sums = smooth(np.nan_to_num(table)) + _OVERALL_WEIGHT * np.nanmean(values)
    counts = smooth((~np.isnan(table)).astype(float)) + _OVERALL_WEIGHT
    return (sums / counts).ravel()[: len(values)]


def krige_gaps(values: np.ndarray, period: int, is_wanted: np.ndarray | None = None) -> np.ndarray:
    """Gaps without a wanted step may stay NaN."""
    if not np.isnan(values).any() or not np.nanstd(values):
        return interpolate(values)
    gaps = gap_spans(np.isnan(values))
    if is_wanted is not None:
        before = np.append(0, np.cumsum(is_wanted))
        gaps = gaps[before[gaps[:, 1]] > before[gaps[:, 0]]]
    far = np.geomspace(1, _MAX_NEIGHBOUR_DAYS * period, _LOG_SPACED).astype(np.int64)
    hourly = np.arange(1, 2 * period, max(period // 24, 1))  # for two days
    return _krige(values, gaps, _variogram(values, period), np.union1d(far, hourly) - 1)


def add_kriged_residuals(
    values: np.ndarray, estimate: np.ndarray, period: int, is_wanted: np.ndarray | None = None
) -> np.ndarray:
    """The residuals are scaled first, so that a calm night is not given the day's."""
    residuals = values - estimate
    sizes = np.abs(residuals)
    scale = diurnal_mean(sizes, period, _SCALE_DAYS) + _MIN_SCALE * np.nanmean(sizes) + TINY
    return np.where(
        np.isnan(values), estimate + krige_gaps(residuals / scale, period, is_wanted) * scale, values
    )


def krige_around_diurnal_mean(values: np.ndarray, period: int) -> np.ndarray:
    """Near a gap's ends it follows the readings, and far from them the usual day of that season."""
    return add_kriged_residuals(values, diurnal_mean(values, period, _COURSE_DAYS), period)


def _variogram(values: np.ndarray, period: int) -> np.ndarray:
    """At every lag, fitted to the empirical one by relative error; linear if too little is known."""
    far = np.geomspace(1, _MAX_LAG_DAYS * period, _LOG_SPACED).astype(np.int64)
    two_hourly = np.arange(1, 3 * period, max(period // 12, 1))  # for three days
    lags = np.union1d(far, two_hourly)
    lags = lags[lags < len(values) / 2]
    empirical = _semivariances(values, lags)
    lags, empirical = lags[empirical > 0], empirical[empirical > 0]
    all_lags = np.arange(len(values), dtype=float)
    if len(lags) < _MIN_LAGS:
        return all_lags
    relative_terms = _variogram_terms(lags, period).T / empirical[:, None]
    sills = non_negative_least_squares(relative_terms, np.ones(len(lags)))
    nugget = np.where(all_lags > 0, _NUGGET * empirical[0], 0)
    terms = _terms_at_all_lags(len(values), period)
    return (sum(sill * term for sill, term in zip(sills, terms) if sill) + nugget) / empirical.max()


@summing_kernel
def _semivariances(values: np.ndarray, lags: np.ndarray) -> np.ndarray:
    result = np.zeros(len(lags))
    for index in range(len(lags)):
        later, total, count = values[lags[index] :], 0.0, 0.0
        for step in range(len(later)):
            square = (later[step] - values[step]) ** 2
            total += 0.0 if np.isnan(square) else square
            count += 0.0 if np.isnan(square) else 1.0
        result[index] = total / max(2 * count, 1)
    return result


@lru_cache(1)
def _terms_at_all_lags(steps: int, period: int) -> np.ndarray:
    return _variogram_terms(np.arange(steps, dtype=float), period)


def _variogram_terms(lags: np.ndarray, period: int) -> np.ndarray:
    """Exponential and Matérn 3/2 models of many ranges, and damped daily waves."""
    scaled = lags / np.geomspace(_MIN_RANGE_STEPS, _MAX_RANGE_DAYS * period, _RANGES)[:, None]
    exponential, matern = 1 - np.exp(-scaled), 1 - (1 + scaled) * np.exp(-scaled)
    daily = [
        1 - np.exp(-lags / (days * period)) * np.cos(2 * np.pi * harmonic * lags / period)
        for harmonic in _DAILY_HARMONICS
        for days in _DAILY_DAMPING_DAYS
    ]
    return np.array([*exponential, *matern, *daily])


@kernel
def _krige(values: np.ndarray, gaps: np.ndarray, variogram: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """In the dual form: one system for each gap. `offsets` count known values outwards from its ends."""
    known, filled = np.flatnonzero(~np.isnan(values)), values.copy()
    near, after = np.empty(2 * len(offsets), np.int64), 0
    for start, end in gaps:
        while after < len(known) and known[after] < start:
            after += 1
        count = 0
        for offset in offsets[: _MIN_NEIGHBOURS + _NEIGHBOURS_PER_STEP * (end - start)]:
            for index in (after - 1 - offset, after + offset):
                if 0 <= index < len(known):
                    near[count], count = known[index], count + 1
        system, readings = np.ones((count + 1, count + 1)), np.zeros(count + 1)
        system[-1, -1] = 0
        for row in range(count):
            readings[row] = values[near[row]]
            for column in range(count):
                system[row, column] = variogram[np.uint64(abs(near[column] - near[row]))]
        weights = np.linalg.solve(system, readings)
        for step in range(start, end):
            total = weights[-1]
            for row in range(count):
                total += weights[row] * variogram[np.uint64(abs(near[row] - step))]
            filled[step] = total
    return filled
