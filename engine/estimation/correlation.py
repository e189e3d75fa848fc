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

# The prior is our own choice, tried on simulated forests and on real LiDAR metrics. Each value has its weight.
# It leans towards correlation: real forests have it, and an interval that is too narrow misleads.
_SPATIAL_SHARES = {0.0: 0.3, 0.2: 0.08, 0.4: 0.17, 0.6: 0.27, 0.85: 0.18}
# In metres. Real forests often vary on two scales at once, which then have equal shares.
_EXPONENTIAL_LENGTHS = {(25,): 0.3, (50,): 0.5, (100,): 1.2, (200,): 1.5, (400,): 1.2, (40, 400): 1.0}
_GAUSSIAN_SCALES = {30.0: 0.15, 60.0: 0.7, 120.0: 1.0, 240.0: 1.0}
# A stand's own share: where its borders do not show in the map, where they do, and where the plots are stands.
ARBITRARY = {0.0: 0.96, 0.25: 0.02, 0.5: 0.02}
DELINEATED = {0.0: 0.5, 0.25: 0.3, 0.5: 0.2}
SURVEYED = {0.25: 0.3, 0.5: 0.3, 0.9: 0.4}
_MAX_CORRELATED = 0.95
_BLOCK, _MAX_PLOTS = 100, 1200  # the likelihood is a product over blocks of neighbours
_MAX_RESIDUAL = 3.0  # standard deviations: a wild plot must not decide


def candidates(stand_shares: dict[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Shares shaped (candidate, component), and each candidate's prior weight."""
    shapes = [np.mean([exponential(one) for one in lengths], axis=0) for lengths in _EXPONENTIAL_LENGTHS]
    shapes += [np.equal(SCALES, one) for one in _GAUSSIAN_SCALES]
    weights = np.array([*_EXPONENTIAL_LENGTHS.values(), *_GAUSSIAN_SCALES.values()])
    shares, prior = [], []
    for spatial, stand in product(_SPATIAL_SHARES, stand_shares):
        if spatial + stand <= _MAX_CORRELATED:
            own = weights / weights.sum() if spatial else np.ones(1)
            shares += [np.r_[1 - spatial - stand, stand, spatial * shape] for shape in shapes[: len(own)]]
            prior += list(_SPATIAL_SHARES[spatial] * stand_shares[stand] * own)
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
    variances: np.ndarray, plots: Patches, stands: np.ndarray, residuals: np.ndarray, batches: np.ndarray
) -> np.ndarray:
    """For variances shaped (candidate, component). Only plots of one batch are compared with each other.

    The residuals' scale and each block's mean are left free.
    """
    residuals = (residuals / residuals.std()).clip(-_MAX_RESIDUAL, _MAX_RESIDUAL)
    blocks = [
        rows for one in np.unique(batches) for rows in _blocks(plots.centres, np.flatnonzero(batches == one))
    ]
    determinants, squares, spare = np.zeros(len(variances)), np.zeros(len(variances)), 0
    for index in np.random.default_rng(0).permutation(len(blocks)):
        if spare >= _MAX_PLOTS:
            break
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
    return -(determinants + spare * np.log(np.maximum(squares, 1e-30))) / 2


def _blocks(places: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    if len(rows) <= _BLOCK:
        return [rows]
    along = places[rows, np.ptp(places[rows], axis=0).argmax()]
    return [block for half in np.array_split(rows[np.argsort(along)], 2) for block in _blocks(places, half)]
