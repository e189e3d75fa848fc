"""Gaussian process regression, in the notation of Rasmussen and Williams (2006), whose equations are cited.

    k(x, x′) = σf² exp(−½ Σ ((xd − x′d) / ℓd)²) + σl² x·x′ + 1

That is a squared exponential with a length scale for each feature, a linear trend, and an unknown mean. A
plot's noise variance is σn² over its weight. X is shaped (feature, case), as in the book.

scikit-learn's holds a plots × plots × features gradient, which takes minutes where this takes a second.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.linalg import cho_solve
from scipy.optimize import minimize

from .cases import Cases
from .kernels.radial import Radial
from .kernels.scaling import standard_scaling
from .learner import Learner, NoSettings

# All of these are our own choices.
MAX_INDUCING_POINTS = 1200  # more plots are all used, through this many of them
_MAX_TUNING_PLOTS = 600
_LOG_BOUNDS = (-7.0, 4.0)
_OPTIMISER_OPTIONS = {"maxfun": 30, "ftol": 2e-4}
JITTER = 1e-3  # it also keeps α small enough for prediction in float32
_MIN_EXPONENT = -60  # nothing smaller counts, and subnormal numbers are slow
_BLOCK = 1000  # plots whose covariances with the inducing points are held at once
_MIN_HALF = 24  # a smaller triangle is inverted whole


@dataclass(frozen=True)
class Hyperparameters:
    """θ, as logarithms. 1 / ℓd is a factor common to all features, times the feature's own."""

    log_signal_variance: float  # σf²
    log_trend_variance: float  # σl²
    log_noise_variance: float  # σn²
    log_common_factor: float
    log_own_factors: np.ndarray

    @classmethod
    def from_vector(cls, vector: np.ndarray) -> Hyperparameters:
        signal, trend, noise, common, *own = vector
        return cls(signal, trend, noise, common, np.array(own))

    def as_vector(self) -> np.ndarray:
        variances = [self.log_signal_variance, self.log_trend_variance, self.log_noise_variance]
        return np.concatenate([variances, [self.log_common_factor], self.log_own_factors])

    @cached_property
    def inverse_lengths(self) -> np.ndarray:
        return np.exp(self.log_common_factor + self.log_own_factors)


