"""A Gaussian process with a length scale for each feature, and a linear trend.

scikit-learn's holds a plots × plots × features gradient, which takes minutes where this takes a second.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve
from scipy.optimize import minimize

from ...common.inputs import Tuning
from .cases import Cases
from .kernels.radial import Radial
from .kernels.scaling import scaled, standard_scaling

_MAX_TUNING_PLOTS = 600
MAX_CENTRES = 1200  # more plots are all used, through this many inducing points
# Normal priors on the logarithms of: signal, trend and noise variance, and the common inverse length scale.
_PRIOR_MEANS, _PRIOR_SPREADS = [-0.5, -1.5, -1.0, -0.7], [1.5, 2.0, 2.0, 1.0]
_OWN_SCALE_SPREAD = 0.5  # how far a feature's scale is expected to stray from the common one


def gaussian_process(cases: Cases, tuning: Tuning) -> Radial:
    """A target that is never negative is modelled as a square root, which evens out its errors."""
    is_root = cases.observed.min() >= 0
    target = np.sqrt(cases.observed) if is_root else cases.observed
    centre, spread = target.mean(), target.std() or 1.0
    scaling = standard_scaling(cases.features, is_fenced=True)
    scaling[3] /= np.sqrt(len(cases.features))
    # Area weights are tempered: a stand's error does not shrink in proportion to its area.
    standard = replace(
        cases,
        features=scaled(cases.features, scaling),
        observed=(target - centre) / spread,
        weights=cases.weights**0.5,
    )
    logs = _most_probable(standard.at_most(_MAX_TUNING_PLOTS))
    centres, weights = solve(standard, logs)
    stretch = _stretch(logs)
    scaling[3] *= stretch
    process = Radial(
        scaling,
        centres * stretch[:, None],
        weights * np.exp(logs[0]) * spread,
        centres @ weights * np.exp(logs[1]) / stretch * spread,
        np.array([centre + weights.sum() * spread, is_root, 0.0]),
    )
    if is_root:  # the square of a mean is less than the mean of squares
        process.ending[2] = np.average(
            cases.observed - process.predict(cases.features), weights=cases.weights
        )
    return process


def _stretch(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs[3] + logs[4:])


def _kernels(first: np.ndarray, second: np.ndarray, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The radial and the linear part. A constant of 1 stands for the unknown mean."""
    left, right = (features * _stretch(logs)[:, None] for features in (first, second))
    radial = left.T @ right
    radial -= (left**2).sum(axis=0)[:, None] / 2 - logs[0]
    radial -= (right**2).sum(axis=0) / 2
    return np.exp(radial.clip(-60, out=radial), out=radial), (first.T * np.exp(logs[1])) @ second


def _covariance(first: np.ndarray, second: np.ndarray, logs: np.ndarray) -> np.ndarray:
    radial, linear = _kernels(first, second, logs)
    return radial + linear + 1


def _most_probable(cases: Cases) -> np.ndarray:
    features, observed = cases.features, cases.observed
    means = np.append(_PRIOR_MEANS, np.zeros(len(features)))
    spreads = np.append(_PRIOR_SPREADS, np.full(len(features), _OWN_SCALE_SPREAD))

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        radial, linear = _kernels(features, features, logs)
        noise = np.exp(logs[2]) / cases.weights
        covariance = radial + linear + 1
        covariance[np.diag_indices(len(noise))] += noise
        factor = np.linalg.cholesky(covariance)
        whitener = _inverse_triangle(factor)
        slack = whitener.T @ whitener
        weights = slack @ observed
        slack -= np.outer(weights, weights)
        radial *= slack
        stretched = features * _stretch(logs)[:, None]
        by_scale = ((stretched @ radial) * stretched).sum(axis=1) - stretched**2 @ radial.sum(axis=0)
        shared = [radial.sum() / 2, np.vdot(slack, linear) / 2, slack.diagonal() @ noise / 2, by_scale.sum()]
        strays = (logs - means) / spreads
        value = observed @ weights / 2 + np.log(factor.diagonal()).sum() + strays @ strays / 2
        return value, np.append(shared, by_scale) + strays / spreads

    bounds = [(-7.0, 4.0)] * len(means)
    options = {"maxfun": 30, "ftol": 2e-4}
    return minimize(cost, means, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def _inverse_triangle(lower: np.ndarray) -> np.ndarray:
    """By halves with matrix products, which unlike scipy's LAPACK calls let other threads run."""
    half = len(lower) // 2
    if half < 24:
        return np.linalg.inv(lower)
    inverse = np.zeros_like(lower)
    top = inverse[:half, :half] = _inverse_triangle(lower[:half, :half])
    bottom = inverse[half:, half:] = _inverse_triangle(lower[half:, half:])
    inverse[half:, :half] = -bottom @ (lower[half:, :half] @ top)
    return inverse


def solve(cases: Cases, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres, and the weights with which their covariances add up to the posterior mean."""
    precisions = cases.weights / np.exp(logs[2])
    centres = cases.at_most(MAX_CENTRES).features
    covariance = _covariance(centres, centres, logs)
    if len(cases) <= MAX_CENTRES:
        return centres, cho_solve(
            (np.linalg.cholesky(covariance + np.diag(1 / precisions)), True), cases.observed
        )
    # The jitter also keeps the weights small enough for prediction in float32.
    normal = covariance + 1e-3 * np.eye(MAX_CENTRES)
    moments = np.zeros(MAX_CENTRES)
    for rows in np.array_split(np.arange(len(cases)), len(cases) // 1000):
        roots = np.sqrt(precisions[rows])
        cross = _covariance(centres, cases.features[:, rows], logs) * roots
        normal += cross @ cross.T
        moments += cross @ (cases.observed[rows] * roots)
    return centres, np.linalg.solve(normal, moments)
