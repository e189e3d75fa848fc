"""Each filled value's error, from those of the hidden values. The constants are our own choice.

A regression gives the size of error to expect in a value's circumstances. It is then scaled to the errors of the hidden
gaps that are most like the real one, as in normalised conformal prediction (Lei et al. 2018).
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...common.units import YEAR_DAYS
from ..runtime.solvers import non_negative_least_squares
from .blending import time_folds
from .numerics import TINY
from .trials import Estimates, Trial

LEVEL = 0.9
_FLOOR = 0.05  # of a measure's mean, added before its logarithm is taken
_PENALTY = 1.0  # in gaps
_DEPTH_KNOTS = 4
_SHARE_LIMITS = ([1, 0], [3, 1])  # the least and the greatest factors of the usual variance and of a break's
# Gaps are put in classes by the logarithm of their length, the other channels' loss, and the time of year in years.
_CLASS_WIDTHS = np.array([[0.7], [0.1], [1 / 8]])
_SPREADS = np.array([[1.0], [0.08], [0.15]])  # of the Gaussian weights around a class
_OTHER_SEASONS = 0.3  # their weight, beside up to 1 more for a gap's own
# Nights are filled without error. Counted whole they would leave the days' intervals too narrow.
_EXACT_WEIGHT = 0.5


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
    (hidden_classes, of_hidden), (classes, of_values) = _classes(trial, days), _classes(values, days)
    counted = np.where(sizes == 0, _EXACT_WEIGHT, 1)
    for index, own in enumerate(classes.T):
        weights, members = _likeness(hidden_classes, own)[of_hidden], of_values == index
        result.rmse[members] = expected[members] * np.sqrt((weights @ sizes**2) / (weights @ tested**2))
        # A gap's errors go together, so it is one test. The fewer the tests, the higher the quantile must be.
        by_gap = np.bincount(gaps, weights)
        level = LEVEL + (1 - LEVEL) * (by_gap @ by_gap) / (2 * by_gap.sum() ** 2)
        running = np.cumsum(weights * counted)
        at = np.searchsorted(running, level * running[-1])
        result.half_width[members] = expected[members] * sizes[at] / tested[at]
    return result


def _classes(values: Estimates, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's mean length, loss and season, and each value's class."""
    situations = np.array([np.log(values.lengths), values.lost, days[values.steps] / YEAR_DAYS % 1])
    cells = (situations / _CLASS_WIDTHS).round().astype(np.int64)
    _, index, counts = np.unique(np.ravel_multi_index(cells, cells.max(axis=1) + 1), False, True, True)
    return np.array([np.bincount(index, own) for own in situations]) / counts, index


def _likeness(classes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    differences = classes - wanted[:, None]
    differences[-1] = (differences[-1] + 0.5) % 1 - 0.5
    length, lost, season = (differences / _SPREADS) ** 2 / 2
    return np.exp((length + lost).min() - length - lost) * (_OTHER_SEASONS + np.exp(-season))


def _expected_sizes(trial: Trial, sizes: np.ndarray, values: Estimates) -> list[np.ndarray]:
    """For the hidden values, each by a regression that did not see its stretch of time; and for the filled ones."""
    # Methods that were only tried have no say.
    both = Estimates.concatenate([replace(trial, by_method=trial.by_method[: len(values.by_method)]), values])
    features, is_hidden = _features(both), np.arange(len(both.steps)) < len(sizes)
    sizes = sizes / (unit := sizes.mean())
    logs, weights = np.log(sizes + _FLOOR), trial.lengths**-0.5

    def fitted(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
        own = weights[rows] * len(np.unique(trial.gap_ids[rows])) / weights[rows].sum()
        known = features[is_hidden][rows]
        centre, mean = own @ known / own.sum(), own @ logs[rows] / own.sum()
        weighted = (known - centre).T * own
        gram = weighted @ (known - centre) + _PENALTY * np.eye(len(centre))
        return np.exp(mean + (features[at] - centre) @ np.linalg.solve(gram, weighted @ (logs[rows] - mean)))

    usual = np.empty(len(features))
    usual[~is_hidden] = fitted(np.ones(len(sizes), bool), ~is_hidden)
    for is_tested in time_folds(trial):
        usual[np.flatnonzero(is_tested)] = fitted(~is_tested, np.flatnonzero(is_tested))
    # A break in the level, as when rain wets a dry soil, may have come at any time in the gap. Such gaps are few, but
    # hold most of the squared error, so they get a term of their own.
    variances = np.column_stack([usual**2, (both.breaks / unit) ** 2 * both.depths / (both.lengths + 1)])
    shares = non_negative_least_squares(variances[is_hidden], sizes**2).clip(*_SHARE_LIMITS)
    return np.split(unit * np.sqrt(variances @ shares), [len(sizes)])


def _features(values: Estimates) -> np.ndarray:
    """Shaped (value, feature). The depth's effect is piecewise linear."""
    depths = np.log(values.depths)
    knots = np.linspace(depths.min(), depths.max(), _DEPTH_KNOTS)
    measures = np.vstack([values.activity, values.breaks, values.by_method.std(axis=0)])
    logs = np.log(measures / (measures.mean(axis=1, keepdims=True) + TINY) + _FLOOR)
    return np.vstack([[depths.clip(*ends) for ends in zip(knots, knots[1:])], values.lost, logs]).T
