"""A Gaussian process whose mean keeps only the plots that it needs, which maps several times as fast.

They are chosen one by one, by the orthogonal greedy rule of Schaback and Wendland (2000). It serves only in the
ensemble.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import solve_triangular

from .cases import Cases
from .gaussian_process import JITTER, Hyperparameters, covariance, fit_process, posterior_mean
from .kernels.radial import Radial
from .learner import Learner, NoSettings

# How far the mean may move, as a root mean square over the plots, in standard deviations of their noise. Our own
# choice: it changes the ensemble's RMSE by about a thousandth.
_TOLERANCE = 0.04


def fit(cases: Cases, settings: NoSettings) -> Radial:
    return fit_process(cases, _sparse_mean)


LEARNER = Learner(fit, Radial, title="Sparse Gaussian process")


def _sparse_mean(cases: Cases, theta: Hyperparameters) -> tuple[np.ndarray, np.ndarray]:
    X, alpha = posterior_mean(cases, theta)
    K = covariance(X, X, theta)
    # What the chosen plots leave unexplained, of the mean and of each plot's variance.
    errors, variances = K @ alpha, K.diagonal() + JITTER
    limit = len(alpha) * _TOLERANCE**2 * np.exp(theta.log_noise_variance)
    factor = np.empty_like(K)  # Cholesky's, transposed and pivoted
    chosen: list[int] = []
    steps = []
    while len(chosen) < len(alpha):
        plot, done = int(np.argmax(errors**2 / variances)), factor[: len(chosen)]
        root = np.sqrt(variances[plot])
        row = factor[len(chosen)] = (K[plot] - done[:, plot] @ done) / root
        factor[len(chosen), plot] = root
        steps.append(errors[plot] / root)
        chosen.append(plot)
        errors, variances = errors - steps[-1] * row, variances - row**2
        errors[chosen], variances[chosen] = 0, np.inf
        if errors @ errors <= limit:
            break
    if len(chosen) == len(alpha):
        return X, alpha
    return X[:, chosen], solve_triangular(factor[: len(chosen), chosen], steps)
