"""Means of small areas with few plots each: the unit-level EBLUP of Battese, Harter and Fuller (1988).

Each area has a random intercept, and the variances are fitted by restricted maximum likelihood. The mean squared error
is that of Prasad and Rao (1990).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from .regression import Regression, variance_at

_MAX_SHARE = 0.999  # of the variance that lies between the areas


class Eblup(NamedTuple):
    """A value for each area. The parts of the error are Prasad and Rao's g1, g2 and g3."""

    estimates: np.ndarray
    from_area: np.ndarray
    from_coefficients: np.ndarray
    from_variances: np.ndarray
    surprise: np.ndarray  # the square of the area's mean residual, over its expectation

    @property
    def mean_squared_error(self) -> np.ndarray:
        """The area-specific form that grows where an area's plots stray far from the line (Rao 2003)."""
        return self.from_area + self.from_coefficients + self.from_variances * (1 + self.surprise)


def eblup(terms: np.ndarray, values: np.ndarray, areas: np.ndarray, means: np.ndarray) -> Eblup:
    """`terms` are shaped (plot, term), and their true `means` (area, term). Every area needs a plot."""
    counts = np.bincount(areas)
    plot_means = np.column_stack([np.bincount(areas, term) for term in terms.T]) / counts[:, None]
    value_means, spare = np.bincount(areas, values) / counts, len(values) - terms.shape[1]

    def fitted(ratio: float) -> Regression:
        """Generalised least squares, by the transformation of Fuller and Battese (1973)."""
        pull = (1 - (1 + ratio * counts) ** -0.5)[areas]
        return Regression.fit(
            terms - pull[:, None] * plot_means[areas],
            values - pull * value_means[areas],
            np.ones(len(values)),
        )

    def deviance(share: float) -> float:
        ratio = share / (1 - share)
        line = fitted(ratio)
        return float(
            spare * np.log(line.residuals @ line.residuals)
            + np.log1p(ratio * counts).sum()
            - np.linalg.slogdet(line.covariance(np.ones(len(values))))[1]
        )

    share = minimize_scalar(deviance, bounds=(0, _MAX_SHARE), method="bounded", options={"xatol": 1e-9}).x
    line = fitted(share / (1 - share))
    within = float(line.residuals @ line.residuals) / spare
    between = within * share / (1 - share)
    expected = between + within / counts
    trust, residuals = between / expected, value_means - plot_means @ line.coefficients
    return Eblup(
        means @ line.coefficients + trust * residuals,
        trust * within / counts,
        variance_at(means - trust[:, None] * plot_means, line.covariance(np.full(len(values), within))),
        _variance_of_balance(between, within, counts) / (counts**2 * expected**3),
        residuals**2 / expected,
    )


def _variance_of_balance(between: float, within: float, counts: np.ndarray) -> float:
    """Of within × (estimated between) − between × (estimated within), from the information matrix."""
    precisions = (within + counts * between) ** -2.0
    mixed = counts @ precisions
    information = np.array(
        [[counts**2 @ precisions, mixed], [mixed, np.sum((counts - 1) / within**2 + precisions)]]
    )
    balance = np.array([within, -between])
    return float(balance @ np.linalg.solve(information / 2, balance))
