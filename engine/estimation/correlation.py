"""How the residuals go together in space and within stands.

Plots lie too far apart to pin that down, so no single variogram is fitted. Each of many candidates is weighted by its
restricted likelihood and a prior, as in the Bayesian kriging of Handcock and Stein (1993).

A candidate divides a plot's residual variance among the components: one that is independent from plot to plot, one
that a whole stand shares, and one for each of `SCALES`.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from ..runtime import feedback
from .patches import SCALES, Patches, correlations, exponential, own_correlations

INDEPENDENT, STAND, SPATIAL = 0, 1, slice(2, None)
COMPONENTS = 2 + len(SCALES)

# The prior is our own choice, tried on simulated forests. Each value has its weight.
_SPATIAL_SHARES = {0.0: 0.4, 0.2: 0.15, 0.4: 0.17, 0.6: 0.16, 0.85: 0.12}
_STAND_SHARES = {0.0: 0.8, 0.25: 0.12, 0.5: 0.08}
_SHARES_OF_SURVEYED_STANDS = {0.25: 0.3, 0.5: 0.3, 0.9: 0.4}
_EXPONENTIAL_LENGTHS = (25.0, 50.0, 100.0, 200.0, 400.0)  # metres
_GAUSSIAN_SCALES = (30.0, 60.0, 120.0, 240.0)
_MAX_CORRELATED = 0.95
_BLOCK, _MAX_BLOCKS = 80, 16  # the likelihood is a product over blocks of so many neighbours
_MAX_RESIDUAL = 3.0  # standard deviations: a wild plot must not decide


def candidates(is_stands: bool) -> tuple[np.ndarray, np.ndarray]:
    """Shares shaped (candidate, component), and each candidate's prior weight."""
    shapes = [*map(exponential, _EXPONENTIAL_LENGTHS), *(np.equal(SCALES, one) for one in _GAUSSIAN_SCALES)]
    of_stands = _SHARES_OF_SURVEYED_STANDS if is_stands else _STAND_SHARES
    shares, prior = [], []
    for spatial, stand in product(_SPATIAL_SHARES, of_stands):
        if spatial + stand <= _MAX_CORRELATED:
            own = shapes if spatial else shapes[:1]
            shares += [np.r_[1 - spatial - stand, stand, spatial * shape] for shape in own]
            prior += [_SPATIAL_SHARES[spatial] * of_stands[stand] / len(own)] * len(own)
    return np.array(shares), np.array(prior)


def per_plot(plot_area: float) -> np.ndarray:
    """Turns shares of the variance of a plot of this size into the components' own variances."""
    return np.r_[plot_area, 1, 1 / own_correlations(np.array([plot_area]))[0]]


def among_plots(plots: Patches, stands: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each component's covariance between these rows, shaped (..., row, row, component)."""
    first, second = rows[..., :, None], rows[..., None, :]
    independent = (first == second) / plots.areas[first]
    shared = stands[first] == stands[second]
    spatial = correlations(plots.take(first), plots.take(second))
    return np.concatenate([independent[..., None], shared[..., None], spatial], axis=-1)


def log_likelihoods(
    variances: np.ndarray, plots: Patches, stands: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """For variances shaped (candidate, component). The residuals' scale and each block's mean are left free."""
    residuals = (residuals / residuals.std()).clip(-_MAX_RESIDUAL, _MAX_RESIDUAL)
    blocks = _blocks(plots.centres, np.arange(len(residuals)))
    determinants, squares, spare = np.zeros(len(variances)), np.zeros(len(variances)), 0
    for index in np.random.default_rng(0).permutation(len(blocks))[:_MAX_BLOCKS]:
        rows = blocks[index]
        size = len(rows)
        # Bordered by the intercept and the residuals, one Cholesky factor gives their whitened values too.
        bordered = np.zeros((len(variances), size + 2, size + 2))
        bordered[:, :size, :size] = np.tensordot(variances, among_plots(plots, stands, rows), (1, 2))
        bordered[:, size, :size], bordered[:, size + 1, :size] = 1, residuals[rows]
        bordered[:, size:, size:] = 1e30 * np.eye(2)
        factors = np.linalg.cholesky(bordered)
        ones, whitened = factors[:, size, :size], factors[:, size + 1, :size]
        precisions = (ones**2).sum(axis=1)
        determinants += 2 * np.log(np.einsum("cii->ci", factors)[:, :size]).sum(axis=1) + np.log(precisions)
        squares += (whitened**2).sum(axis=1) - (ones * whitened).sum(axis=1) ** 2 / precisions
        spare += size - 1
        feedback.check_cancelled()
    return -(determinants + spare * np.log(squares)) / 2


def _blocks(places: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    if len(rows) <= _BLOCK:
        return [rows]
    along = places[rows, np.ptp(places[rows], axis=0).argmax()]
    return [block for half in np.array_split(rows[np.argsort(along)], 2) for block in _blocks(places, half)]
