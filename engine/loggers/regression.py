"""Estimates one channel from the others and the time. The features and all constants are our own choice.

Features are shaped (feature, step), in 32 bits.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.signal import lfilter
from scipy.spatial import cKDTree

from .boosting import boost
from .gaps import with_neighbours
from .interpolation import add_kriged_residuals, diurnal_mean, interpolate, krige_gaps
from .numerics import TINY, time_of_day

_MAX_COVARIATES = 12
_DIURNAL_DAYS = 10
_MEMORY_DAYS = (0.03, 0.1, 0.5, 3)  # soil and stems follow the weather with a delay
_LEAD_DAYS = 0.03  # and the sun shows in the air only afterwards
# Ridge regression
_MAX_INTERACTING, _MAX_Z_SCORE = 9, 4
_DIFFERENCE_DAYS = (0.04, 0.25, 1, 3)
_MIN_PENALTY, _PENALTY_ROWS, _SHARED_PENALTY = 1e-3, 20, 0.1
_ROWS_PER_SPAN = 3500
_MIN_VARIANCE = 1e-6  # of a feature
# Boosting
_MIN_ROWS = 40
_ANOMALY_TREES, _CHANGE_TREES = 50, 40
# Nearest neighbours
NEIGHBOURS, _KNN_COVARIATES = 8, 4
# A neighbour may be this share farther than the true one, which makes the search far quicker.
_SEARCH_SLACK = 0.7
_SEASON_DAYS = 30  # count as much as one standard deviation of a covariate


def _standardise(features: np.ndarray) -> np.ndarray:
    centred = features - features.mean(axis=-1, keepdims=True)
    return centred / (centred.std(axis=-1, keepdims=True) + TINY)


def _exponential_mean(features: np.ndarray, steps: float) -> np.ndarray:
    """Of the past."""
    decay, first = np.exp(-1 / steps), features[..., :1]
    return lfilter([1 - decay], [1, -decay], features - first) + first


def _daily_level(features: np.ndarray, period: int) -> np.ndarray:
    """Smoothed backwards and then forwards, so that it does not lag."""
    return _exponential_mean(_exponential_mean(features[..., ::-1], period / 2)[..., ::-1], period / 2)


def _stacked(*features: np.ndarray) -> np.ndarray:
    return np.concatenate([np.reshape(own, (-1, own.shape[-1])) for own in features], dtype=np.float32)


def change_correlations(guess: np.ndarray, period: int) -> np.ndarray:
    """Between the channels' changes over a quarter of a day."""
    lag = min(period // 4 + 1, len(guess) // 2)
    changes = _standardise((guess[lag:] - guess[:-lag]).T)
    return changes @ changes.T / changes.shape[1]


def covariates_of(channel: int, correlations: np.ndarray) -> np.ndarray:
    ranked = np.argsort(-np.abs(correlations[channel]))
    return ranked[ranked != channel][:_MAX_COVARIATES]


class Features:
    """What the regressions of all channels share. `guess` is every channel with its gaps roughly filled."""

    def __init__(self, guess: np.ndarray, period: int) -> None:
        self.guess, self.period = guess, period
        self.correlations = change_correlations(guess, period)
        self.current = _standardise(np.ascontiguousarray(guess.T)).astype(np.float32)
        past = [_exponential_mean(self.current, days * period) for days in _MEMORY_DAYS]
        coming = _exponential_mean(self.current[:, ::-1], _LEAD_DAYS * period)[:, ::-1]
        self.lagged = np.array([*past, coming], np.float32)
        self.anomalies = (self.current - _daily_level(self.current, period)).astype(np.float32)
        self.clock = time_of_day(len(guess), period).T


class ChannelRegression:
    """Each method's estimates hold at the wanted steps."""

    def __init__(
        self, values: np.ndarray, shared: Features, channel: int, is_wanted: np.ndarray, seed: int
    ) -> None:
        self.is_wanted = is_wanted
        self.values, self.period, self.seed = values[:, channel].copy(), shared.period, seed
        self.known = np.flatnonzero(~np.isnan(self.values))
        chosen = covariates_of(channel, shared.correlations)
        self.covariates, self.anomalies = shared.current[chosen], shared.anomalies[chosen]
        self.lagged, self.clock = shared.lagged[:, chosen], shared.clock
        self.lacks_closest = np.isnan(values[:, chosen[:1]]).any(axis=1)
        self.anomaly = self.values - _daily_level(shared.guess[:, channel], self.period)
        self.diurnal = diurnal_mean(self.anomaly, self.period, _DIURNAL_DAYS)

    def _boost(self, features: np.ndarray, target: np.ndarray, trees: int) -> np.ndarray:
        if np.isfinite(target).sum() < _MIN_ROWS:
            return np.zeros(len(target))
        return boost(features, target, trees, self.seed)

    @cached_property
    def _trends(self) -> np.ndarray:
        """Ridge regression on changes over several spans, so that a slow drift cannot set its weights.

        The second does without the closest covariate.
        """
        count = len(self.covariates)
        clipped = self.covariates[:_MAX_INTERACTING].clip(-_MAX_Z_SCORE, _MAX_Z_SCORE)
        interactions = [own * clipped[index:] for index, own in enumerate(clipped)]
        features = _stacked(
            self.covariates, self.lagged, *interactions, _standardise(self.diurnal), self.clock
        )
        first_interaction, has_closest = count * (1 + len(self.lagged)), np.zeros(len(features), bool)
        has_closest[: first_interaction : max(count, 1)] = True
        has_closest[first_interaction : first_interaction + len(clipped)] = True
        gram, moments = self._normal_equations(features.T.copy())
        weights = np.zeros((2, len(features)), np.float32)
        for own, used in zip(weights, [np.arange(len(features)), np.flatnonzero(~has_closest)]):
            own[used] = np.linalg.solve(gram[np.ix_(used, used)], moments[used])
        trends = (weights @ features).astype(float)
        return trends + np.nanmean(self.values - trends, axis=1, keepdims=True)

    def _normal_equations(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(self.seed)
        gram, moments = np.zeros((columns.shape[1],) * 2), np.zeros(columns.shape[1])
        for lag in sorted({max(round(days * self.period), 1) for days in _DIFFERENCE_DAYS}):
            change = self.values[lag:] - self.values[:-lag]
            rows = np.flatnonzero(~np.isnan(change))
            rows = rows[rng.random(len(rows)) * len(rows) < _ROWS_PER_SPAN]
            differences, size = columns[rows + lag] - columns[rows], np.linalg.norm(change[rows])
            if size:
                gram += (differences.T @ differences).astype(float) / size**2
                moments += (differences.T @ (change[rows] / size).astype(np.float32)).astype(float) / size
        variances = columns[:: len(columns) // _ROWS_PER_SPAN + 1].var(axis=0, dtype=float) + _MIN_VARIANCE
        scales = gram.diagonal() + _SHARED_PENALTY * variances * (gram.diagonal() / variances).mean() + TINY
        return gram + np.diag(scales * (_MIN_PENALTY + _PENALTY_ROWS / len(self.known))), moments

    @property
    def _trend(self) -> np.ndarray:
        return self._trends[0]

    @cached_property
    def _ridge(self) -> np.ndarray:
        return self._trend + krige_gaps(self.values - self._trend, self.period, self.is_wanted)

    def ridge(self) -> np.ndarray:
        return self._ridge

    def ridge_of_the_rest(self) -> np.ndarray:
        """Where the closest covariate is missing too, its rough fill can drown what the rest tell."""
        if not (is_shared := self.lacks_closest & self.is_wanted).any():
            return self._ridge
        trend = self._trends[1]
        return np.where(
            is_shared, trend + krige_gaps(self.values - trend, self.period, is_shared), self._ridge
        )

    def boost_anomalies(self) -> np.ndarray:
        """Boosts the departures from the day's level, and kriges that level."""
        level = _daily_level(self._trend, self.period)
        features = _stacked(
            self.covariates, self.lagged, self.diurnal, self.clock, self.anomalies, self._trend - level
        )
        estimate = self._boost(features, self.anomaly, _ANOMALY_TREES) + level
        return add_kriged_residuals(self.values, estimate, self.period, self.is_wanted)

    def boost_changes(self) -> np.ndarray:
        """Boosts the change from step to step and adds it up, which suits channels with a long memory."""
        current = _stacked(self.covariates, _standardise(self._trend), self.diurnal)
        features = _stacked(current, self.lagged, self.clock, np.diff(current, prepend=current[:, :1]))
        estimate = np.cumsum(self._boost(features, np.diff(self.values, prepend=np.nan), _CHANGE_TREES))
        return estimate + interpolate(self.values - estimate)

    def nearest_neighbours(self) -> np.ndarray:
        season = np.arange(len(self.values)) / (_SEASON_DAYS * self.period)
        columns = np.vstack([self.covariates[:_KNN_COVARIATES], self.clock, season]).T
        wanted = with_neighbours(self.is_wanted)
        tree = cKDTree(columns[self.known], balanced_tree=False)
        _, nearest = tree.query(columns[wanted], min(NEIGHBOURS, len(self.known)), _SEARCH_SLACK)
        estimate = self.values.copy()
        estimate[wanted] = self.values[self.known[nearest]].mean(axis=1)
        return estimate + interpolate(self.values - estimate)


REGRESSIONS = {
    "regression": ChannelRegression.ridge,
    "rest": ChannelRegression.ridge_of_the_rest,
    "boosting": ChannelRegression.boost_anomalies,
    "changes": ChannelRegression.boost_changes,
    "knn": ChannelRegression.nearest_neighbours,
}
