"""Carries a series across its gaps by kriging in time, which is how a fill joins its neighbours."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..runtime.kernels import kernel
from ..runtime.solvers import non_negative_least_squares
from .gaps import runs


def interpolated(values: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def by_day(values: np.ndarray, period: int) -> np.ndarray:
    return np.pad(values, (0, -len(values) % period), constant_values=np.nan).reshape(-1, period)


def at_this_hour(values: np.ndarray, period: int, days: float) -> np.ndarray:
    """The mean at the same time of day, over so many days around."""
    table = by_day(values, period)
    blur = (days, period / 96)
    sums, counts = (
        ndimage.gaussian_filter(part, blur, mode=["constant", "wrap"]) + 1e-4 * part.mean(axis=0)
        for part in (np.nan_to_num(table), 1.0 - np.isnan(table))
    )
    return ((sums + 1e-9 * np.nanmean(values)) / (counts + 1e-9)).ravel()[: len(values)]


def bridged(values: np.ndarray, period: int) -> np.ndarray:
    if not np.isnan(values).any() or not np.nanstd(values):
        return interpolated(values)
    far = np.unique(np.geomspace(1, 20 * period, 40).astype(np.int64))
    offsets = np.union1d(far, np.arange(1, 2 * period, max(period // 24, 1)))
    return _krige(values, runs(np.isnan(values)), _variogram(values, period), offsets - 1)


def joined(values: np.ndarray, estimate: np.ndarray, period: int) -> np.ndarray:
    """The estimate plus its bridged errors, which are scaled so that a calm night is not given the day's."""
    errors = values - estimate
    scale = at_this_hour(np.abs(errors), period, 15) + 0.02 * np.nanmean(np.abs(errors)) + 1e-30
    return np.where(np.isnan(values), estimate + bridged(errors / scale, period) * scale, values)


def _variogram(values: np.ndarray, period: int) -> np.ndarray:
    """At every lag: a sum of rough, smooth and daily terms, fitted to the measured one."""
    lags = np.union1d(
        np.geomspace(1, 30 * period, 40).astype(np.int64), np.arange(1, 3 * period, max(period // 12, 1))
    )
    squares = [(values[lag:] - values[:-lag]) ** 2 for lag in lags[lags < len(values) / 2]]
    counts = np.array([np.isfinite(one).sum() for one in squares])
    measured = np.array([np.nansum(one) for one in squares]) / np.maximum(2 * counts, 1)
    lags, measured = lags[: len(squares)][measured > 0], measured[measured > 0]
    every = np.arange(len(values), dtype=float)
    if len(lags) < 4:
        return every

    def terms(at: np.ndarray) -> list[np.ndarray]:
        spans = at / np.geomspace(0.3, 300 * period, 11)[:, None]
        daily = [
            1 - np.exp(-at / (days * period)) * np.cos(2 * np.pi * harmonic * at / period)
            for harmonic in (1, 2, 3)
            for days in (1, 4, 30)
        ]
        return [*(1 - np.exp(-spans)), *(1 - (1 + spans) * np.exp(-spans)), *daily]

    sills = non_negative_least_squares(np.transpose(terms(lags)) / measured[:, None], np.ones(len(lags)))
    rough = (
        0.05 * measured[0] * np.minimum(every, 1)
    )  # keeps the systems solvable, and a spike from being extrapolated
    return (sills @ terms(every) + rough) / measured.max()


@kernel
def _krige(values: np.ndarray, gaps: np.ndarray, variogram: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    known, filled = np.flatnonzero(~np.isnan(values)), values.copy()
    for start, end in gaps:
        after = np.searchsorted(known, start)
        reach = offsets[: 10 + 4 * (end - start)]
        near = np.concatenate((after - 1 - reach, after + reach))
        near = known[near[(near >= 0) & (near < len(known))]]
        system = np.ones((len(near) + 1, len(near) + 1))
        system[-1, -1] = 0
        for row in range(len(near)):
            system[row, :-1] = variogram[np.abs(near - near[row])]
        weights = np.linalg.solve(system, np.append(values[near], 0.0))
        for step in range(start, end):
            filled[step] = (weights[:-1] * variogram[np.abs(near - step)]).sum() + weights[-1]
    return filled
