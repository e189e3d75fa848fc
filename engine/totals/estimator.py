"""The model-assisted estimator: a map's mean, corrected by its mean residual on a probability sample."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Correction:
    """What to add to the map's mean."""

    shift: float
    variance: float
    freedom: int

    @property
    def margin(self) -> float:
        """Half the 95% interval."""
        return float(stats.t.ppf(0.975, self.freedom)) * self.variance**0.5


def mean_residual(residuals: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> Correction:
    """A ratio mean with its linearised variance; with equal weights and single plots, s²/n. Needs two clusters."""
    shift = float(np.average(residuals, weights=weights))
    parts = (
        np.bincount(np.unique(clusters, return_inverse=True)[1], weights * (residuals - shift))
        / weights.sum()
    )
    return Correction(shift, float(parts @ parts) * len(parts) / (len(parts) - 1), len(parts) - 1)


def stratified(corrections: list[Correction], areas: np.ndarray) -> Correction:
    shares = areas / areas.sum()
    return Correction(
        float(shares @ [one.shift for one in corrections]),
        float(shares**2 @ [one.variance for one in corrections]),
        sum(one.freedom for one in corrections),
    )
