"""The learners' weights: stacked regression (Breiman 1996), shrunk towards equal weights."""

from __future__ import annotations

import numpy as np

from ..runtime.solvers import non_negative_least_squares

# Our own choices.
_SHRINKAGE = 80.0  # in plots: weights from a few dozen residuals are mostly noise
_MIN_WEIGHT = 0.03  # a member with less is not worth its time in mapping


def stacking_weights(errors: np.ndarray) -> np.ndarray:
    """From out-of-fold errors shaped (learner, plot): weights that are not negative and sum to 1."""
    learners, plots = errors.shape
    best_rmse = np.sqrt(np.mean(errors**2, axis=1).min())
    scale = best_rmse + 1e-6 * np.abs(errors).max() + 1e-30  # a perfect learner must not make it 0
    # The rows ask for small errors, small weights and a sum of 1. How far the sum falls short changes no ratio.
    rows = np.vstack([errors.T / scale, np.sqrt(_SHRINKAGE) * np.eye(learners), np.ones(learners)])
    weights = non_negative_least_squares(rows, np.append(np.zeros(plots + learners), 1.0))
    weights[weights < _MIN_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
