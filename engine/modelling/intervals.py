"""90% prediction intervals, from residuals on plots that the learner had not seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from ..learners.learner import Arrays, require, require_array

LEVEL = 0.9
_KNOTS = np.linspace(0, 1, 21)


@dataclass(eq=False)
class Intervals(Arrays):
    estimates: np.ndarray
    reaches: np.ndarray  # below and above each of those estimates

    @classmethod
    def fit(cls, observed: np.ndarray, predicted: np.ndarray) -> Intervals:
        """Normalised conformal: residuals are divided by their usual size among similar estimates."""
        residuals = observed - predicted
        ranks = (rankdata(predicted) - 0.5) / len(predicted)
        bandwidth = max(0.5 * len(predicted) ** -0.33, 0.04)
        nearness = np.exp(-(((_KNOTS[:, None] - ranks) / bandwidth) ** 2) / 2)
        sizes = nearness @ np.abs(residuals) / nearness.sum(axis=1)
        sizes = np.maximum(sizes, 0.05 * np.abs(residuals).mean() + 1e-30)
        estimates = np.quantile(predicted, _KNOTS)
        relative = residuals / np.interp(predicted, estimates, sizes)
        # Weibull's positions are those at which a new residual has exactly the stated chance.
        low, high = np.quantile(relative, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="weibull")
        return cls(estimates, np.outer([min(low, 0), max(high, 0)], sizes))

    def around(self, estimates: np.ndarray) -> np.ndarray:
        return np.array([estimates + np.interp(estimates, self.estimates, reach) for reach in self.reaches])

    def check(self, features: int) -> None:
        require_array(self.estimates, np.float64, None)
        require_array(self.reaches, np.float64, 2, len(self.estimates))
        require(len(self.estimates), "the intervals are empty")