@cache
def _prior(features: int) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations of a normal prior on θ: our own choice, for standardised data."""
    mean = Hyperparameters(-0.5, -1.5, -1.0, -0.7, np.zeros(features))
    deviation = Hyperparameters(1.5, 2.0, 2.0, 1.0, np.full(features, 0.5))
    return mean.as_vector(), deviation.as_vector()


def fit(cases: Cases, settings: NoSettings) -> Radial:
    return fit_process(cases, posterior_mean)


def fit_process(
    cases: Cases, mean: Callable[[Cases, Hyperparameters], tuple[np.ndarray, np.ndarray]]
) -> Radial:
    """A target that is never negative is modelled as a square root, which evens out its errors."""
    is_square_root = cases.observed.min() >= 0
    target = np.sqrt(cases.observed) if is_square_root else cases.observed
    centre, spread = target.mean(), target.std() or 1.0
    scaling = standard_scaling(cases.features, is_clipped=True)
    scaling = replace(scaling, factor=scaling.factor / np.sqrt(len(cases.features)))
    # Area weights are tempered: a stand's error does not shrink in proportion to its area.
    standard = replace(
        cases,
        features=scaling.apply(cases.features),
        observed=(target - centre) / spread,
        weights=cases.weights**0.5,
    )
    theta = optimise(standard.at_most(_MAX_TUNING_PLOTS))
    X, alpha = mean(standard, theta)
    # The mean is Σ αi k(xi, x) (2.27). Each of the kernel's three terms gives one part of the regressor.
    process = Radial(
        scaling.times(theta.inverse_lengths),
        centres=X * theta.inverse_lengths[:, None],
        weights=alpha * np.exp(theta.log_signal_variance) * spread,
        slopes=X @ alpha * np.exp(theta.log_trend_variance) / theta.inverse_lengths * spread,
        intercept=np.array(centre + alpha.sum() * spread),
        is_square_root=np.array(is_square_root),
    )
    if is_square_root:  # the square of a mean is less than the mean of squares
        residuals = cases.observed - process.predict(cases.features)
        process.bias_correction = np.array(np.average(residuals, weights=cases.weights))
    return process


LEARNER = Learner(fit, Radial)


def _squared_exponential(X1: np.ndarray, X2: np.ndarray, theta: Hyperparameters) -> np.ndarray:
    Z1, Z2 = (X * theta.inverse_lengths[:, None] for X in (X1, X2))
    exponent = Z1.T @ Z2
    exponent -= (Z1**2).sum(axis=0)[:, None] / 2 - theta.log_signal_variance
    exponent -= (Z2**2).sum(axis=0) / 2
    return np.exp(exponent.clip(_MIN_EXPONENT, out=exponent), out=exponent)


def _linear(X1: np.ndarray, X2: np.ndarray, theta: Hyperparameters) -> np.ndarray:
    return (X1.T * np.exp(theta.log_trend_variance)) @ X2


def covariance(X1: np.ndarray, X2: np.ndarray, theta: Hyperparameters) -> np.ndarray:
    return _squared_exponential(X1, X2, theta) + _linear(X1, X2, theta) + 1


def optimise(cases: Cases) -> Hyperparameters:
    """The maximum a posteriori θ."""
    start, _ = _prior(len(cases.features))
    bounds = [_LOG_BOUNDS] * len(start)
    found = minimize(
        negative_log_posterior,
        start,
        (cases,),
        "L-BFGS-B",
        jac=True,
        bounds=bounds,
        options=_OPTIMISER_OPTIONS,
    )
    return Hyperparameters.from_vector(found.x)


def negative_log_posterior(vector: np.ndarray, cases: Cases) -> tuple[float, np.ndarray]:
    """−log p(y | X, θ) − log p(θ) without its constant (5.8), and its gradient (5.9)."""
    theta, X, y = Hyperparameters.from_vector(vector), cases.features, cases.observed
    K_signal, K_trend = _squared_exponential(X, X, theta), _linear(X, X, theta)
    noise = np.exp(theta.log_noise_variance) / cases.weights
    K = K_signal + K_trend + 1
    K[np.diag_indices(len(y))] += noise
    L = np.linalg.cholesky(K)
    L_inverse = _invert_lower_triangle(L)
    K_inverse = L_inverse.T @ L_inverse
    alpha = K_inverse @ y

    # Each derivative is ½ tr(W ∂K/∂θj), with W = K⁻¹ − ααᵀ. The large matrices are overwritten, not copied.
    W = np.subtract(K_inverse, np.outer(alpha, alpha), out=K_inverse)
    WK = np.multiply(K_signal, W, out=K_signal)
    Z = X * theta.inverse_lengths[:, None]
    by_feature = ((Z @ WK) * Z).sum(axis=1) - Z**2 @ WK.sum(axis=0)
    gradient = Hyperparameters(
        log_signal_variance=WK.sum() / 2,
        log_trend_variance=np.vdot(W, K_trend) / 2,
        log_noise_variance=W.diagonal() @ noise / 2,
        log_common_factor=by_feature.sum(),
        log_own_factors=by_feature,
    )

    prior_mean, prior_deviation = _prior(len(X))
    z_scores = (vector - prior_mean) / prior_deviation
    value = y @ alpha / 2 + np.log(L.diagonal()).sum() + z_scores @ z_scores / 2
    return value, gradient.as_vector() + z_scores / prior_deviation


def _invert_lower_triangle(L: np.ndarray) -> np.ndarray:
    """By halves with matrix products, which unlike scipy's LAPACK calls let other threads run."""
    half = len(L) // 2
    if half < _MIN_HALF:
        return np.linalg.inv(L)
    inverse = np.zeros_like(L)
    top = inverse[:half, :half] = _invert_lower_triangle(L[:half, :half])
    bottom = inverse[half:, half:] = _invert_lower_triangle(L[half:, half:])
    inverse[half:, :half] = -bottom @ (L[half:, :half] @ top)
    return inverse


def posterior_mean(cases: Cases, theta: Hyperparameters) -> tuple[np.ndarray, np.ndarray]:
    """The points xi and the α of Σ αi k(xi, x)."""
    X, y = cases.features, cases.observed
    precisions = cases.weights / np.exp(theta.log_noise_variance)
    if len(cases) <= MAX_INDUCING_POINTS:  # algorithm 2.1
        L = np.linalg.cholesky(covariance(X, X, theta) + np.diag(1 / precisions))
        return X, cho_solve((L, True), y)
    # The subset of regressors (section 8.3.1): (Kmm + Kmn Λ Knm) α = Kmn Λ y, with the precisions in Λ.
    X_m = cases.at_most(MAX_INDUCING_POINTS).features
    left = covariance(X_m, X_m, theta) + JITTER * np.eye(MAX_INDUCING_POINTS)
    right = np.zeros(MAX_INDUCING_POINTS)
    for block in np.array_split(np.arange(len(cases)), len(cases) // _BLOCK):
        roots = np.sqrt(precisions[block])
        K_mn = covariance(X_m, X[:, block], theta) * roots
        left += K_mn @ K_mn.T
        right += K_mn @ (y[block] * roots)
    return X_m, np.linalg.solve(left, right)
