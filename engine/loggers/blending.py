"""Blends the filling methods by stacked regression (Breiman 1996): non-negative least squares on hidden values.

The weights change with a value's depth in its gap, and with what the other channels lack. The constants are our own choice.
"""

from __future__ import annotations

import numpy as np

from ..runtime.solvers import non_negative_least_squares
from .numerics import TINY
from .trials import Estimates, Trial

_DEPTH_DAYS = (0.25, 3)  # at which weights are fitted, after a single step's gap
_SINGLE_DEPTH = 0.5
_MIN_VALUES = 10
_RIDGE = 0.15  # spreads the weight over methods that are about as good
_BORROWED = 0.2  # the weight of hidden values with the other channels' opposite state
_MAX_GAP_SHARE = 0.02  # of the squared errors: beyond it a gap counts less, lest one event set the weights
# A blend counts from when it beats interpolation by so many standard errors, and fully at one more.
_MIN_Z_SCORE = 1.0
_FOLDS, _STRETCHES = 3, 12


def memberships(values: Estimates, period: int) -> np.ndarray:
    """Shaped (circumstance, value); each value's add up to 1."""
    nodes = np.log([_SINGLE_DEPTH, *(days * period for days in _DEPTH_DAYS)])
    nodes = np.maximum(nodes, nodes[0] + np.arange(len(nodes)))
    by_depth = np.array([np.interp(np.log(values.depths), nodes, own) for own in np.eye(len(nodes))])
    return np.concatenate([by_depth * (1 - values.lost), by_depth * values.lost])


def value_weights(trial: Trial, values: Estimates, period: int) -> np.ndarray:
    """Shaped (method, value)."""
    shares, wanted = memberships(trial, period), memberships(values, period)
    others = np.roll(shares, len(shares) // 2, axis=0)
    errors, gap_ids = trial.by_method - trial.observed, np.unique(trial.gap_ids, return_inverse=True)[1]
    weights = np.zeros((len(errors), len(shares)))
    for index in np.flatnonzero(wanted.any(axis=1)):
        own = shares[index] + _BORROWED * others[index]
        weights[:, index] = _weights(errors * np.sqrt(own), gap_ids, int(np.count_nonzero(own)))
    return weights @ wanted


def blend(values: Estimates, weights: np.ndarray) -> np.ndarray:
    mixed = (weights * values.by_method).sum(axis=0)
    return mixed.clip(values.by_method.min(axis=0), values.by_method.max(axis=0))  # against rounding


def time_folds(trial: Trial) -> list[np.ndarray]:
    """Stretches of time go to the folds in turn, so that a value hidden in two rounds seldom lies in two folds."""
    starts, ranks = np.unique(trial.gap_starts, return_inverse=True)
    folds = ranks * min(_STRETCHES, len(starts)) // max(len(starts), 1) % _FOLDS
    return [folds == fold for fold in np.unique(folds)]


def cross_validated_blend(trial: Trial, period: int) -> np.ndarray:
    """Each fold with weights from the others, so that its error is an honest one."""
    result = np.empty(len(trial.observed))
    for is_tested in time_folds(trial):
        tested = trial.take(is_tested)
        result[is_tested] = blend(tested, value_weights(trial.take(~is_tested), tested, period))
    return result


def _weights(errors: np.ndarray, gap_ids: np.ndarray, count: int) -> np.ndarray:
    """They fall back on interpolation where they barely beat it."""
    weights, trust = np.zeros(len(errors)), 0.0
    if count >= _MIN_VALUES and errors[0].any():
        by_gap = np.bincount(gap_ids, (errors**2).mean(axis=0))
        errors = errors / np.sqrt(1 + by_gap / (_MAX_GAP_SHARE * by_gap.sum()))[gap_ids]
        # The best method's squared errors now add up to 1.
        errors = errors / np.linalg.norm(errors, axis=1).clip(1e-6 * np.abs(errors).max()).min()
        # The same least squares in a few rows. The last asks for weights that add up to 1.
        factor = np.linalg.qr(np.vstack([errors.T, _RIDGE * np.eye(len(weights))]), "r")
        system = np.vstack([factor, np.ones(len(weights))])
        weights = non_negative_least_squares(system, np.append(np.zeros(len(weights)), 1))
        weights /= weights.sum()
        trust = _trust(errors[0], weights @ errors, gap_ids)
    weights *= trust
    weights[0] += 1 - trust
    return weights


def _trust(linear_errors: np.ndarray, blend_errors: np.ndarray, gap_ids: np.ndarray) -> float:
    """From 0 to 1: how surely the blend beats interpolation. A whole gap is one observation."""
    gains = np.bincount(gap_ids, linear_errors**2 - blend_errors**2)
    by_evidence = gains.sum() / (np.linalg.norm(gains) + TINY) - _MIN_Z_SCORE
    # A few gaps cannot give that evidence. This is 0 where the best method has half of interpolation's squared
    # error, and 1 where it has a quarter.
    by_size = 2 - 4 / (linear_errors @ linear_errors)
    return np.clip(max(by_evidence, by_size), 0, 1)
