"""The model-assisted estimator: a map's mean, corrected by its mean residual on a probability sample.

This is the difference estimator of Särndal, Swensson and Wretman (1992).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Correction:
    """What to add to the map's mean."""

    shift: float
    variance: float
    degrees_of_freedom: float

    @property
    def margin(self) -> float:
        """Half the 95% interval."""
        return float(stats.t.ppf(0.975, self.degrees_of_freedom)) * self.variance**0.5


def mean_residual(
    residuals: np.ndarray, refits: np.ndarray, weights: np.ndarray, clusters: np.ndarray
) -> Correction:
    """A ratio mean with its linearised variance; with equal weights and single plots, s²/n. Needs two clusters.

    The residuals are those of the folds' models, and the map is the final one's. `refits` are their differences
    on the plots, whose variance is added.
    """
    members = np.unique(clusters, return_inverse=True)[1]
    parts, extra = (
        np.bincount(members, weights * (values - np.average(values, weights=weights))) / weights.sum()
        for values in (residuals, refits)
    )
    count, squares = len(parts), float(parts @ parts)
    # Satterthwaite (1946): a variance that rests on a few large residuals has few degrees of freedom.
    unevenness = float(np.sum(parts**4)) / (squares**2 or 1) - 1 / count
    degrees_of_freedom = min(count - 1, 2 / max(unevenness, 1e-12))
    variance = (squares + float(extra @ extra)) * count / (count - 1)
    return Correction(float(np.average(residuals, weights=weights)), variance, degrees_of_freedom)


def stratified(corrections: list[Correction], areas: np.ndarray) -> Correction:
    shares = areas / areas.sum()
    return Correction(
        float(shares @ [one.shift for one in corrections]),
        float(shares**2 @ [one.variance for one in corrections]),
        sum(one.degrees_of_freedom for one in corrections),
    )
