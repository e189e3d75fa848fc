"""Each filled value's error, from those of the hidden values. The constants are our own choice.

A regression gives the size of error to expect in a value's circumstances. Errors over that size are then calibrated on
hidden gaps like the real one, as in normalised conformal prediction (Lei et al. 2018).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .blending import time_folds
from .numerics import TINY
from .trials import Estimates, Trial

LEVEL = 0.9
_FLOOR = 0.05  # of a measure's mean, added before its logarithm is taken
_PENALTY = 1.0  # in gaps
_DEPTH_KNOTS = 4
_LENGTH_STEP, _LENGTH_SPREAD = 1.0, 1.0  # of its logarithm, between classes of gaps and around each
_LOSS_SPREAD = 0.4
_SEASONS, _SEASON_SPREAD, _OTHER_SEASONS = 8, 0.15, 0.3  # in years, and their weight
_YEAR_DAYS = 365.25
_FEW = 1.0


class Uncertainty(NamedTuple):
    rmse: np.ndarray  # of each value
    half_width: np.ndarray  # of its interval


def uncertainty(trial: Trial, errors: np.ndarray, values: Estimates, days: np.ndarray) -> Uncertainty:
    """`errors` are those of the trial's values, and `days` each step's time."""
    result = Uncertainty(*np.zeros((2, len(values.steps))))
    if not len(values.steps) or not errors.any():
        return result
    sizes = np.abs(errors)
    tested, expected = _expected_sizes(trial, sizes, values)
    order = np.argsort(sizes / tested)
    trial, sizes, tested = trial.take(order), sizes[order], tested[order]
    gaps = np.unique(trial.gap_ids, return_inverse=True)[1]
    own, wanted = _situations(trial, days), _situations(values, days)
    units = np.array([[_LENGTH_STEP], [0.5], [1 / _SEASONS]])
    _, classes = np.unique(
        np.ravel_multi_index((wanted / units).round().astype(np.int64), (64,) * 3), return_inverse=True
    )
    for members in (classes == index for index in range(classes.max() + 1)):
        weights = _likeness(own, wanted[:, members].mean(axis=1))
        by_gap = np.bincount(gaps, weights)
        count = by_gap.sum() ** 2 / (by_gap @ by_gap)
        level = LEVEL + (1 - LEVEL) * _FEW / (count + _FEW)
        weights = weights * np.where(sizes == 0, 0.5, 1)
        at = min(int(np.searchsorted(np.cumsum(weights), level * weights.sum())), len(sizes) - 1)
        result.half_width[members] = expected[members] * sizes[at] / tested[at]
        result.rmse[members] = expected[members] * np.sqrt((weights @ sizes**2) / (weights @ tested**2))
    return result


def _situations(values: Estimates, days: np.ndarray) -> np.ndarray:
    return np.array([np.log(values.lengths), values.lost, days[values.steps] / _YEAR_DAYS % 1])


def _likeness(situations: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    length, lost, season = situations - wanted[:, None]
    distances = (length / _LENGTH_SPREAD) ** 2 + (lost / _LOSS_SPREAD) ** 2
    in_season = np.exp(-((((season + 0.5) % 1 - 0.5) / _SEASON_SPREAD) ** 2) / 2)
    return np.exp((distances.min() - distances) / 2) * (_OTHER_SEASONS + in_season)


def _expected_sizes(trial: Trial, sizes: np.ndarray, values: Estimates) -> tuple[np.ndarray, np.ndarray]:
    """For the hidden values, each by a regression that did not see its stretch of time; and for the filled ones."""
    both = Estimates.concatenate([trial, values])
    depths = np.log(both.depths)
    knots = np.linspace(depths.min(), depths.max() + TINY, _DEPTH_KNOTS)
    measures = np.vstack([both.activity, both.by_method.std(axis=0)])
    measures = np.log(measures + _FLOOR * measures.mean(axis=1, keepdims=True) + TINY)
    features = np.vstack([[depths.clip(*ends) for ends in zip(knots, knots[1:])], both.lost, measures]).T
    known, wanted = np.split(features, [len(sizes)])
    wanted = wanted.clip(known.min(axis=0), known.max(axis=0))
    logs = np.log(sizes + _FLOOR * sizes.mean())
    weights = trial.lengths**-0.5

    def fitted(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
        own = weights[rows]
        centre, mean = (np.average(part[rows], axis=0, weights=own) for part in (known, logs))
        centred = known[rows] - centre
        gram = centred.T @ (centred * own[:, None]) + _PENALTY * own.sum() / len(
            np.unique(trial.gap_ids[rows])
        ) * np.eye(len(centre))
        return np.exp(mean + (at - centre) @ np.linalg.solve(gram, centred.T @ (own * (logs[rows] - mean))))

    tested = np.empty(len(sizes))
    for is_tested in time_folds(trial):
        tested[is_tested] = fitted(~is_tested, known[is_tested])
    return tested, fitted(np.ones(len(sizes), bool), wanted)
