"""Estimates one channel from the others and the time."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.signal import lfilter
from scipy.spatial import cKDTree
from sklearn.ensemble import HistGradientBoostingRegressor

from .bridging import at_this_hour, bridged, interpolated, joined

_MAX_COMPANIONS, _MAX_ROWS = 12, 30_000


def _standard(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-30)


def _faded(columns: np.ndarray, steps: float) -> np.ndarray:
    """Exponentially weighted means of the past: soil and stems follow the weather with a delay."""
    keep = np.exp(-1 / steps)
    return lfilter([1 - keep], [1, -keep], columns - columns[0], axis=0) + columns[0]


def _level(columns: np.ndarray, period: int) -> np.ndarray:
    return _faded(_faded(columns[::-1], period / 2)[::-1], period / 2)


class Regression:
    """`guess` is every channel with its gaps roughly filled."""

    def __init__(self, values: np.ndarray, guess: np.ndarray, channel: int, period: int, seed: int) -> None:
        self.values, self.period, self.seed = values[:, channel], period, seed
        self.known = np.flatnonzero(~np.isnan(self.values))
        lag = min(period // 4 + 1, len(guess) // 2)
        changes = _standard(guess[lag:] - guess[:-lag])
        likeness = np.abs(changes.T @ changes[:, channel])
        chosen = [other for other in np.argsort(-likeness) if other != channel][:_MAX_COMPANIONS]
        self.others = _standard(guess[:, chosen])
        turns = 2 * np.pi * np.arange(len(guess)) / period
        self.clock = np.column_stack([np.sin(turns), np.cos(turns)])
        self.daily = self.values - _level(guess[:, channel], period)
        self.usual = at_this_hour(self.daily, period, 10)[:, None]
        self.past = np.hstack([_faded(self.others, days * period) for days in (0.1, 0.5, 3)])

    def _boosted(self, columns: np.ndarray, target: np.ndarray, trees: int) -> np.ndarray:
        rows = np.flatnonzero(~np.isnan(target))
        if len(rows) < 40:
            return np.zeros(len(target))
        rows = rows[:: len(rows) // _MAX_ROWS + 1]
        learner = HistGradientBoostingRegressor(
            learning_rate=7 / trees,
            max_iter=trees,
            max_features=0.5,
            early_stopping=False,
            random_state=self.seed,
        )
        return learner.fit(columns[rows], target[rows]).predict(columns)

    @cached_property
    def _trend(self) -> np.ndarray:
        """Ridge regression on changes over several spans, so that a slow drift cannot set its weights."""
        count = min(self.others.shape[1], 9)
        first, second = np.triu_indices(count)
        products = self.others[:, first].clip(-4, 4) * self.others[:, second].clip(-4, 4)
        columns = _standard(np.hstack([self.others, self.past, self.usual, self.clock, products]))
        gram, moments = np.zeros((columns.shape[1],) * 2), np.zeros(columns.shape[1])
        for lag in {max(round(days * self.period), 1) for days in (0.04, 0.25, 1, 3)}:
            change = self.values[lag:] - self.values[:-lag]
            rows = np.flatnonzero(~np.isnan(change))
            steps, weight = columns[rows + lag] - columns[rows], 1 / (change[rows] @ change[rows] + 1e-30)
            gram, moments = gram + weight * steps.T @ steps, moments + weight * steps.T @ change[rows]
        ridge = (gram.diagonal() + 0.1 * gram.diagonal().mean() + 1e-30) * (1e-3 + 20 / len(self.known))
        trend = columns @ np.linalg.solve(gram + np.diag(ridge), moments)
        return trend + np.nanmean(self.values - trend)

    def regression(self) -> np.ndarray:
        trend = self._trend
        return trend + bridged(self.values - trend, self.period)

    def boosting(self) -> np.ndarray:
        """Boosts the departures from the day's level, and bridges that level."""
        steady = np.hstack([self.others, self._trend[:, None]])
        columns = np.hstack(
            [self.others, self.past, self.usual, self.clock, steady - _level(steady, self.period)]
        )
        estimate = self._boosted(columns, self.daily, 60) + _level(self._trend, self.period)
        return joined(self.values, estimate, self.period)

    def changes(self) -> np.ndarray:
        """Boosts the change from step to step and adds it up, which suits channels with a long memory."""
        steady = np.hstack([self.others, self._trend[:, None], self.usual])
        columns = np.hstack([steady, self.past, self.clock, np.diff(steady, axis=0, prepend=steady[:1])])
        path = np.cumsum(self._boosted(columns, np.diff(self.values, prepend=np.nan), 50))
        return path + interpolated(self.values - path)

    def knn(self) -> np.ndarray:
        season = np.arange(len(self.values))[:, None] / (30 * self.period)
        columns = np.hstack([self.others[:, :4], self.clock, season])
        is_missing = np.isnan(self.values)
        wanted = np.flatnonzero(np.convolve(is_missing, np.ones(3), "same"))
        nearest = cKDTree(columns[self.known]).query(columns[wanted], min(8, len(self.known)))[1]
        estimate = self.values.copy()
        estimate[wanted] = self.values[self.known[nearest]].mean(axis=1)
        return estimate + interpolated(self.values - estimate)
